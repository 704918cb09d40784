"""NumPy's names as the translations use them: each call goes to the vocabulary, in the graph being built."""

import contextlib
import contextvars
import re
from typing import Any

import numpy
import torch
from torch.fx import Node

from .. import _core
from .._place import Place
from .._trace import Trace
from .._traced import Traced

Array = Any  # a stand-in from the tracer

TYPE_NAMES = {
    torch.bool: "bool",
    **{getattr(torch, f"int{bits}"): f"i{bits}" for bits in (8, 16, 32, 64)},
    **{getattr(torch, f"uint{bits}"): f"u{bits}" for bits in (8, 16, 32, 64)},
    **{getattr(torch, f"float{bits}"): f"f{bits}" for bits in (16, 32, 64)},
    **{getattr(torch, f"complex{bits}"): f"c{bits}" for bits in (64, 128)},
}
with contextlib.suppress(ImportError):
    import ml_dtypes  # noqa: F401  (it gives NumPy these names)

    TYPE_NAMES |= {torch.bfloat16: "bf16", torch.float8_e4m3fn: "f8e4m3fn", torch.float8_e5m2: "f8e5m2"}
DTYPES = {dtype: numpy.dtype(str(dtype).removeprefix("torch.")) for dtype in TYPE_NAMES}

_current: contextvars.ContextVar["Builder"] = contextvars.ContextVar("builder")


class Builder(Trace):
    """Within `with`, it is the graph that `np` and `lazix` add to."""

    def __enter__(self) -> None:
        self._token = _current.set(self)
        self._place = Place("<torch>", 0)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)

    def begin(self, node: Node) -> None:
        """What is built next is blamed on the user's line that the node came from."""
        frames = re.findall(r'File "(.*)", line (\d+)', node.stack_trace or "")
        file, line = frames[-1] if frames else ("<torch>", 0)
        self._place = Place(file, int(line), str(node.target))

    def apply(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.lift(self.call(name, args, kwargs, self._place), self._stand_in)

    def tensor(self, name: str, sizes: list[Any], example: torch.Tensor) -> Array:
        annotation = f"{TYPE_NAMES[example.dtype]}[{', '.join(map(str, sizes))}]"
        return self.lift(_core.tensor_parameter(self.graph, name, annotation, example), self._stand_in)

    def number(self, name: str, example: Any) -> Any:
        return self.lift(self.graph.parameter(name, example), self._stand_in)

    def result(self, value: Array) -> None:
        self.graph.add_result(self.lower(value))


class _Word:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> "_Word":
        return _Word(f"{self._name}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _current.get().apply(self._name, args, kwargs)


np, lazix, least, greatest = _Word("np"), _Word("lazix"), _Word("min"), _Word("max")


def is_array(value: Any) -> bool:
    return type(value) is Traced and value._kind != _core.LX_KIND_NUMBER


def is_constant(number: Any) -> bool:
    return type(number) is not Traced


def as_type(value: Any, dtype: Any) -> Array:
    """A cast as PyTorch does it: a number that does not fit wraps."""
    array = np.asarray(value)
    return array if array.dtype == dtype else array.astype(numpy.dtype(dtype))
