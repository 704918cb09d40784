"""Arrays that are not plain ndarrays. Each kind has a converter, which runs on every call that passes one."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _device
from ._builder import refusal
from ._lazy import LazyArray
from ._pattern import Pattern

DLPACK_CPU = 1


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def _read_only(copy: Any) -> Any:
    """A write to a copy would be lost, so it must be an error."""
    if isinstance(copy, np.ndarray):
        copy.flags.writeable = False
    return copy


def _to_native_order(array: np.ndarray[Any, Any]) -> Any:
    return None if array.dtype.isnative else _read_only(array.astype(array.dtype.newbyteorder("=")))


def _read_lazy(array: LazyArray) -> Any:
    return _read_only(array.numpy())


def _from_dlpack(array: Any) -> Any:
    device = array.__dlpack_device__()[0]
    if device in (_device.DLPACK_CUDA, _device.DLPACK_MANAGED):
        return _device.from_dlpack(array)
    return np.from_dlpack(array) if device == DLPACK_CPU else None


def _converter_for(value: object, name: str) -> Callable[[Any], Any] | None:
    kind = type(value)
    if kind is np.ndarray:
        return _to_native_order
    if kind is np.memmap:
        return np.asarray
    if kind is LazyArray:
        return _read_lazy
    if is_tensor(value):
        raise refusal(f"{name} is a torch tensor, which NumPy's rules do not fit", "Pass its .numpy() to get them")
    if issubclass(kind, np.ndarray):
        raise refusal(f"{name} is a {kind.__name__}, which has rules of its own", "Pass np.asarray() of it")
    if hasattr(kind, "__dlpack__"):
        return _from_dlpack
    return _device.from_interface if hasattr(kind, "__cuda_array_interface__") else None


def as_parameter(value: Any, pattern: Pattern, name: str) -> tuple[Any, Pattern] | None:
    """An array or number as the extension takes it, and the pattern that fetches it so. None for anything else."""
    if _core.signature(value) is not None:
        return value, pattern
    converter = _converter_for(value, name)
    if converter is None:
        return None
    converted = converter(value)
    if converted is None:
        what = (
            f"a rank-{value.ndim} array of {value.dtype}"
            if isinstance(value, np.ndarray)
            else "not in CPU or CUDA memory"
        )
        raise refusal(f"{name} is {what}", "Pass a NumPy array of bools or numbers, of rank 32 at most")
    pattern = pattern.expect(_core.TEST_TYPE, type(value)).child(_core.FETCH_CALL, converter)
    pattern.is_copy = converter in (_to_native_order, _read_lazy)
    return as_parameter(converted, pattern, name)
