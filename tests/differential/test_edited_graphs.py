"""A graph from a file does what it did before it was dumped, and no edit makes it reach outside its arrays."""

import subprocess
import sys

import edited_graphs
import lazix
import numpy as np
import pytest


@pytest.mark.parametrize("function", edited_graphs.FUNCTIONS)
def test_a_dump_runs_as_its_source_does(function, tmp_path):
    compiled, wanted_arguments = lazix.jit(function), edited_graphs.arguments()
    wanted = compiled(*wanted_arguments)
    (tmp_path / "f.graph").write_text(compiled.dump(*wanted_arguments, stage="graph"))
    loaded = lazix.load(tmp_path / "f.graph")
    for step in 1, -1, 2:
        given = edited_graphs.arguments(step)
        np.testing.assert_equal((loaded(*given), given), (wanted, wanted_arguments))


HEAD = """graph f(x, i) with N = x.shape[0], K = i.shape[0]
%0 = parameter x : f64[N]
%1 = parameter i : i64[K]
"""
FAULTS = {
    "%2 = view %0, map=[i0 + 1] : f64[N]": "f.graph:4: the graph is not valid: a map reaches outside",
    "%2 = view %0, map=[i0[N]] : f64[N * 2]": "a map reaches outside",
    "%2 = view %0, map=[i0 * i0 % (N + 5)] : f64[N]": "a map reaches outside",
    "%2 = view %0, map=[min(i0 * 4611686018427387904, 3)] : f64[N]": "a map reaches outside",
    "%3 = view %0, map=[i0 - 2] : f64[N]\n%2 = piecewise %0, %3, if=i0 < 1 : f64[N]": "a map reaches outside",
    "%2 = index_put %0, %0, frame=[N], map=[i0 * 2] : f64[N]": "a map reaches outside",
    "%2 = index_put %0, %0, frame=[], map=[0] : f64[N]": "the value has too many axes",
    "%2 = negate %0 : f64[N + 1]": "sizes do not agree",
    "%2 = sort %0 : f64[N + 1]": "sizes do not agree",
    "%2 = empty : f64[K - N]": "a size is negative",
    "%2 = gather %0, [%1] : f64[K]": "index 9 is out of bounds",
    "%2 = gather %0, [%1], exact : f64[K]": "an exact index is out of range",
    "%2 = segments %1 : i64[N]": "not in order",
    "%2 = segment_reduce %0, %1, %1, op=add : f64[N]": "sizes do not agree",
    "%3 = less %1, %1 : bool[K]\n%2 = nonzero %3 : i64[K]": "must be the count of its mask",
    "%3 = reduce %1, op=min, axes=1 : i64[]\n%2 = empty : f64[counted(%3)]": "is not a size",
    "%2 = negate %0 : f64[N]\n%3 = update %2, argument=0": "by assignments alone",
    "%2 = negate %0 : f64[N]\n%3 = result %0, %0, when=true, map=[8, 8] : f64[N]": "a result reaches outside",
    '%2 = negate %0 : f64[N]\n%3 = check status=1, that=N < 1, "{} {}"': "more fields than",
}


@pytest.mark.parametrize("lines", FAULTS)
def test_a_fault_is_named(lines, tmp_path):
    line = next(line for line in lines.splitlines() if line.startswith("%2"))
    (tmp_path / "f.graph").write_text(f"{HEAD}{lines}\n%9 = result %2 :{line.rpartition(':')[2]}\n")
    with pytest.raises((ValueError, IndexError, SyntaxError), match=FAULTS[lines]):
        lazix.load(tmp_path / "f.graph")(np.arange(6.0), np.array([1, 9, -2]))


def test_random_edits():
    subprocess.run([sys.executable, edited_graphs.__file__, "--graphs", "40"], check=True)


def test_long_sizes_are_printed_once(tmp_path):
    def parts(x):
        return np.concatenate([x[start:] for start in range(200)])

    x = np.arange(150)
    text = lazix.jit(parts).dump(x, stage="graph")
    assert "\n@@0 = " in text and len(text) < 200 * 3000
    (tmp_path / "f.graph").write_text(text)
    np.testing.assert_array_equal(lazix.load(tmp_path / "f.graph")(x), parts(x))
