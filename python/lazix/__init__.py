"""A lazy graph compiler for array indexing: `jit` turns a NumPy function into fused, threaded machine code."""

from ._core import UnsupportedError, kernel_launches, set_option
from ._core import version as __version__
from ._deferred import Deferred, collect
from ._device import DeviceArray
from ._jit import Jitted, jit, put
from ._lazy import LazyArray, asarray
from ._load import Loaded, load
from ._ragged import Ragged, from_padded, ragged

__all__ = [
    "Deferred",
    "DeviceArray",
    "Jitted",
    "LazyArray",
    "Loaded",
    "Ragged",
    "UnsupportedError",
    "__version__",
    "asarray",
    "collect",
    "from_padded",
    "jit",
    "kernel_launches",
    "load",
    "put",
    "ragged",
    "set_option",
]
