"""Arguments, results and errors."""

import collections
import contextlib
import gc
import os
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import lazix
import ml_dtypes
import numpy as np
import pytest
from checks import agree, assert_same, ramp


def put(x, i, v):
    x[i] = v


def gather(x, i):
    return x[i]


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_ml_dtypes(dtype):
    agree(lambda x, i: (x[i], x.astype(np.float32), i.astype(dtype)), ramp(9, dtype=dtype), np.array([8, 2]))


def test_a_returned_view_shares_memory_and_keeps_it():
    x = ramp(4, 6).copy()
    view, whole = lazix.jit(lambda x: (x[::-1, 1::2].T, x))(x)
    assert whole is x
    view[0, 0] = 99
    assert x[3, 1] == 99
    alive = weakref.ref(x)
    del x, whole
    assert alive() is not None
    del view
    assert alive() is None


def test_results_that_are_views_of_one_new_array_share_it():
    whole, part = lazix.jit(lambda x: (y := x * 2, y[1:]))(ramp(4))
    part[0] = 99
    assert whole[1] == 99


def test_results_outlive_the_function():
    result = lazix.jit(lambda x: x + 1)(ramp(100_000))
    gc.collect()
    np.testing.assert_array_equal(result, ramp(100_000) + 1)


def test_dlpack_arguments_are_used_in_place():
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

        __dlpack__ = None

    x = ramp(8)
    lazix.jit(put)(Foreign(x[::-2]), np.array([0]), 99)
    assert x[7] == 99


def test_memory_maps_and_other_byte_orders(tmp_path):
    mapped = np.memmap(tmp_path / "x", np.float32, "w+", shape=4)
    lazix.jit(put)(mapped, np.array([1], ">i4"), np.array([5], ">f8"))
    assert mapped.tolist() == [0, 5, 0, 0]


@pytest.mark.parametrize("x", [np.array(["a"]), np.array([None]), np.ma.array([1]), np.zeros((1,) * 33)])
def test_other_arrays_are_refused(x):
    with pytest.raises(lazix.UnsupportedError, match="x is a"):
        lazix.jit(gather)(x, 0)


def test_a_reshape_that_copies_a_read_only_array_can_be_written():
    @lazix.jit
    def function(x):
        flat = x.reshape(-1)
        pairs = flat.reshape(-1, 2)
        flat[1] = 99
        return pairs

    x = ramp(4, 6)
    x.flags.writeable = False
    assert_same(function(x.T), function.__wrapped__(x.T))
    with pytest.raises(ValueError, match="read-only"):
        function(x)


def test_a_read_only_target_fails_at_its_own_statement():
    @lazix.jit
    def function(log, x, i):
        log[i] = 1
        x[0] = 2

    log, x = np.zeros(2), np.broadcast_to(np.zeros(3), 3)
    with pytest.raises(IndexError):
        function(log, x, np.array([5]))
    with pytest.raises(ValueError, match=r"test_calls\.py:\d+: assignment destination is read-only"):
        function(log, x, np.array([1]))
    assert log.tolist() == [0, 1]
    assert lazix.jit(lambda x: x)(x) is x


def test_except_sees_what_sizes_and_numbers_decide():
    @lazix.jit
    def function(x, row):
        try:
            x = x.reshape(-1, 4)
        except ValueError:
            x = x[:, None]
        with contextlib.suppress(IndexError):
            x[row] = 1
        return x

    for size, row in [(8, 0), (6, 0), (8, 5), (6, 5), (12, -3), (0, 0)]:
        agree(function, ramp(size), row)


@pytest.mark.parametrize("function", [lambda x: x[1:].view(np.uint8), lambda x: x.fill(0)])
def test_the_bytes_of_a_swapped_array_are_not_its_copys(function):
    with pytest.raises(lazix.UnsupportedError, match="byte order"):
        lazix.jit(function)(np.arange(3, dtype=">i4"))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (
            collections.OrderedDict(a=x),
            collections.defaultdict(list, a=[x]),
            np.stack(collections.deque([x])),
        ),
        lambda x: (x.__class__ is np.ndarray, pow(len(x), 2, 5), np.float32(len(x)).is_integer()),
        lambda x: x.__array_namespace__().concat([x, x]),
    ],
)
def test_pythons_own_objects(function):
    agree(function, ramp(3))


def test_an_index_error_names_the_place():
    line = gather.__code__.co_firstlineno + 1
    with pytest.raises(IndexError, match=rf"test_calls\.py:{line}: index 7 is out of bounds for axis 0 with size 3"):
        lazix.jit(gather)(ramp(3), np.array([0, 7]))


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda x: x + x[1:], ValueError),
        (lambda x: x.sum(axis=3), np.exceptions.AxisError),
        (lambda x: x & x, TypeError),
        (lambda x: x.astype(np.int8) + 300, OverflowError),
        (lambda x: x[x], IndexError),
        (lambda x: 1 // (len(x) - 3), ZeroDivisionError),
        (lambda x: x.no_such_thing, AttributeError),
        (lambda x: no_such_thing, NameError),  # noqa: F821
    ],
)
def test_errors_have_numpys_classes(function, error):
    for call in (function, lazix.jit(function)):
        with pytest.raises(error):
            call(ramp(3))


def test_what_comes_before_an_error_happens():
    @lazix.jit
    def function(x, i):
        x[i] = 1
        raise KeyError

    x = np.zeros(2)
    with pytest.raises(IndexError):
        function(x, np.array([2]))
    with pytest.raises(KeyError):
        function(x, np.array([1]))
    assert x.tolist() == [0, 1]


def test_put_outside_a_compiled_function():
    x = np.zeros(3)
    lazix.put(x, np.array([2, 9]), np.array([1.0, 2.0]), drop=True)
    assert x.tolist() == [0, 0, 1]


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


@pytest.mark.parametrize("function", [put, lambda x, i, v: (x[i] + v, x[1:], {"size": len(x)})])
def test_memory_is_flat_over_a_million_calls(function):
    compiled, arguments = lazix.jit(function), (np.zeros(100), np.arange(4), np.ones(4))
    compiled(*arguments)
    before, references = resident_bytes(), list(map(sys.getrefcount, arguments))
    for _ in range(1_000_000):
        compiled(*arguments)
    assert resident_bytes() - before < 1 << 20
    assert list(map(sys.getrefcount, arguments)) == references


def test_other_threads_run_during_a_large_call():
    compiled, x, progress = lazix.jit(np.sort), ramp(1_000_000), []
    compiled(x)
    go, interval = threading.Event(), sys.getswitchinterval()
    thread = threading.Thread(target=lambda: progress.append(go.wait()))
    thread.start()
    sys.setswitchinterval(1000)  # so that the thread can run only if the call lets go of the GIL
    try:
        go.set()
        assert any(compiled(x) is not None and progress for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_threads_share_a_function():
    compiled = lazix.jit(gather)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: agree(compiled, ramp(n * 999 + 1, 2), np.arange(n * 999)), range(40)))


def test_dump_and_explain_run_nothing():
    compiled, x = lazix.jit(put), np.zeros(9)
    assert "index_put" in compiled.dump(x, np.array([1]), 5.0, stage="graph")
    assert "define" in compiled.dump(x, np.array([1]), v=5.0, stage="llvm")
    assert "kernel" in compiled.explain(x, np.array([1]), 5.0)
    assert not x.any()
    assert compiled.versions == 0


def test_masks_and_scatters_fuse():
    x, i = ramp(100, 64), np.arange(50)
    masked = lazix.jit(lambda x, y, m: put(x, m, y[m] * 2)).explain(x, x + 1, x > 0)
    assert "kernels: 1\n" in masked
    scatter = lazix.jit(lambda out, x, src, dst, w: np.add.at(out, dst, x[src] * w[:, None]))
    assert "temporaries: 0\n" in masked
    assert "temporaries: 0\n" in scatter.explain(x, x + 1, i, i, ramp(50))


def test_a_notebook_shows_the_graph():
    compiled = agree(lambda x, i: x[i] < 2, ramp(4), np.array([1]))
    assert "less" in "".join(ElementTree.fromstring(compiled._repr_svg_()).itertext())


@pytest.mark.parametrize(
    ("dtype", "value", "error"),
    [
        (complex, np.ones(1), TypeError),
        (float, np.ones(1), ValueError),
        (int, [1], TypeError),
        (float, [1], ValueError),
    ],
)
def test_storing_a_sequence_in_an_element_raises_numpys_class(dtype, value, error):
    def store(x, v):
        x[0] = v

    for function in (store, lazix.jit(store)):
        with pytest.raises(error):
            function(np.zeros(2, dtype), value)


@pytest.mark.parametrize("size", [1, 9])
def test_positions_are_read_before_they_are_overwritten(size):
    def overwrite(mask, order):
        positions = np.flatnonzero(mask)
        first, chosen = positions[0], positions[order]
        total = chosen.sum()
        positions[order] = 77
        return positions, first, chosen, total

    arguments = np.ones(size, bool), np.arange(size)[::-1]
    for got, want in zip(lazix.jit(overwrite)(*arguments), overwrite(*arguments), strict=True):
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("coordinates", [np.nonzero, lambda x: np.unravel_index(np.arange(4), x.shape)])
def test_coordinates_are_not_taken_to_be_contiguous_where_numpy_copies_them(coordinates):
    def overwrite(x):
        columns = coordinates(x)[1]
        kept = np.ascontiguousarray(columns)
        columns[:] = 9
        return kept

    with pytest.raises(lazix.UnsupportedError, match="memory order"):
        lazix.jit(overwrite)(np.ones((2, 2)))
    np.testing.assert_array_equal(lazix.jit(lambda x: coordinates(x)[1].ravel())(np.ones((2, 2))), [0, 1, 0, 1])
