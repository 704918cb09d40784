"""Functions so long that the host is cut into parts, kernels are shared, and sizes are built on each other."""

import runpy
from pathlib import Path

import lazix
import numpy as np
import pytest

BENCH = runpy.run_path(str(Path(__file__).parents[2] / "bench" / "compile_time.py"))


@pytest.mark.parametrize(
    ("kind", "count"),
    [("crops", 60), ("cells", 70), ("masks", 50), ("shrinks", 50), ("stacks", 70), ("selections", 60), ("joins", 70)],
)
def test_agrees_with_numpy(kind, count):
    BENCH["last_call_seconds"](kind, count, 64, BENCH["TO_GENERAL"])


def steps(x, i):
    totals = []
    for step in range(150):
        x[step : step + 20] += step * 0.5
        x[x > 300 + step] = -step
        totals.append(x[i + step].sum())
    return np.array(totals), x[: len(x) // 2] * 2


def test_kernels_that_differ_only_in_numbers_are_compiled_once():
    x, i = np.arange(300.0), np.arange(40)
    function, wanted_x = lazix.jit(steps), x.copy()
    for got, wanted in zip((*function(x, i), x), (*steps(wanted_x, i), wanted_x), strict=True):
        np.testing.assert_array_equal(got, wanted)
    code = function.dump(x, i, stage="llvm")
    assert code.count("define internal i64 @kernel") < 20
    assert code.count("define internal i64 @part") > 1


def test_a_late_part_reports_a_bad_index():
    with pytest.raises(IndexError, match="index 300 is out of bounds"):
        lazix.jit(steps)(np.arange(300.0), np.arange(160))


def test_a_large_constant_is_held_once(lazix_cli, tmp_path, monkeypatch):
    table, i = np.arange(1 << 16) ** 2, np.array([3, -1, 70])
    (tmp_path / "look.graph").write_text(
        f"graph look(i)\n%0 = parameter i : i64[3]\n%1 = constant {table.tolist()} : i64[{table.size}]\n"
        "%2 = gather %1, [%0] : i64[3]\n%3 = result %2 : i64[3]\n"
    )
    monkeypatch.setenv("LAZIX_CACHE", str(tmp_path / "cache"))
    for _ in "compiled", "from the cache":
        function = lazix.load(tmp_path / "look.graph")
        np.testing.assert_array_equal(function(i), table[i])
    assert len(function.dump(i, stage="llvm")) < table.size
    lazix_cli("compile", "look.graph", "-o", ".")
    assert (tmp_path / "liblook.so").stat().st_size < 2 * table.nbytes
    np.testing.assert_array_equal(lazix.load(tmp_path / "liblook.so")(i), table[i])
