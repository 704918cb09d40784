"""Runs one line of NumPy code through lazix and through NumPy, and says how the outcomes differ.

The names in the line choose its arguments: see `make_inputs`. The last statement's value, if it has one, is returned.
"""

import ast
import warnings

import lazix
import ml_dtypes
import numpy as np

ERRORS = (np.exceptions.AxisError, IndexError, ValueError, TypeError, OverflowError, ZeroDivisionError)


def edge_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        near = [0, 1, 2, 3, 7, info.bits - 1, info.bits, -1, -2, -7, info.min, info.min + 1, info.max - 1, info.max]
        return np.array([number for number in near if number >= info.min], dtype)
    if dtype.kind == "c":
        return np.array([0, 1, -2.5, 1j, 3 - 4j, 3 + 1j, -0.5 - 0.25j], dtype)
    return np.array([0.0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2.5, -2.5, 3, 7.25, 1e-3, 100, np.inf, -np.inf, np.nan]).astype(
        dtype
    )


def make_inputs(dtype, rows, columns, other):
    """Floats are multiples of 1/4, so that sums are exact in any order."""
    random = np.random.default_rng([rows, columns])

    def data(*shape, dtype=dtype):
        values = random.integers(0 if dtype.kind in "bu" else -6, 2 if dtype.kind == "b" else 7, shape)
        if dtype.kind == "c":
            values = values + 1j * random.integers(-2, 3, shape)
        return np.array(values if dtype.kind in "biu" else values / 4).astype(dtype)

    def holed(array):
        if dtype.kind == "f":
            array[random.random(array.shape) < 0.3] = np.nan
        return array

    edges, other_edges = edge_values(dtype), edge_values(other)
    return {
        "x": data(rows, columns),
        "y": data(rows, columns),
        "xt": data(columns, rows).T,
        "xs": data(rows, 2 * columns + 1)[::-1, 1::2],
        "v": data(rows),
        "w": data(rows),
        "u": data(columns),
        "t": data(2, rows, columns),
        "sq": data(rows, rows),
        "z": data(),
        "s": data()[()],
        "xn": holed(data(rows, columns)),
        "vn": holed(data(rows)),
        "a": np.repeat(edges, len(other_edges)),
        "b": np.tile(other_edges, len(edges)),
        "o": data(rows, dtype=other),
        "mask": random.random((rows, columns)) < 0.5,
        "keep": random.random(rows) < 0.5,
        "i": random.integers(-rows, max(rows, 1), 6),
        "p": random.integers(0, max(rows, 1), 6).astype(np.int32),
        "far": random.integers(-20, 20, 6),
        "ij": random.integers(0, max(columns, 1), (rows, 3)),
        "counts": random.integers(0, 4, rows),
        "k": 2,
        "n": -3,
        "zero": 0,
        "big": 2**62 + 5,
        "huge": 2**64 - 3,
        "f": 0.75,
        "flag": True,
    }


def as_source(line):
    """The text of a function named `case`, and the names of its parameters."""
    tree = ast.parse(line)
    known = make_inputs(np.dtype(bool), 0, 0, np.dtype(bool))
    names = sorted({node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} & known.keys())
    if isinstance(tree.body[-1], ast.Expr):
        tree.body[-1] = ast.Return(tree.body[-1].value)
    body = "".join(f"    {ast.unparse(statement)}\n" for statement in tree.body)
    return f"import lazix, math, ml_dtypes, operator\nimport numpy as np\ndef case({', '.join(names)}):\n{body}", names


def leaves(result):
    if isinstance(result, tuple | list):
        return [leaf for item in result for leaf in leaves(item)]
    return [] if result is None else [result]


def value_difference(got, want, close):
    if type(got) is not type(want):
        return f"is a {type(got).__name__}, not a {type(want).__name__}"
    if not isinstance(want, np.ndarray | np.generic | float | complex):
        return None if got == want else f"is {got!r}, not {want!r}"
    got, want = np.asarray(got), np.asarray(want)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    same = (got == want) | ((got != got) & (want != want))
    if close and want.dtype.kind not in "biu":
        tolerance = 8 * float(ml_dtypes.finfo(want.dtype).eps)
        same |= np.abs(got.astype(complex) - want.astype(complex)) <= tolerance * (1 + np.abs(want.astype(complex)))
    if same.all():
        return None
    at = tuple(np.argwhere(~same)[0].tolist())
    return f"at {at} is {got[at]}, not {want[at]}"


def outcome(function, inputs):
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            return leaves(function(*inputs))
        except (*ERRORS, lazix.UnsupportedError) as error:
            return error


def difference(function, compiled, make, close):
    """None if the two agree in errors, results, sharing of memory and effect on the arguments."""
    ours, theirs = make(), make()
    got, want = outcome(compiled, ours), outcome(function, theirs)
    if isinstance(got, lazix.UnsupportedError):
        return None if isinstance(want, Exception) else f"refused: {got}"
    if isinstance(want, Exception):
        alike = any(isinstance(want, kind) and isinstance(got, kind) for kind in ERRORS)
        alike |= isinstance(got, TypeError)  # found while compiling, before any fault in the data
        return None if alike else f"gives {got if isinstance(got, Exception) else 'no error'!r}, not {want!r}"
    if isinstance(got, Exception) or len(got) != len(want):
        return f"gives {got!r}"
    with warnings.catch_warnings(action="ignore"):
        for number, (mine, reference) in enumerate(zip(got + ours, want + theirs, strict=True)):
            if problem := value_difference(mine, reference, close):
                return (
                    f"{'result' if number < len(got) else 'an argument after result'} {min(number, len(got))} {problem}"
                )
    for mine, reference in zip(got, want, strict=True):
        if [np.shares_memory(mine, one) for one in ours] != [np.shares_memory(reference, one) for one in theirs]:
            return "a result is a view where NumPy's is not, or the reverse"
    return None
