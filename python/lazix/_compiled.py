"""What the functions from `jit` and `load` have in common."""

import functools
import os
import re
import sys
from pathlib import Path
from typing import Any, Self, cast

from . import _core
from ._picture import draw

MOST_PLANS = 128
DEVICES = {"cpu": _core.LX_CPU, "cuda": _core.LX_CUDA}


@functools.cache
def _quick_subclass(kind: Any) -> Any:
    return kind._with_vectorcall()


def _write_whole(path: Path, contents: bytes) -> None:
    """Writes beside the file first, so that a full disk or an interrupt leaves no half of it."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
    try:
        draft.write_bytes(contents)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Compiled(_core.Dispatcher):
    """A function that is compiled for the types and ranks of its arguments, as it meets them."""

    __name__: str
    _dropped_versions = 0

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        kind: Any = cls
        return cast(Self, super().__new__(_quick_subclass(kind)))

    def _plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        """Builds the graph for a call."""
        raise NotImplementedError

    def _plan_for_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        return self._plan(args, kwargs)

    def _call_slowly(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        dynamo = sys.modules.get("torch._dynamo")  # under torch.compile, it would try to compile the tracer
        return (dynamo.disable(Compiled._plan_and_call) if dynamo else Compiled._plan_and_call)(self, args, kwargs)

    def _plan_and_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._add_plan(args, kwargs)(*args, **kwargs)

    def _add_plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        plan = self._plan_for_call(args, kwargs)
        self._plans.insert(0, plan)
        while len(self._plans) > MOST_PLANS:
            self._dropped_versions += self._plans.pop().versions
        return plan

    @property
    def versions(self) -> int:
        """How many versions of machine code have been compiled."""
        return self._dropped_versions + sum(plan.versions for plan in self._plans)

    def dump(self, /, *args: Any, stage: str = "optimized", after_each: bool = False, **kwargs: Any) -> str:
        """A stage of compiling this call: graph, optimized, loops, llvm, asm, ptx or dot. Runs nothing."""
        return self._plan(args, kwargs).dump(stage, after_each, args, kwargs)

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """The kernels, temporaries and checks of this call, and why anything was not fused. Runs nothing."""
        return self.dump(*args, stage="explain", **kwargs)

    def _standalone_plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        """As _plan, for a caller that is not Python: the parameters and results are all that there is."""
        return self._plan(args, kwargs)

    def compile(
        self,
        /,
        *args: Any,
        to: str | os.PathLike[str],
        stem: str | None = None,
        target: str = "cpu",
        architecture: str | None = None,
        cpu: str | None = None,
        **kwargs: Any,
    ) -> Path:
        """Writes libSTEM.a, libSTEM.so and STEM.h for the types and ranks of this call. Returns the path of the .so."""
        if target not in DEVICES:
            raise ValueError(f"the target is 'cpu' or 'cuda', not {target!r}")
        stem = stem or re.sub(r"\W", "", self.__name__)
        plan = self._standalone_plan(args, kwargs)
        plan.write_library(os.fsencode(to), stem, self.__doc__, architecture, cpu, DEVICES[target])
        return Path(to, f"lib{stem}.so")

    def export(self, /, *args: Any, to: str | os.PathLike[str] | None = None, **kwargs: Any) -> bytes:
        """An ONNX model with symbolic sizes, for the types and ranks of this call. With `to`, it is saved there."""
        model = self._standalone_plan(args, kwargs).export()
        if to is not None:
            _write_whole(Path(to), model)
        return model

    def _latest_plan(self) -> _core.Plan | None:
        return self._plans[0] if self._plans else None

    def _repr_svg_(self) -> str | None:
        plan = self._latest_plan()
        return draw(plan.dump("optimized", False)) if plan else None

    def __repr__(self) -> str:
        return f"<lazix function {self.__name__}>"
