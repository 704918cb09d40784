"""lazix as a back end of `torch.compile`. Importing this imports PyTorch; importing lazix does not."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from .. import _core, jit
from ._backend import backend
from ._explain import describe
from ._segment import BoundsError

__all__ = ["BoundsError", "backend", "explain"]

_core.use_torch(torch.Tensor, os.fsencode(Path(torch.__file__).with_name("lib") / "libtorch_cpu.so"))

# Dynamo's own limit is 8, after which it runs the function eagerly.
_JIT_SETTINGS = {"capture_dynamic_output_shape_ops": True, "recompile_limit": 128}


_call_outside_graph = torch.compiler.disable(lambda function, args, kwargs: function(*args, **kwargs))


def _call_within_graph(self: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What Dynamo traces for a call of a function from `jit`. Given tensors, it joins its caller's graph."""
    if any(isinstance(value, torch.Tensor) for value in (*args, *kwargs.values())):
        return self.__wrapped__(*args, **kwargs)
    return _call_outside_graph(self, args, kwargs)


torch.compiler.substitute_in_graph(type(jit(abs)).__call__, skip_signature_check=True)(_call_within_graph)


class TensorCalls:
    """What `lazix.jit(f)` calls when it is given tensors: `torch.compile`, with masks kept in the graph."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._compiled = torch.compile(function, backend=backend)
        self._configure = torch._dynamo.config._make_closure_patcher(**_JIT_SETTINGS)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        restore = self._configure()
        try:
            return self._compiled(*args, **kwargs)
        finally:
            restore()

    def dump(self, stage: str, after_each: bool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        return describe(self, stage, after_each, args, kwargs)


def explain(compiled: Callable[..., Any], /, *args: Any, **kwargs: Any) -> str:
    """Which operators of a compiled function or module lazix fuses, and which stay with PyTorch and why.

    It is called once, on copies of the arguments.
    """
    return describe(compiled, "explain", False, args, kwargs)
