"""Arrays on a GPU: taking them from other libraries, and giving results back as the same kind."""

import sys
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _core

DLPACK_CUDA, DLPACK_MANAGED = 2, 13
LEGACY_STREAM, NO_STREAM = 1, -1


class DeviceArray(_core.DeviceBuffer):
    """Memory on a GPU. A result is one of these only if its arguments' library has no `from_dlpack`."""

    __slots__ = ("_stream_owner",)
    _stream_owner: object  # results are freed on their stream, so it must outlive them

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._layout()[1]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._layout()[2])

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        address, dtype, shape, strides, read_only = self._layout()
        layout = {"shape": tuple(shape), "strides": tuple(strides), "typestr": dtype.str}
        return layout | {"data": (address, bool(read_only)), "stream": self._stream or LEGACY_STREAM, "version": 3}

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._gpu

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a lazix.DeviceArray can only be shared where it is; .numpy() copies it to the host")
        if stream != NO_STREAM:
            self._share_with(stream or LEGACY_STREAM)
        return self._to_capsule(max_version is not None and max_version[0] >= 1)

    def __repr__(self) -> str:
        return f"<lazix.DeviceArray {self.dtype}{list(self.shape)} on GPU {self._gpu}>"

    def _finish(self, result: "DeviceArray") -> Any:
        """A result of a call with this argument, as the user should get it."""
        result._stream_owner = self._stream_owner
        source = self._source
        library = source.__array_namespace__() if hasattr(source, "__array_namespace__") else _library_of(source)
        return (
            library.from_dlpack(result) if hasattr(source, "__dlpack__") and hasattr(library, "from_dlpack") else result
        )


def _library_of(array: object) -> Any:
    return sys.modules.get(type(array).__module__.partition(".")[0])


def from_dlpack(array: Any) -> DeviceArray:
    """CuPy says which stream is the caller's. Another library is asked to have the array ready on the default one."""
    gpu, cupy = array.__dlpack_device__()[1], sys.modules.get("cupy")
    stream = cupy.cuda.get_current_stream(gpu) if cupy and isinstance(array, cupy.ndarray) else None
    handle = (stream.ptr if stream else 0) or LEGACY_STREAM
    try:
        capsule = array.__dlpack__(stream=handle, max_version=(1, 0))
    except TypeError:  # it predates DLPack 1.0
        capsule = array.__dlpack__(stream=handle)
    taken = DeviceArray._from_capsule(capsule, stream is not None)
    taken._source, taken._gpu, taken._waits = array, gpu, stream is None
    taken._stream, taken._stream_owner = handle, stream
    return taken


def from_interface(array: Any) -> DeviceArray:
    """For an array that has only `__cuda_array_interface__`. That does not name the GPU, so the first is assumed."""
    interface = array.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise TypeError("lazix cannot take a masked array")
    address, read_only = interface["data"]
    layout = {"shape": interface["shape"], "strides": interface.get("strides"), "typestr": interface["typestr"]}
    holder = SimpleNamespace(__array_interface__=layout | {"data": (address or 1, read_only), "version": 3})
    taken = DeviceArray._from_layout(np.asarray(holder))
    taken._source, taken._waits = array, not interface.get("stream")
    taken._stream, taken._stream_owner = interface.get("stream") or LEGACY_STREAM, array
    return taken


def as_workspace(array: Any) -> DeviceArray:
    if isinstance(array, DeviceArray):
        return array
    if hasattr(array, "__dlpack__") and array.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_MANAGED):
        return from_dlpack(array)
    if hasattr(array, "__cuda_array_interface__"):
        return from_interface(array)
    raise TypeError("a workspace must be an array on a GPU")
