"""Replaces all that a function can reach by what a trace needs in its place, and records each step in the pattern.

Nothing real is patched: functions are cloned, with globals and cells of their own."""

import builtins
import dataclasses
import enum
import functools
import inspect
import operator
import re
import sys
from collections.abc import Callable, Iterable
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from . import _core
from ._foreign import as_parameter
from ._pattern import Pattern
from ._place import Place
from ._ragged import Ragged
from ._trace import IMMUTABLE, OUTSIDE, Substitute, Trace, Traced, describe, original
from ._vocabulary import is_scalar_type, name_of

NUMBERS = (int, float, complex, np.generic)
# In a longer tuple or list, numbers are constants: each run-time value would be a parameter.
LONGEST_RUN_TIME_SEQUENCE = 64
# These keep no state, and work on stand-ins through Python's operators.
PURE_MODULES = frozenset(
    "builtins cmath collections collections.abc contextlib copy functools itertools math numbers operator typing "
    "_collections _functools _operator".split()
)
IMPURE_BUILTINS = frozenset("breakpoint eval exec globals help id input open print super".split())
IMPURE_NUMPY = re.compile(r"random|testing|\.(load|save|from(file|regex|buffer)|genfrom|memmap|open|[gs]et(err|_|buf))")
ABSENT = object()


def _package_of(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    owner = getattr(value, "__self__", None)
    if isinstance(owner, np.ufunc | type | ModuleType):
        return _package_of(owner)
    return str(getattr(value, "__module__", None) or "")


def _is_pure_numpy(value: Any) -> bool:
    package = _package_of(value)
    name = f"{package}.{getattr(value, '__name__', '')}"
    return package.partition(".")[0] in ("numpy", "ml_dtypes") and not IMPURE_NUMPY.search(name)


def _is_pure_python(value: Any) -> bool:
    """A module, class or function of the standard library that a trace can use as it is."""
    if isinstance(value, type) and issubclass(value, BaseException | enum.Enum):
        return True
    is_code = isinstance(value, ModuleType | type) or inspect.isroutine(value) or _package_of(type(value)) == "typing"
    return is_code and _package_of(value) in PURE_MODULES and getattr(value, "__name__", "") not in IMPURE_BUILTINS


def _is_record(kind: type) -> bool:
    return (issubclass(kind, tuple) and hasattr(kind, "_fields")) or dataclasses.is_dataclass(kind)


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
        if self._original is np.s_ or self._original is np.index_exp or inspect.isclass(self._original):
            return operator.getitem(self._original, index)  # type: ignore[arg-type]
        return self._capture.trace.fold(self._original.__getitem__, (index,), {})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function, trace = self._original, self._capture.trace
        if function is type:
            return self._capture.adopt(args[0].__class__, Pattern(), "type") if len(args) == 1 else type(*args)
        if _package_of(function) == "builtins":
            if function in (min, max) and len(args) == 1:
                items = tuple(args[0])
                args = items if len(items) > 1 and not kwargs else (items,)
            if kwargs or not any(type(value) is Traced for value in args):
                return function(*args, **kwargs)
        if name := name_of(function):
            return trace.apply(name, args, kwargs)
        if is_scalar_type(function) and len(args) == 1:
            return trace.apply("np.asarray", (args[0], function), {})[()]
        return trace.fold(function, args, kwargs)


class Proxy(Alias):
    """Any other object. Each attribute that the trace reads is checked again on every call."""

    _capture: "Capture"
    _pattern: Pattern
    _name: str

    def __init__(self, capture: "Capture", value: Any, pattern: Pattern, name: str) -> None:
        vars(self).update(_capture=capture, _original=value, _pattern=pattern, _name=name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._original)

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = self._read(name)
        return vars(self)[name]

    def _read(self, name: str) -> Any:
        kind, label = type(self._original), f"{self._name}.{name}"
        member = inspect.getattr_static(self._original, name, None)
        if isinstance(member, property) and not isinstance(self._original, type):
            getter = self._capture.root(kind).child(_core.FETCH_ATTRIBUTE, name).child(_core.FETCH_ATTRIBUTE, "fget")
            return self._capture.adopt(member.fget, getter, label)(self)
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
        if isinstance(value, type) and _is_record(value) and not hasattr(value, "__post_init__"):
            return value(*args, **kwargs)
        return self._special("__call__", *args, **kwargs)

    def __getitem__(self, index: Any) -> Any:
        return self._special("__getitem__", index)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._special("__setitem__", index, value)

    def __iter__(self) -> Any:
        return self._special("__iter__")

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


class Globals(dict[str, Any]):
    """A clone's globals, which Python fills in as it looks them up."""

    def __init__(self, capture: "Capture", real: dict[str, Any]) -> None:
        imports = vars(builtins) | {"__import__": capture.import_module}
        super().__init__(__builtins__=imports, __name__=real.get("__name__"), __package__=real.get("__package__"))
        self.capture, self.real = capture, real
        self.read = dict(self)

    def __missing__(self, name: str) -> Any:
        pattern = self.capture.root(self.real).child(_core.FETCH_ENTRY, name).expect(_core.TEST_ABSENT)
        if name in self.real:
            value = self.capture.adopt(self.real[name], pattern, name)
        else:
            value = self.capture.adopt(vars(builtins)[name], Pattern(), name)
        self[name] = self.read[name] = value
        return value

    def changes(self) -> list[str]:
        names = self.keys() | self.read.keys()
        return [name for name in names if self.get(name, ABSENT) is not self.read.get(name, ABSENT)]


class Capture:
    """The substitutes of one trace.

    `numbers` lasts from trace to trace. A captured number is a constant until it is seen to change."""

    def __init__(self, trace: Trace, numbers: dict[tuple[Any, ...], Any]) -> None:
        self.trace = trace
        self._numbers = numbers
        self._roots: dict[int, Pattern] = {}
        self._globals: dict[int, Globals] = {}
        self._shared: dict[int, tuple[Any, Any]] = {}  # by id, an object and its one substitute
        self._watched: list[tuple[str, Callable[[], Iterable[Any]], list[Any]]] = []

    def root(self, value: Any) -> Pattern:
        if id(value) not in self._roots:
            self._roots[id(value)] = self.trace.pattern.child(_core.FETCH_KEY, value)
        return self._roots[id(value)]

    def import_module(self, name: str, *args: Any) -> Any:
        module = __import__(name, *args)
        return self.adopt(module, self.root(sys.modules).child(_core.FETCH_ENTRY, module.__name__), name)

    def argument(self, value: Any, pattern: Pattern, name: str) -> Any:
        """As adopt, but numbers are run-time values, and objects that could hide state are refused."""
        if isinstance(value, NUMBERS) and type(value) is not bool and _core.signature(value) is not None:
            return self.trace.parameter(value, pattern, name)
        if (container := self._container(value, pattern, name, self.argument)) is not None:
            return container
        adopted = self.adopt(value, pattern, name)
        is_frozen = getattr(getattr(type(value), "__dataclass_params__", None), "frozen", False)
        if type(adopted) is Proxy and not (is_frozen or isinstance(value, type | ModuleType)):
            advice = "Pass the arrays and numbers in it, or a tuple, dict or frozen dataclass of them"
            self.trace.refuse(f"argument {name} is a {type(value).__name__}, which could hide state", advice)
        return adopted

    def adopt(self, value: Any, pattern: Pattern, name: str, fixed: bool = False) -> Any:
        """What the trace sees in place of a captured object. Fills in the pattern that fetched it."""
        if type(value) is Traced:
            self.trace.lower(value)  # which refuses it: it has leaked from another trace
        if isinstance(value, IMMUTABLE) or (type(value) is frozenset and all(isinstance(i, IMMUTABLE) for i in value)):
            if not fixed and self._varies(value, pattern):
                return self.trace.parameter(value, pattern, name)
            pattern.expect(_core.TEST_EQUALITY, value)
            return value
        if (container := self._container(value, pattern, name, self.adopt)) is not None:
            return container
        if type(value) is Ragged:
            return self._ragged(value, pattern, name)
        if parameter := as_parameter(value, pattern, name):
            return self.trace.parameter(*parameter, name)
        return self._adopt_code(value, pattern, name)

    def _ragged(self, value: Ragged, pattern: Pattern, name: str) -> Any:
        word, parts, pattern = self.trace.ragged_parts(value, pattern.expect(_core.TEST_TYPE, Ragged))
        pattern.expect(_core.TEST_LENGTH, tuple)
        named = zip(parts, ("", "_offsets", "_shapes", "_steps"), strict=False)
        items = tuple(self.argument(part, pattern.child(_core.FETCH_ITEM), name + end) for part, end in named)
        return self.trace.apply(word, items, {})

    def _varies(self, value: Any, pattern: Pattern) -> bool:
        if type(value) is bool or _core.signature(value) is None:
            return False
        first = self._numbers.setdefault(pattern.path, value)
        if first is not value and (type(first) is not type(value) or first != value):
            self._numbers[pattern.path] = ABSENT
        return self._numbers[pattern.path] is ABSENT

    def _container(self, value: Any, pattern: Pattern, name: str, adopt: Callable[..., Any]) -> Any:
        kind = type(value)
        if kind is slice:
            pattern.expect(_core.TEST_TYPE, slice)
            parts = [(part, pattern.child(_core.FETCH_ATTRIBUTE, part)) for part in ("start", "stop", "step")]
            return slice(*(adopt(getattr(value, part), child, f"{name}.{part}") for part, child in parts))
        if issubclass(kind, dict) and kind.__module__ in PURE_MODULES:
            if kind is not dict:
                pattern = pattern.expect(_core.TEST_TYPE, kind).child(_core.FETCH_CALL, dict)
            pattern.expect(_core.TEST_KEYS, tuple(value))
            entries = {k: adopt(v, pattern.child(_core.FETCH_ENTRY, k), f"{name}[{k}]") for k, v in value.items()}
            self._watch(name, lambda: (*entries, *entries.values()))
            return entries
        if not (kind in (tuple, list) or (issubclass(kind, tuple) and _is_record(kind))):
            return None
        pattern.expect(_core.TEST_LENGTH, kind)
        if len(value) > LONGEST_RUN_TIME_SEQUENCE:
            adopt = functools.partial(self.adopt, fixed=True)
        items = [adopt(item, pattern.child(_core.FETCH_ITEM), f"{name}[{n}]") for n, item in enumerate(value)]
        self._watch(name, lambda: items)
        return items if kind is list else tuple.__new__(kind, items)

    def _adopt_code(self, value: Any, pattern: Pattern, name: str) -> Any:
        pattern.expect(_core.TEST_IDENTITY, value)
        if value is type or name_of(value) or (_is_pure_numpy(value) and not _is_pure_python(value)):
            return self._share(value, lambda: Word(self, value))
        if _is_pure_python(value):
            return value
        if type(value) is FunctionType:
            # A closure or lambda that is made anew for each call is served by the trace of the first.
            pattern.expect(_core.TEST_TYPE, FunctionType)
            pattern.child(_core.FETCH_ATTRIBUTE, "__code__").expect(_core.TEST_IDENTITY, value.__code__)
            pattern.child(_core.FETCH_ATTRIBUTE, "__globals__").expect(_core.TEST_IDENTITY, value.__globals__)
            return self._clone_once(value, pattern)
        if hasattr(type(value), "cache_info") or (
            isinstance(value, _core.Dispatcher) and hasattr(value, "__wrapped__")
        ):
            return self.adopt(value.__wrapped__, pattern.child(_core.FETCH_ATTRIBUTE, "__wrapped__"), name)
        if isinstance(value, type | ModuleType):
            return self._share(value, lambda: Proxy(self, value, pattern, name))
        proxy = Proxy(self, value, pattern.expect(_core.TEST_TYPE, type(value)), name)
        if type(value) is MethodType:
            return MethodType(proxy._read("__func__"), proxy._read("__self__"))
        if isinstance(value, functools.partial):
            return functools.partial(proxy._read("func"), *proxy._read("args"), **proxy._read("keywords"))
        return proxy

    def _share(self, value: Any, make: Callable[[], Any]) -> Any:
        if id(value) not in self._shared:
            self._shared[id(value)] = value, make()
        return self._shared[id(value)][1]

    def _clone_once(self, function: FunctionType, pattern: Pattern) -> Any:
        if id(function) in self._shared:
            pattern.expect(_core.TEST_IDENTITY, function)
            first, clone = self._shared[id(function)]
            first.expect(_core.TEST_IDENTITY, function)
            return clone
        return self.clone(function, pattern)

    def clone(self, function: FunctionType, pattern: Pattern) -> FunctionType:
        real = function.__globals__
        if id(real) not in self._globals:
            self._globals[id(real)] = Globals(self, real)
        cells = tuple(CellType() for _ in function.__closure__ or ())
        clone = FunctionType(function.__code__, self._globals[id(real)], function.__name__, None, cells)
        clone.__qualname__ = function.__qualname__
        self._shared[id(function)] = pattern, clone
        if cells:
            self._fill_cells(function, cells, pattern)
        for name in ("__defaults__", "__kwdefaults__"):
            if defaults := getattr(function, name):
                setattr(clone, name, self.adopt(defaults, pattern.child(_core.FETCH_ATTRIBUTE, name), "default"))
        return clone

    def _fill_cells(self, function: FunctionType, cells: tuple[CellType, ...], pattern: Pattern) -> None:
        closure = pattern.child(_core.FETCH_ATTRIBUTE, "__closure__")
        for name, real, cell in zip(function.__code__.co_freevars, function.__closure__ or (), cells, strict=True):
            contents = closure.child(_core.FETCH_ITEM).child(_core.FETCH_ATTRIBUTE, "cell_contents")
            contents.expect(_core.TEST_ABSENT)
            for value in _contents(real):
                cell.cell_contents = self.adopt(value, contents, name)
            self._watch(name, functools.partial(_contents, cell))

    def _watch(self, name: str, contents: Callable[[], Iterable[Any]]) -> None:
        self._watched.append((name, contents, list(contents())))

    def check_unchanged(self, place: Place) -> None:
        """Refuses a function that changed Python's state, which a compiled call would not do again."""
        changed = [name for scope in self._globals.values() for name in scope.changes()]
        changed += [name for name, now, then in self._watched if list(map(id, now())) != list(map(id, then))]
        if changed:
            advice = "Return the new value, or write into an array with [...] ="
            self.trace.refuse(f"a compiled function cannot change the Python variable {changed[0]}", advice, place)


def _contents(cell: CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:
        return []
