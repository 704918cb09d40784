"""What a trace sees in place of NumPy's names, and of objects that are not arrays, containers or functions."""

import inspect
import operator
import sys
from collections.abc import Mapping, Sequence
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._classes import can_clone
from ._pattern import Pattern
from ._purity import package_of
from ._traced import OUTSIDE, Range, Substitute, Traced, original, real_class
from ._vocabulary import describe, is_scalar_type, name_of

if TYPE_CHECKING:
    from ._capture import Capture

ABSENT = object()


class Alias(Substitute):
    """Compares and serves isinstance() as the original does."""

    def __eq__(self, other: object) -> Any:
        return self._original == original(other)

    def __hash__(self) -> int:
        return hash(self._original)

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self._original)

    def __subclasscheck__(self, kind: type) -> bool:
        return issubclass(original(kind), self._original)

    def __or__(self, other: Any) -> Any:
        return self._original | original(other)

    def __ror__(self, other: Any) -> Any:
        return original(other) | self._original

    def __repr__(self) -> str:
        return repr(self._original)


class Word(Alias):
    """Something of NumPy's, or a built-in function that the vocabulary has. These never change, so need no pattern."""

    def __init__(self, capture: "Capture", value: Any) -> None:
        self._capture, self._original = capture, value

    def __getattr__(self, name: str) -> Any:
        value = self._original
        if name == "dtype" and (is_scalar_type(value) or value in (bool, int, float)):
            return np.dtype(value)  # which lets NumPy compare a dtype with this
        return self._capture.adopt(getattr(value, name), Pattern(), name, fixed=True)

    def __getitem__(self, index: Any) -> Any:
        if issubclass(type(self._original), type(np.s_) | type):
            return self._original[index]
        for name in ("r_", "c_", "mgrid", "ogrid"):
            if self._original is getattr(np, name):
                return self._capture.trace.apply(f"np.{name}.__getitem__", (index,), {})
        raise TypeError(f"{type(self._original).__name__!r} object is not subscriptable")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function, trace = self._original, self._capture.trace
        if package_of(function) in ("builtins", "math"):
            return self._call_pythons(args, kwargs)
        if function is np.errstate and not {"raise", "call"}.isdisjoint(kwargs.values()):
            trace.refuse("compiled code does not trap floating-point errors", "Test the result with np.isfinite")
        if hasattr(function, "_fields"):
            return function(*args, **kwargs)
        if function is np.argsort and args and type(args[0]) in (tuple, list) and all(map(trace.is_known, args[0])):
            return trace.fold(function, args, kwargs)  # which is how an order of axes is inverted
        if (name := name_of(function)) and function not in (np.finfo, np.iinfo):
            return trace.apply(name, args, kwargs)
        if is_scalar_type(function) and len(args) == 1:
            return trace.apply("np.asarray", (args[0], function), {})[()]
        return trace.fold(function, args, kwargs)

    def _call_pythons(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Python's own function would need each number's value, and so a compilation for each."""
        function, trace = self._original, self._capture.trace
        if function is type:
            return self._capture.adopt_class(real_class(args[0].__class__)) if len(args) == 1 else type(*args)
        if function in (min, max) and len(args) == 1 and (kwargs or not isinstance(args[0], np.ndarray)):
            items = tuple(args[0])
            args = items if len(items) > 1 and not kwargs else (items,)
        goes_through_items = function in (sum, any, all) and not (args and isinstance(args[0], np.ndarray))
        if kwargs or goes_through_items or not any(type(value) is Traced for value in args):
            return function(*args, **kwargs)
        return Range(trace, args) if function is range else trace.apply(str(name_of(function)), args, kwargs)


class DType(Word):
    """So that its `.type` is the very object that the trace sees as np.float32."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._original)

    def __str__(self) -> str:
        return str(self._original)


class Proxy(Alias):
    """Any other object. Each attribute that the trace reads is checked again on every call."""

    _capture: "Capture"
    _pattern: Pattern
    _name: str

    def __init__(self, capture: "Capture", value: Any, pattern: Pattern, name: str) -> None:
        vars(self).update(_capture=capture, _original=value, _pattern=pattern, _name=name)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._capture.class_seen_by(sys._getframe(1), type(self._original))

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = self._read(name)
        return vars(self)[name]

    def _read(self, name: str) -> Any:
        kind, label = type(self._original), f"{self._name}.{name}"
        member = inspect.getattr_static(self._original, name, None)
        if isinstance(member, property) and not isinstance(self._original, type):
            return self._capture.classes.member(kind.__mro__, name).__get__(self)
        pattern = self._pattern.child(_core.FETCH_ATTRIBUTE, name).expect(_core.TEST_ABSENT)
        value = getattr(self._original, name)
        if type(value) is MethodType and value.__self__ is self._original:
            pattern.child(_core.FETCH_ATTRIBUTE, "__self__").expect(_core.TEST_TYPE, kind)
            function = pattern.expect(_core.TEST_TYPE, MethodType).child(_core.FETCH_ATTRIBUTE, "__func__")
            return MethodType(self._capture.adopt(value.__func__, function, label), self)
        return self._capture.adopt(value, pattern, label)

    def __setattr__(self, name: str, value: Any) -> None:
        if vars(self).get(name, ABSENT) is not value:  # `self.x += 1` on an array stores what it read
            advice = "Return the new value, or write into an array with [...] ="
            self._capture.trace.refuse(f"a compiled function cannot set {self._name}.{name}", advice)

    def _special(self, name: str, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(getattr(type(self._original), name, None), FunctionType | _core.Dispatcher):
            what = describe(self._original) if name == "__call__" else f"{name} of {self._name}"
            self._capture.trace.refuse(f"lazix cannot compile {what}", OUTSIDE)
        return self.__getattr__(name)(*args, **kwargs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        value = self._original
        if isinstance(value, type) and can_clone(value):
            return self._capture.classes.clone(value)(*args, **kwargs)
        return self._special("__call__", *args, **kwargs)

    def __getitem__(self, index: Any) -> Any:
        value = self._original
        if isinstance(value, Mapping | Sequence) and type(type(value).__getitem__) is not FunctionType:
            fetch = operator.itemgetter(original(self._capture.trace.concrete(index)))
            return self._capture.adopt(fetch(value), self._pattern.child(_core.FETCH_CALL, fetch), self._name)
        return self._special("__getitem__", index)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._special("__setitem__", index, value)

    def __iter__(self) -> Any:
        return self._special("__iter__")

    def __contains__(self, item: Any) -> Any:
        return self._special("__contains__", item)

    def __next__(self) -> Any:
        return self._special("__next__")

    def __len__(self) -> int:
        return operator.index(self._special("__len__"))

    def __bool__(self) -> bool:
        if hasattr(type(self._original), "__bool__"):
            return bool(self._special("__bool__"))
        return not hasattr(type(self._original), "__len__") or len(self) > 0

    def __eq__(self, other: object) -> Any:
        if inspect.getattr_static(type(self._original), "__eq__") is not vars(object)["__eq__"]:
            return self._special("__eq__", other)
        self._pattern.expect(_core.TEST_IDENTITY, self._original)
        return super().__eq__(other)

    def __hash__(self) -> int:
        self._pattern.expect(_core.TEST_IDENTITY, self._original)
        return super().__hash__()
