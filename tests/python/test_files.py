"""lazix.load, compiled libraries and pickles."""

import pickle
import subprocess
import sys
from pathlib import Path

import lazix
import numpy as np
import pytest
from checks import assert_same, ramp

WEIGHTS = np.array([1, 2], np.float32)
SOURCE = """
def rows(x: f32[N, 2], i: i64[K], scale: float = 2.0):
    return x[i] * scale

def clear(x: f32[N, 2], i: i64[K]):
    x[i] = 0
"""


@lazix.jit
def weigh(x, i, scale):
    """Weighs some rows."""
    x[0] = 0
    return {"rows": x[i] * WEIGHTS * scale, "count": len(i)}


@pytest.fixture
def functions(tmp_path):
    (tmp_path / "two.lx").write_text(SOURCE)
    return lazix.load(tmp_path / "two.lx")


def test_load_gives_each_function(functions):
    x, i = ramp(4, 2), np.array([3, 1])
    assert_same(functions.rows(x, i), x[i] * 2)
    assert_same(functions.rows(scale=3.0, i=i, x=x), x[i] * 3)
    assert functions.clear(x, i) is None
    assert not x[i].any()
    assert "index_put" in functions.clear.dump()


def test_load_checks_arguments(functions):
    for args in [(ramp(4, 2),), (ramp(4, 2), ramp(2)), (ramp(4, 2), np.array([0]), 1.0, 1.0)]:
        with pytest.raises(TypeError):
            functions.rows(*args)
    with pytest.raises(ValueError, match="x"):
        functions.rows(ramp(4, 3), np.array([0]))


def test_load_reports_bad_files(tmp_path):
    (tmp_path / "bad.lx").write_text("def f(x):\n    return x[\n")
    (tmp_path / "bad.so").write_text("not a library")
    for name, error in [("bad.lx", SyntaxError), ("bad.so", OSError), ("missing.lx", FileNotFoundError)]:
        with pytest.raises(error, match=name):
            lazix.load(tmp_path / name)


def test_a_compiled_library_serves_other_sizes(tmp_path):
    path = weigh.compile(ramp(4, 2), np.array([1]), 1.0, to=tmp_path, cpu="native")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["libweigh.a", "libweigh.so", "weigh.h"]
    assert "Weighs some rows." in (tmp_path / "weigh.h").read_text()
    loaded, x, i = pickle.loads(pickle.dumps(lazix.load(path))), ramp(9, 2), np.array([8, 0, 8])
    assert loaded.parameters == ("x", "i", "scale")
    assert_same(loaded(x, i, scale=0.5), tuple(weigh.__wrapped__(ramp(9, 2), i, 0.5).values()))
    assert not x[0].any()
    with pytest.raises(IndexError, match="index 9 is out of bounds"):
        loaded(x, i + 1, 0.5)
    with pytest.raises(TypeError):
        loaded(x.astype(np.float64), i, 0.5)


def test_a_loaded_function_compiles_from_its_annotations(functions, tmp_path):
    loaded = lazix.load(functions.rows.compile(to=tmp_path, stem="other", cpu="native"))
    assert_same(loaded(ramp(4, 2), np.array([2]), 3.0), ramp(4, 2)[[2]] * 3)


def test_pickles(functions):
    assert pickle.loads(pickle.dumps(weigh)) is weigh
    assert_same(pickle.loads(pickle.dumps(lazix.jit(ramp)))(2, 3), ramp(2, 3))
    assert_same(pickle.loads(pickle.dumps(functions.rows))(ramp(4, 2), np.array([1])), ramp(4, 2)[[1]] * 2)


def test_the_dask_example():
    example = Path(__file__).parents[2] / "examples/dask_blocks.py"
    done = subprocess.run([sys.executable, example], capture_output=True, text=True, check=False)
    assert done.stdout == "16 blocks on 2 workers match NumPy\n", done.stderr
