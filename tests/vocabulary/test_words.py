"""Each word of the vocabulary against NumPy. LAZIX_EXHAUSTIVE=1 tries every type and size, through Python and .lx."""

import itertools
import os
import re
import zlib

import lazix
import ml_dtypes
import numpy as np
import pytest
from lines import ON_ANY_TYPE, ON_ONE_TYPE, ON_TWO_TYPES, lines_of
from outcomes import as_source, difference, make_inputs
from table import rows

EXHAUSTIVE = bool(os.environ.get("LAZIX_EXHAUSTIVE"))
TYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()]
SIZES = [(5, 4), (0, 3), (1, 1), (3, 0), (37, 19)]
FLOAT = np.dtype(np.float32)
EXACT = ("add", "subtract", "sqrt", "floor_divide", "remainder", "fmod", "minimum", "maximum", "rint", "copysign")
# docs/vocabulary.md lists these refusals.
REFUSALS = re.compile("refused: .*(complex numbers|would round at each step|needs an array of bools)")


def ufunc_lines():
    templates = {
        "at": "{0}(v, i, w[p]); {0}(x, (i, ij[0, 0]), s); {0}(xs, keep, u)",
        "outer": "{0}(v, x)",
        "reduce": "{0}(x[:3], 0), {0}(t[:, :2, :2], (0, 2), keepdims=True)",
        "accumulate": "{0}(x[:3]), {0}(xt[:, :3], axis=1)",
        "reduceat": "{0}(x[:4], p % 4), {0}(xt[:, :3], [0, 2], 1)",
    }
    for name, _ in rows():
        module, function, *method = (*name.split("."), "")
        ufunc = getattr(np, function, None) if module == "np" else None
        if isinstance(ufunc, np.ufunc) and ufunc.__name__ == function:
            operands = "a, b" if ufunc.nin == 2 else "a[a != 0]" if function == "reciprocal" else "a"
            yield templates.get(method[0], f"{{0}}({operands})").format(name) + " # close" * (function not in EXACT)


def check(line, dtype, other, sizes, door, folder):
    source, names = as_source(line)
    scope = {}
    exec(source, scope)
    (folder / "case.lx").write_text(source)
    compiled = lazix.jit(scope["case"]) if door == "python" else lazix.load(folder / "case.lx")
    for size in sizes:

        def make(size=size):
            inputs = make_inputs(dtype, *size, other)
            return [inputs[name] for name in names]

        problem = difference(scope["case"], compiled, make, line.endswith("# close"))
        if problem and not REFUSALS.match(problem):
            yield f"{dtype}{f' with {other}' * (other != dtype)} {size} {door}: {problem}"


def verify(line, pairs, folder):
    """CI takes one of the pairs of types and one door, chosen by the line, with an ordinary size and an edge size."""
    choice = zlib.crc32(line.encode())
    runs = [(*pair, SIZES, ("python", "lx")[(choice + number) % 2]) for number, pair in enumerate(pairs)]
    if len(pairs) == 1:
        runs = [(*pairs[0], SIZES, door) for door in ("python", "lx")]
    if not EXHAUSTIVE:
        dtype, other, _, door = runs[choice // 2 % len(runs)]
        runs = [(dtype, other, [SIZES[0], SIZES[1 + choice % 3]], door)]
    problems = [problem for run in runs for problem in check(line, *run, folder)]
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("line", [*lines_of(ON_ANY_TYPE), *ufunc_lines()], ids=lambda line: line[:60])
def test_on_any_type(line, tmp_path):
    verify(line, [(dtype, dtype) for dtype in TYPES], tmp_path)


@pytest.mark.parametrize("line", lines_of(ON_TWO_TYPES), ids=lambda line: line[:60])
def test_on_two_types(line, tmp_path):
    verify(line, list(itertools.permutations(TYPES, 2)), tmp_path)


@pytest.mark.parametrize("line", lines_of(ON_ONE_TYPE), ids=lambda line: line[:60])
def test_on_one_type(line, tmp_path):
    verify(line, [(FLOAT, FLOAT)], tmp_path)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
@pytest.mark.parametrize("line", ["np.where(mask, x, s), np.append(x, z), s.astype(float)", "np.clip(x, s, z)"])
def test_on_the_types_of_ml_dtypes(line, dtype, tmp_path):
    verify(line, [(np.dtype(dtype),) * 2], tmp_path)


@pytest.mark.parametrize(
    "line",
    [
        "np.radians(x), np.degrees(x), np.deg2rad(x), np.float_power(x, y) # close",
        "np.linalg.norm(x), np.nan_to_num(a), x.conj()",
    ],
)
def test_result_types_of_bfloat16(line, tmp_path):
    verify(line, [(np.dtype(ml_dtypes.bfloat16),) * 2], tmp_path)


def test_every_word_has_a_line():
    text = ON_ANY_TYPE + ON_TWO_TYPES + ON_ONE_TYPE + "\n".join(ufunc_lines())
    tested_elsewhere = ("operator.", "lazix.", "ragged.", "np.bfloat16", "np.float8")
    spellings = {name: re.sub(r"^(ndarray|dtype)|\.__getitem__$", "", name) for name, _ in rows()}
    missing = [name for name, spelling in spellings.items() if not re.search(re.escape(spelling) + r"\b", text)]
    assert [name for name in missing if not name.startswith(tested_elsewhere)] == []
