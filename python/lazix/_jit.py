"""`lazix.jit`."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import FunctionType
from typing import TYPE_CHECKING, Any, Generic, Literal, ParamSpec, TypeVar, overload

from . import _core
from ._builder import leaves, refusal
from ._capture import Capture
from ._compiled import Compiled
from ._deferred import Deferred
from ._foreign import is_tensor
from ._lazy import LazyArray
from ._pattern import call_patterns
from ._place import Place, current_place
from ._trace import StandaloneTrace, Trace

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def _argument_names(function: Any, count: int) -> list[str]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # a function written in C need not have a signature
        parameters = []
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return names[:count] + [f"argument_{n}" for n in range(len(names), count)]


def _has_tensors(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return any(map(is_tensor, args)) or any(map(is_tensor, leaves((args, kwargs))))


class Jitted(Compiled, Generic[Parameters, Result]):
    """What `jit` returns."""

    __wrapped__: Any
    __qualname__: str
    _trace_type = Trace

    def __init__(self, function: Callable[Parameters, Result]) -> None:
        if not callable(function):
            raise TypeError(f"lazix.jit takes a function, not {type(function).__name__}")
        self.__name__ = self.__qualname__ = type(function).__name__
        functools.update_wrapper(self, function, updated=())
        self._is_method = self._compares_identity = False
        self._numbers: dict[tuple[Any, ...], Any] = {}

    if TYPE_CHECKING:

        def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result: ...

    @functools.cached_property
    def _on_tensors(self) -> Any:
        """Tensors go through torch.compile, so that the function keeps PyTorch's meaning."""
        from .torch import TensorCalls

        return TensorCalls(self.__wrapped__)

    def _call_slowly(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self._on_tensors(*args, **kwargs) if _has_tensors(args, kwargs) else super()._call_slowly(args, kwargs)

    def dump(self, /, *args: Any, stage: str = "optimized", after_each: bool = False, **kwargs: Any) -> str:
        """A stage of compiling this call. Runs nothing, except that with tensors it runs once on copies of them."""
        if _has_tensors(args, kwargs):
            return str(self._on_tensors.dump(stage, after_each, args, kwargs))
        return super().dump(*args, stage=stage, after_each=after_each, **kwargs)

    def _run_on_stand_ins(self, trace: Trace, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        function = self.__wrapped__
        code = getattr(function, "__code__", None)
        place = Place(code.co_filename, code.co_firstlineno) if code else current_place()
        capture = Capture(trace, self._numbers)
        patterns = call_patterns(trace.pattern, args, kwargs)
        trace.given = {pattern.path[:2] for pattern in patterns[self._is_method :]}
        names = _argument_names(function, len(args)) + list(kwargs)
        values = [
            (capture.adopt if self._is_method and n == 0 else capture.argument)(value, patterns[n], names[n])
            for n, value in enumerate((*args, *kwargs.values()))
        ]
        root = capture.root(function)
        is_plain = type(function) is FunctionType and not hasattr(function, "_lazix_word")
        if is_plain:  # reloading a module in a notebook replaces the code of its functions
            trace.pattern.child(_core.FETCH_KEY, function).expect(_core.TEST_CODE, function.__code__)
        clone = capture.clone(function, root) if is_plain else capture.adopt(function, root, self.__name__)
        returned = clone(*values[: len(args)], **dict(zip(kwargs, values[len(args) :], strict=True)))
        capture.check_unchanged(place)
        return trace.template(returned, place)

    def _plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        return self._trace(self._trace_type(self.__name__), args, kwargs)

    def _plan_for_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        trace = self._trace_type(self.__name__)
        trace.is_for_call, trace.merges_twins = True, self._compares_identity
        plan = self._trace(trace, args, kwargs)
        if trace.compares_identity and not trace.merges_twins:
            self._compares_identity = True
            return self._plan_for_call(args, kwargs)
        return plan

    def _standalone_plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        return self._trace(StandaloneTrace(self.__name__), args, kwargs)

    def _trace(self, trace: Trace, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        try:
            template = self._run_on_stand_ins(trace, args, kwargs)
            if trace.refusal:
                raise trace.refusal
            return trace.plan(template)
        except Exception as error:
            if trace.refusal and trace.refusal is not error:
                raise trace.refusal from None
            if trace.is_for_call and not isinstance(error, _core.UnsupportedError):
                # What came before the error still happens, and may hold an earlier fault.
                trace.plan((_core.PART_CONSTANT, None, ()))(*args, **kwargs)
            raise
        finally:
            trace.close()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        self._is_method = True
        return self if instance is None else BoundMethod(self, instance)

    def __reduce__(self) -> Any:
        """Machine code is not pickled: each process compiles for its own processor."""
        named: Any = sys.modules.get(self.__module__)
        for part in self.__qualname__.split("."):
            named = getattr(named, part, None)
        if named is not self:
            return jit, (self.__wrapped__,)
        if self.__module__ != "__main__":
            return self.__qualname__
        # cloudpickle sends a script's functions by value, and pickle must still be able to find this one by name.
        self.__wrapped__.__qualname__ = f"{self.__qualname__}.__wrapped__"
        return jit, (self.__wrapped__,)


class PlacelessTrace(Trace):
    def locate(self, place: Place) -> None:
        """Its graph serves calls from anywhere, so messages name no line."""


class JittedWord(Jitted[..., Any]):
    """One row of the vocabulary, compiled."""

    _trace_type = PlacelessTrace

    def __init__(self, name: str) -> None:
        def word(*arguments: Any, **keywords: Any) -> None:
            """A trace goes by the name that this is given."""

        vars(word)["_lazix_word"] = name
        super().__init__(word)
        self.__name__ = name.rpartition(".")[2]


class BoundMethod(functools.partial[Any]):
    """A compiled method of one object."""

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.func, name)
        return functools.partial(member, *self.args) if inspect.ismethod(member) and name[0] != "_" else member


@overload
def jit(function: Callable[Parameters, Result], *, errors: Literal["raise"] = ...) -> Jitted[Parameters, Result]: ...
@overload
def jit(function: Callable[..., Any], *, errors: Literal["deferred"]) -> Deferred: ...
def jit(function: Callable[..., Any], *, errors: str = "raise") -> Any:
    """Compiles a NumPy function. A call does what the function does, or raises UnsupportedError.

    With `errors="deferred"`, calls on a GPU never wait: see `Deferred`."""
    if errors not in ("raise", "deferred"):
        raise ValueError(f"errors is 'raise' or 'deferred', not {errors!r}")
    return Jitted(function) if errors == "raise" else Deferred(Jitted(function))


def put(x: Any, index: Any, value: Any, unique: bool = False, drop: bool = False) -> None:
    """`x[index] = value`. `unique` promises that no index repeats; `drop` skips indices that are out of range."""
    if isinstance(x, LazyArray):
        x._apply("lazix.put", x, index, value, unique=unique, drop=drop)
    elif _has_tensors((x, index, value), {}):
        raise refusal("lazix.put does not take torch tensors", "Write x[index] = value in a compiled function")
    else:
        _compiled_put(x, index, value, unique=unique, drop=drop)


vars(put)["_lazix_word"] = "lazix.put"
_compiled_put = jit(put)
