"""Arrays on whatever libcuda.so.1 is found, a GPU or the simulator, with no package but NumPy."""

import ctypes
import functools
from types import SimpleNamespace

import lazix
import numpy as np

ALIGNMENT = 256


@functools.cache
def library():
    loaded, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert loaded.cuInit(0) == 0, "there is no GPU"
    assert loaded.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert loaded.cuCtxPushCurrent_v2(context) == 0
    return loaded


def call(name, *arguments):
    error = getattr(library(), name)(*(ctypes.c_uint64(a) if isinstance(a, int) else a for a in arguments))
    assert error == 0, f"{name} gave error {error}"


def create(name, *arguments):
    handle = ctypes.c_uint64()
    call(name, ctypes.byref(handle), *arguments)
    return handle.value


def device_name():
    name = ctypes.create_string_buffer(256)
    call("cuDeviceGetName", name, len(name), 0)
    return name.value.decode()


def take_statistics():
    """What the simulator has seen since the last time."""
    names = "launches waits allocations live_allocations instructions longest_thread bytes wide_bytes sectors".split()
    values = (ctypes.c_uint64 * len(names))()
    call("take_statistics", values)
    return SimpleNamespace(**dict(zip(names, values, strict=True)))


def array_at(address, dtype, shape, strides, read_only):
    """An ndarray that describes some memory."""
    layout = {"shape": tuple(shape), "strides": tuple(strides), "typestr": f"V{dtype.itemsize}"}
    holder = SimpleNamespace(__array_interface__=layout | {"data": (address or 1, bool(read_only)), "version": 3})
    return np.asarray(holder).view(dtype)


class Mirror:
    """A copy on the GPU of the host's bytes from `low` to `high`. It ends where its allocation does."""

    def __init__(self, low, high):
        self.low, self.size = low, high - low
        self.allocation = create("cuMemAlloc_v2", max(low % ALIGNMENT + self.size, 1))
        self.address = self.allocation + low % ALIGNMENT
        self.copy(self.address, low)

    def copy(self, to, source):
        if self.size:
            call("cuMemcpyAsync", to, source, self.size, 0)
        call("cuStreamSynchronize", 0)

    def __del__(self):
        library().cuMemFree_v2(ctypes.c_uint64(self.allocation))


class Foreign:
    """Another library's array, which lazix can reach only through DLPack."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, **options):
        return self.inner.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()


class Interfaced:
    """The same through `__cuda_array_interface__`, which can have any strides, but only NumPy's own types."""

    def __init__(self, inner):
        self.inner = inner

    @property
    def __cuda_array_interface__(self):
        return self.inner.__cuda_array_interface__


def mirrored(array, mirror):
    address = mirror.address + array.ctypes.data - mirror.low
    layout = array_at(address, array.dtype, array.shape, array.strides, not array.flags.writeable)
    inner = lazix.DeviceArray._from_layout(layout)
    inner._stream_owner = mirror
    if any(stride % array.itemsize for stride in array.strides):
        return Interfaced(inner) if array.dtype.isbuiltin == 1 else inner
    return Foreign(inner)


def to_gpu(array):
    """A lazix.DeviceArray with the same contents."""
    return mirrored(array, Mirror(*np.lib.array_utils.byte_bounds(array))).inner


def aligned_zeros(size):
    room = np.zeros(size + ALIGNMENT, np.uint8)
    return room[-room.ctypes.data % ALIGNMENT :][:size]


def shortened(result, length):
    return result if not result.shape or result.shape[0] == length else result.numpy()[:length]


def spans(arrays):
    """The runs of bytes that the arrays reach. Those that meet are joined."""
    joined = []
    for low, high in sorted(np.lib.array_utils.byte_bounds(array) for array in arrays if array.size):
        if joined and low < joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], high)
        else:
            joined.append([low, high])
    return joined


def in_workspace(deferred):
    """Has a function with deferred errors behave as one without. Its workspace is as small as it may be."""

    def run(*args, **kwargs):
        workspace = to_gpu(aligned_zeros(deferred.workspace_bytes(*args, **kwargs)))
        returned = deferred(*args, workspace=workspace, **kwargs)
        results = returned if isinstance(returned, tuple | list) else [returned]
        fresh = [id(r) for r in results if isinstance(r, lazix.DeviceArray) and r not in (*args, *kwargs.values())]
        fresh = list(dict.fromkeys(fresh))
        lengths = dict(zip(fresh, lazix.collect(workspace, len(fresh)), strict=True))
        cut = [shortened(result, lengths[id(result)]) if id(result) in lengths else result for result in results]
        return type(returned)(cut) if results is returned else cut[0]

    return run


def on_gpu(compiled):
    """Has a compiled function take and give NumPy arrays, which keep their strides and overlaps on the GPU."""

    def run(*args, **kwargs):
        arrays = [value for value in (*args, *kwargs.values()) if isinstance(value, np.ndarray)]
        mirrors = [Mirror(low, high) for low, high in spans(arrays)]
        originals = {}

        def send(value):
            if not isinstance(value, np.ndarray):
                return value
            holders = [m for m in mirrors if m.low <= value.ctypes.data < m.low + m.size]
            sent = mirrored(value, holders[0] if holders else Mirror(value.ctypes.data, value.ctypes.data))
            originals[id(sent)] = value
            return sent

        def fetch(value):
            if isinstance(value, tuple | list):
                return type(value)(map(fetch, value))
            if not isinstance(value, lazix.DeviceArray):
                return originals.get(id(value), value)
            address, *layout = value._layout()
            for mirror in mirrors:
                if mirror.address <= address < mirror.address + mirror.size:
                    return array_at(mirror.low + address - mirror.address, *layout)
            return value.numpy()

        args, kwargs = [send(value) for value in args], {name: send(value) for name, value in kwargs.items()}
        try:
            return fetch(compiled(*args, **kwargs))
        finally:
            for mirror in mirrors:
                mirror.copy(mirror.low, mirror.address)

    return run
