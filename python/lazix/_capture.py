"""Replaces all that a function can reach by what a trace needs in its place, and records each step in the pattern.

Nothing real is patched: functions are cloned, with globals and cells of their own."""

import builtins
import dis
import enum
import functools
import itertools
import math
import sys
from collections.abc import Callable, Iterable
from types import CellType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from . import _core
from ._classes import Classes
from ._foreign import as_parameter
from ._pattern import Pattern
from ._place import Place
from ._purity import PURE_MODULES, is_pure_numpy, is_pure_python, state_read_by
from ._ragged import Ragged
from ._records import fields_of
from ._rewritten import REWRITTEN
from ._substitutes import ABSENT, DType, Proxy, Word
from ._trace import IMMUTABLE, Substitutes, Trace
from ._traced import Traced
from ._vocabulary import name_of

NUMBERS = (int, float, complex, np.generic)
# In a longer tuple or list, numbers are constants: each run-time value would be a parameter.
LONGEST_RUN_TIME_SEQUENCE = 64


class Globals(dict[str, Any]):
    """A clone's globals, which Python fills in as it looks them up."""

    def __init__(self, capture: "Capture", real: dict[str, Any]) -> None:
        imports = vars(builtins) | {"__import__": capture.import_module}
        super().__init__(__builtins__=imports, __name__=real.get("__name__"), __package__=real.get("__package__"))
        self.capture, self.real = capture, real
        self.read = dict(self)

    def __missing__(self, name: str) -> Any:
        is_numpy = str(self["__name__"]).startswith("numpy.")  # whose globals never change
        parent = Pattern() if is_numpy else self.capture.root(self.real)
        pattern = parent.child(_core.FETCH_ENTRY, name).expect(_core.TEST_ABSENT)
        if name in self.real:
            value = self.capture.adopt(self.real[name], pattern, name)
        else:
            value = self.capture.adopt(vars(builtins)[name], Pattern(), name)
        self[name] = self.read[name] = value
        return value

    def changes(self) -> list[str]:
        names = self.keys() | self.read.keys()
        return [name for name in names if self.get(name, ABSENT) is not self.read.get(name, ABSENT)]


class Capture(Substitutes):
    """The substitutes of one trace.

    `numbers` lasts from trace to trace. A captured number is a constant until it is seen to change."""

    def __init__(self, trace: Trace, numbers: dict[tuple[Any, ...], Any]) -> None:
        self.trace = trace
        self.classes = Classes(self)
        trace.substitutes = self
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
        if type(adopted) is Proxy and not isinstance(value, type | ModuleType):
            advice = "Pass the arrays and numbers in it, or a tuple, dict or frozen dataclass of them"
            self.trace.refuse(f"argument {name} is a {type(value).__name__}, which could hide state", advice)
        return adopted

    def adopt(self, value: Any, pattern: Pattern, name: str, fixed: bool = False) -> Any:
        """What the trace sees in place of a captured object. Fills in the pattern that fetched it."""
        if type(value) is Traced:
            self.trace.lower(value)  # which refuses it: it has leaked from another trace
        kind: Any = value if type(value) is enum.EnumMeta else type(value)
        if issubclass(kind, enum.Enum) and (variable := state_read_by(kind)):
            cause = f"a method of the enum {kind.__name__} reads {variable}, which could change unseen"
            self.trace.refuse(cause, "Call it outside the compiled function, and pass the result in")
        if type(value) in (set, frozenset) and all(isinstance(item, (*IMMUTABLE, type)) for item in value):
            pattern.expect(_core.TEST_EQUALITY, value.copy())
            return frozenset(value)
        if isinstance(value, IMMUTABLE):
            if not fixed and pattern.is_checked and self._varies(value, pattern):
                return self.trace.parameter(value, pattern, name)
            pattern.expect(_core.TEST_EQUALITY, value)
            return self.for_numpy(value)
        if (container := self._container(value, pattern, name, self.adopt)) is not None:
            return container
        if type(value) is np.ndarray and not pattern.is_checked:
            return self.trace.constant(value)
        if type(value) is Ragged:
            return self._ragged(value, pattern, name)
        if parameter := as_parameter(value, pattern, name):
            return self.trace.parameter(*parameter, name)
        return self._adopt_code(value, pattern, name)

    def adopt_class(self, kind: type) -> Any:
        """For a class that is reached through one of its objects."""
        is_fixed = is_pure_python(kind) or is_pure_numpy(kind)
        return self.adopt(kind, Pattern() if is_fixed else self.root(kind), kind.__name__)

    def class_seen_by(self, frame: FrameType, kind: type) -> Any:
        """isinstance() needs the real class, but a clone that spells `.__class__` needs its substitute."""
        if type(frame.f_globals) is not Globals:
            return kind
        is_spelt = dis.opname[frame.f_code.co_code[frame.f_lasti]] in ("LOAD_ATTR", "LOAD_METHOD")
        return self.adopt_class(kind) if is_spelt else kind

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
        if getattr(getattr(kind, "__dataclass_params__", None), "frozen", False):
            return self._frozen_record(value, pattern, name, adopt)
        if not (kind in (tuple, list) or (issubclass(kind, tuple) and hasattr(kind, "_fields"))):
            return None
        pattern.expect(_core.TEST_LENGTH, kind)
        if len(value) > LONGEST_RUN_TIME_SEQUENCE:
            adopt = functools.partial(self.adopt, fixed=True)
        items = [adopt(item, pattern.child(_core.FETCH_ITEM), f"{name}[{n}]") for n, item in enumerate(value)]
        self._watch(name, lambda: items)
        return items if kind is list else tuple.__new__(self.classes.clone(kind), items)

    def _frozen_record(self, value: Any, pattern: Pattern, name: str, adopt: Callable[..., Any]) -> Any:
        pattern.expect(_core.TEST_TYPE, type(value))
        record: Any = object.__new__(self.classes.clone(type(value)))
        for key, item in fields_of(value).items():
            object.__setattr__(record, key, adopt(item, pattern.child(_core.FETCH_ATTRIBUTE, key), f"{name}.{key}"))
        return record

    def _adopt_code(self, value: Any, pattern: Pattern, name: str) -> Any:
        pattern.expect(_core.TEST_IDENTITY, value)
        if value is super:
            return self.classes.super
        if (
            any(value is known for known in (type, range, math))
            or name_of(value)
            or (is_pure_numpy(value) and not is_pure_python(value))
        ):
            return self._share(value, lambda: Word(self, value))
        if is_pure_python(value):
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

    def clone_from_numpy(self, function: Any) -> Any:
        function = REWRITTEN.get(function) or getattr(function, "_implementation", function)
        return self.clone(function, Pattern(), shared=False) if type(function) is FunctionType else None

    def for_numpy(self, value: Any) -> Any:
        if value is np:
            return self.adopt(np, Pattern(), "numpy")
        return self._share(value, lambda: DType(self, value)) if issubclass(type(value), np.dtype) else value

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

    def clone(self, function: FunctionType, pattern: Pattern, shared: bool = True) -> FunctionType:
        real = function.__globals__
        if id(real) not in self._globals:
            self._globals[id(real)] = Globals(self, real)
        cells = tuple(CellType() for _ in function.__closure__ or ())
        clone = FunctionType(function.__code__, self._globals[id(real)], function.__name__, None, cells)
        clone.__qualname__ = function.__qualname__
        if shared:
            self._shared[id(function)] = pattern, clone
        if not str(real.get("__name__")).startswith("numpy."):
            self.trace.compares_identity |= _compares_identity(function.__code__)
            if self.trace.is_for_call and function.__code__.co_exceptiontable and _handles_errors(function.__code__):
                self.trace.graph.expect_errors()
        for name, value in vars(function).items():
            if not name.startswith("__"):
                setattr(clone, name, self.adopt(value, pattern.child(_core.FETCH_ATTRIBUTE, name), name))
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


@functools.lru_cache(maxsize=256)
def _compares_identity(code: CodeType) -> bool:
    names = [dis.opname[operation] for operation in code.co_code[::2]]
    found = any(name == "IS_OP" and before != "LOAD_CONST" for before, name in itertools.pairwise(names))
    return found or any(_compares_identity(inner) for inner in code.co_consts if type(inner) is CodeType)


def _handles_errors(code: CodeType) -> bool:
    return any(instruction.opname == "PUSH_EXC_INFO" for instruction in dis.get_instructions(code))


def _contents(cell: CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:
        return []
