"""Tests of calling on a GPU, for pytest. They run on whichever driver is found, so test_gpu.py starts them."""

import ctypes
import gc
import sys
import threading
import weakref
from types import ModuleType, SimpleNamespace

import lazix
import numpy as np
import pytest
from driver import Foreign, aligned_zeros, call, create, device_name, on_gpu, take_statistics, to_gpu

simulated = pytest.mark.skipif("simulator" not in device_name(), reason="needs the simulator's statistics")
random = np.random.default_rng(0)


def floats(*shape):
    return random.standard_normal(shape).astype(np.float32)


def gather(x, i):
    return x[i]


def scatter(x, i, v):
    x[i] = v


def accumulate(x, i, v):
    np.add.at(x, i, v)


def select(x):
    return x[x > 0]


def statistics_of(function, *arrays):
    compiled, arguments = lazix.jit(function), [to_gpu(array) for array in arrays]
    take_statistics()
    compiled(*arguments)
    call("cuCtxSynchronize")
    return take_statistics()


def error_of(function, *arguments):
    with pytest.raises(IndexError) as raised:
        function(*arguments)
    return str(raised.value)


@pytest.mark.parametrize("dtype", [np.int16, np.int64, np.uint64])
def test_a_bad_index_gives_the_cpus_message_and_writes_nothing(dtype):
    x, i, v = floats(100), random.integers(0, 100, (30, 100)).astype(dtype).T, floats(100, 30)
    i[70, 2], i[40, 9], i[41, 0] = 101, np.iinfo(dtype).max, 100
    before = x.copy()
    for function, arguments in ((gather, (x, i)), (scatter, (x, i, v)), (accumulate, (x, i, v))):
        compiled = lazix.jit(function)
        assert error_of(on_gpu(compiled), *arguments) == error_of(compiled, *arguments)
    assert np.array_equal(x, before)
    assert np.array_equal(on_gpu(lazix.jit(gather))(x, i % 100), x[i % 100])


def test_float_sums_repeat_and_short_ones_are_the_cpus():
    def sums(x, i):
        out = np.zeros(1000, np.float32)
        np.add.at(out, i, x[:4000])
        return x[:2000].sum(), out, x.sum(), np.cumsum(x), np.bincount(i % 2, x[:4000])

    x, i, compiled = floats(20_000), random.integers(0, 1000, 4000), lazix.jit(sums)
    first, second, on_cpu = on_gpu(compiled)(x, i), on_gpu(compiled)(x, i), compiled(x, i)
    assert all(map(np.array_equal, first, second))
    assert all(map(np.array_equal, first[:2], on_cpu))
    assert all(np.allclose(a, b, atol=1e-3) for a, b in zip(first, on_cpu, strict=True))


def test_atomics_are_an_option():
    x, i, v = np.zeros(5, np.float32), random.integers(0, 5, 1000), np.ones(1000, np.float32)
    assert "atom.global.add.f32" not in lazix.jit(accumulate).dump(x, i, v, stage="ptx")
    lazix.set_option("atomics", "on")
    try:
        assert "atom.global.add.f32" in lazix.jit(accumulate).dump(x, i, v, stage="ptx")
        on_gpu(lazix.jit(accumulate))(x, i, v)
    finally:
        lazix.set_option("atomics", "off")
    assert np.array_equal(x, np.bincount(i))


def test_put_drops_and_trusts():
    x, i, v = floats(40), random.integers(-30, 60, 500), floats(500)
    wanted, inside = x.copy(), (i >= 0) & (i < 40)
    wanted[i[inside]] = v[inside]
    lazix.put(there := to_gpu(x), to_gpu(i), to_gpu(v), drop=True)
    assert np.array_equal(there.numpy(), wanted)
    assert "temporaries: 0" in lazix.jit(lambda x, i, v: lazix.put(x, i, v, unique=True)).explain(there, to_gpu(i), 1.0)


def test_ragged_arrays_give_the_cpus_results():
    def pooled(table, ids, offsets):
        r = lazix.ragged(ids, offsets)
        return table[r[:, -9:]].sum(axis=1), r.cumsum(axis=1).values, r[r > 2][[3, 0]].to_padded(-1)

    arguments = np.arange(12.0).reshape(6, 2), random.integers(0, 6, 3000), np.array([0, 0, 40, 2900, 3000])
    assert all(map(np.array_equal, on_gpu(lazix.jit(pooled))(*arguments), lazix.jit(pooled)(*arguments)))


def test_one_function_serves_both_devices_and_refuses_a_mix():
    x, i, compiled = floats(9), np.array([1, -1]), lazix.jit(gather)
    assert np.array_equal(compiled(to_gpu(x), to_gpu(i)).numpy(), compiled(x, i))
    with pytest.raises(ValueError, match="argument 'i' is on the CPU, but the call runs on a GPU"):
        compiled(to_gpu(x), i)


def test_numbers_stay_on_the_host():
    size, total = lazix.jit(lambda x, k: (len(x[x > k]), x.sum()))(to_gpu(np.arange(9)), 4.5)
    assert (type(size), size) == (int, 4)
    assert (total.shape, total.numpy()) == ((), 36)


def test_host_memory_that_claims_to_be_on_a_gpu_is_refused():
    class Impostor:
        __cuda_array_interface__ = (kept := floats(9)).__array_interface__

    with pytest.raises(ValueError, match="argument 0 is not in memory that a GPU can reach"):
        lazix.jit(select)(Impostor())


def test_running_out_of_memory_is_an_error_that_passes():
    with pytest.raises(MemoryError):
        lazix.jit(lambda x, n: np.broadcast_to(x, (n, 4)) + 1)(to_gpu(floats(4)), 1 << 40)
    assert lazix.jit(select)(to_gpu(np.arange(3))).shape == (2,)


@pytest.fixture
def cupy(monkeypatch):
    """Enough of CuPy to have a current stream, which does not wait for the default one."""
    module, stream = ModuleType("cupy"), SimpleNamespace(ptr=create("cuStreamCreate", 1))
    module.asked = []

    def export(array, **options):
        module.asked.append(options["stream"])
        return array.inner.__dlpack__(**options)

    module.ndarray = type("ndarray", (Foreign,), {"__module__": "cupy", "__dlpack__": export})
    module.cuda, module.from_dlpack = SimpleNamespace(get_current_stream=lambda gpu: stream), module.ndarray
    monkeypatch.setitem(sys.modules, "cupy", module)
    return module


def test_results_are_of_the_arguments_kind_and_on_the_callers_stream(cupy):
    x = cupy.ndarray(to_gpu(np.arange(6.0)))
    same, doubled, view = lazix.jit(lambda x: (x, x * 2, x[::-2]))(x)
    assert same is x and type(doubled) is type(view) is cupy.ndarray
    assert (
        set(cupy.asked) == {doubled.inner.__cuda_array_interface__["stream"]} == {cupy.cuda.get_current_stream(0).ptr}
    )
    assert lazix.jit(lambda y: y + 1)(Foreign(doubled.inner)).numpy().tolist() == [1, 3, 5, 7, 9, 11]
    assert view.inner.numpy().tolist() == [5, 3, 1]


def test_arguments_on_two_streams_are_ordered(cupy):
    made = lazix.jit(lambda x: x * 2)(cupy.ndarray(to_gpu(np.arange(3.0)))).inner
    lazix.jit(scatter)(target := to_gpu(np.zeros(3)), ..., made)
    lazix.jit(scatter)(made, ..., 0)
    assert (made.numpy().tolist(), target.numpy().tolist()) == ([0, 0, 0], [0, 2, 4])


def test_an_old_capsule_is_read_only():
    class Old(Foreign):
        def __dlpack__(self, stream):
            return self.inner.__dlpack__(stream=stream)

    assert lazix.jit(select)(Old(to_gpu(np.arange(3)))).numpy().tolist() == [1, 2]
    with pytest.raises(ValueError, match="read-only"):
        lazix.jit(scatter)(Old(to_gpu(np.arange(3))), 0, 1)


def test_a_view_keeps_its_argument_alive_and_no_longer():
    x = Foreign(to_gpu(np.arange(4)))
    view, alive = lazix.jit(lambda x: x[1:])(x), weakref.ref(x)
    del x
    gc.collect()
    assert view.numpy().tolist() == [1, 2, 3]
    del view
    assert alive() is None


def test_threads_share_a_function():
    compiled, x, counts = lazix.jit(select), [to_gpu(np.arange(-50, n)) for n in range(60, 68)], {}
    threads = [threading.Thread(target=lambda n=n: counts.update({n: compiled(x[n]).shape})) for n in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert counts == {n: (59 + n,) for n in range(8)}


def test_deferred_calls_are_captured_in_a_graph_and_report_later():
    def update(x, i, v):
        x[i] = v
        return x[x > 0]

    deferred, stream = lazix.jit(update, errors="deferred"), create("cuStreamCreate", 1)
    x, i, v = np.zeros(50, np.float32), np.arange(40) % 7, np.arange(40, dtype=np.float32)
    arguments = [to_gpu(array) for array in (x, i, v)]
    workspace = to_gpu(aligned_zeros(deferred.workspace_bytes(*arguments)))
    for array in (*arguments, workspace):
        array._stream = stream
    call("cuStreamBeginCapture_v2", stream, 0)
    kept = deferred(*arguments, workspace=workspace)
    call("cuStreamEndCapture", stream, ctypes.byref(captured := ctypes.c_uint64()))
    graph = create("cuGraphInstantiateWithFlags", captured, 0)
    assert not arguments[0].numpy().any()

    def replay(indices):
        call(
            "cuMemcpyAsync",
            arguments[1].__cuda_array_interface__["data"][0],
            indices.ctypes.data,
            indices.nbytes,
            stream,
        )
        call("cuGraphLaunch", graph, stream)

    for indices in (i, i * 3):
        replay(indices)
        wanted = update(x, indices, v)
        [length] = lazix.collect(workspace, 1)
        assert np.array_equal(kept.numpy()[:length], wanted)
    replay(i * 9)
    replay(i + 20)
    assert error_of(lazix.collect, workspace) == error_of(lazix.jit(update), x, i * 9, v)
    assert np.array_equal(arguments[0].numpy(), x)
    assert lazix.collect(workspace) == []


def test_a_workspace_must_be_large_enough_and_zeroed():
    deferred, x = lazix.jit(select, errors="deferred"), to_gpu(floats(1000))
    size = deferred.workspace_bytes(x)
    with pytest.raises(ValueError, match=f"the workspace has {size - 1} bytes, but this call needs {size}"):
        deferred(x, workspace=to_gpu(aligned_zeros(size - 1)))
    dirty = aligned_zeros(size)
    dirty += 1
    deferred(x, workspace=(workspace := to_gpu(dirty)))
    with pytest.raises(ValueError, match="not zeroed"):
        lazix.collect(workspace)


N = 1 << 17
LARGE = {
    "map": (lambda x: x * 2, floats(N)),
    "rows": (gather, floats(99, 64), random.integers(0, 99, N // 64)),
    "roll": (lambda x: np.roll(x, (3, 5), (0, 1)), floats(32, N // 2048, 64)),
    "interleave": (lambda x: np.stack([x[1::2], -x[::2]], -1), floats(N)),
    "transpose": (lambda x: x.T.copy(), floats(256, N // 256)),
    "mask": (select, floats(N)),
    "sum": (lambda x: (x.sum(), x.reshape(-1, 2).sum(0), x.argmax()), floats(N)),
    "scan": (np.cumsum, floats(N)),
    "segment": (lambda x, i: np.add.reduceat(x, i), floats(N), np.array([0, 3])),
    "sort": (lambda x: np.argsort(x), random.integers(0, 9, N // 2).astype(np.uint8)),
    "last": (scatter, floats(2), np.zeros(N // 2, int), floats(N // 2)),
    "add.at": (accumulate, floats(2), np.zeros(N // 2, int), floats(N // 2)),
}


@simulated
@pytest.mark.parametrize("name", LARGE)
def test_no_thread_does_much_of_the_work(name):
    statistics = statistics_of(*LARGE[name])
    assert statistics.longest_thread < N // 16
    if name in ("map", "rows", "roll", "interleave", "transpose", "mask", "scan"):
        assert 32 * statistics.sectors < 1.5 * statistics.bytes
    if name in ("map", "rows", "roll", "interleave"):
        assert statistics.wide_bytes >= 8 * N and statistics.instructions < 40 * N


@simulated
def test_a_call_waits_only_for_checks_and_counts():
    assert statistics_of(lambda x: np.sort(x * 2).sum(), floats(300)).waits == 1
    assert statistics_of(gather, floats(9), np.arange(9)).waits == 2
    assert statistics_of(select, floats(300)).waits == 2


@simulated
def test_duplicates_cost_what_the_indices_do():
    assert statistics_of(scatter, floats(1 << 22), np.arange(100) * 999, floats(100)).bytes < 200 * 100


@simulated
def test_no_memory_is_left_behind():
    def both(x, i):
        return np.sort(x[x > 0]), x[i]

    def live():
        gc.collect()
        call("cuCtxSynchronize")
        return take_statistics().live_allocations

    before = live()
    lazix.jit(both)(to_gpu(floats(99)), to_gpu(np.arange(9)))
    error_of(lazix.jit(both), to_gpu(floats(99)), to_gpu(np.arange(100)))
    assert live() == before


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (300, 260)])
def test_a_compiled_library_serves_any_size(shape, library):
    x, i = floats(*shape), random.integers(0, shape[0], 70)
    for view in (x, x.T[::-1].T):
        assert np.array_equal(on_gpu(library)(view, i), np.sort(view[i].T, axis=1))
    with pytest.raises(IndexError, match=f"index {shape[0]} is out of bounds"):
        on_gpu(library)(x, np.array([shape[0]]))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    def columns(x, i):
        return np.sort(x[i].T, axis=1)

    folder = tmp_path_factory.mktemp("library")
    try:
        lazix.jit(columns).compile(floats(99, 99), np.arange(20), to=folder, target="cuda")
    except OSError as error:
        pytest.skip(str(error))
    return lazix.load(folder / "libcolumns.so")
