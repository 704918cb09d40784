"""One run of a function on stand-ins, which builds its graph."""

import enum
import re
from types import FrameType
from typing import Any, NoReturn, cast

import numpy as np

from . import _core
from ._builder import Builder, leaves, map_leaves, refusal
from ._pattern import Pattern
from ._place import Place, current_place
from ._ragged import Ragged
from ._records import take_apart
from ._traced import OUTSIDE, UNKNOWN, Range, Traced, original, real_class
from ._vocabulary import describe

IMMUTABLE = (type(None), type(...), bool, int, float, complex, str, bytes, range, np.dtype, np.generic, enum.Enum)
PUNCTUATION = re.compile(r"\W+")
MOST_CALLS = 10_000
# These look only at their arguments' types.
TYPE_QUERIES = (np.result_type, np.can_cast, np.iscomplexobj, np.isrealobj, np.isscalar)


class Substitutes:
    """What the traced code sees in place of things that a trace hands it. These are for code that is not a clone."""

    def for_numpy(self, value: Any) -> Any:
        """For NumPy itself or a dtype. Anything else is returned as it is."""
        return value

    def class_seen_by(self, frame: FrameType, kind: type) -> Any:
        return kind

    def clone_from_numpy(self, function: Any) -> Any:
        """NumPy's own Python for a function, if it has any. Much of it is made of what the vocabulary has."""
        return None


class Trace(Builder):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.pattern = Pattern(is_checked=True)
        self.substitutes = Substitutes()
        self.given: set[tuple[Any, ...]] = set()  # how the paths of the arguments start
        self.compares_identity = False  # whether any code that was reached has an `is` between two variables
        self.merges_twins = False  # whether an array that is passed twice has one stand-in
        self._arrays: dict[int, Any] = {}  # for a parameter that is an array, the example and its stand-in
        self.is_for_call = False  # rather than for a dump or a library
        self.is_open = True
        self.refusal: Exception | None = None  # kept, so that the user's `except` cannot hide it
        self._stand_ins: dict[int, Traced] = {}
        self._copies: dict[int, tuple[str, np.dtype[Any]]] = {}  # by handle, the arrays that are read through a copy
        self._names: set[str] = set()
        self._objects: dict[int, int] = {}  # for a handle, its number among the parameters and results
        self._parameter_count = self._calls = 0

    def plan(self, template: tuple[Any, ...]) -> _core.Plan:
        if len(self._arrays) > 1:
            twins = tuple(self._objects[stand_in._handle] for _, stand_in in self._arrays.values())
            self.pattern.child(_core.FETCH_TWINS, tuple(self._arrays)).expect(_core.TEST_EQUALITY, twins)
        return _core.Plan(self.graph, self.pattern.describe(), lambda *_: template)

    def close(self) -> None:
        """Lets go of the arguments now: the garbage collector may not come to this trace for a long time."""
        self.is_open = False
        self.graph = _core.Graph("closed")
        self._arrays.clear()

    def refuse(self, problem: str, advice: str, place: Place | None = None) -> NoReturn:
        error = refusal(problem, advice, place)
        self.refusal = self.refusal or error
        raise error from None

    def _stand_in(self, handle: int, kind: int, dtype: np.dtype[Any], rank: int) -> Traced:
        if handle not in self._stand_ins:
            self._stand_ins[handle] = Traced(self, handle, kind, dtype, rank)
        return self._stand_ins[handle]

    def parameter(self, example: object, pattern: Pattern, name: str) -> Any:
        name = PUNCTUATION.sub("_", name).rstrip("_") or "argument"
        if name in self._names:
            name = f"{name}_{self._parameter_count}"
        self._names.add(name)
        handle = self.graph.parameter(name, example)
        if pattern.is_copy:
            self._copies[handle] = name, cast(Any, example).dtype
        elif self.is_for_call and type(example) is np.ndarray and not example.flags.writeable:
            # The pattern tests that flag, so a write can fail at its own statement rather than when the call starts.
            shape = self.graph.call("ndarray.shape", (handle,), ())
            handle = self.graph.call("np.broadcast_to", (handle, shape), ())
        pattern.expect_parameter(example, self._parameter_count)
        self._objects[handle] = self._parameter_count
        stand_in = self.lift(handle, self._stand_in)
        if self.merges_twins and type(example) is np.ndarray:
            stand_in = next((twin for other, twin in self._arrays.values() if other is example), stand_in)
            self._arrays[self._parameter_count] = example, stand_in
        self._parameter_count += 1
        return stand_in

    def constant(self, array: np.ndarray[Any, Any]) -> Any:
        """A copy of an array's present contents. It is read-only, since a write would be lost."""
        return self.apply("np.broadcast_to", (array, array.shape), {})

    def ragged_parts(self, value: Ragged, pattern: Pattern) -> tuple[str, tuple[Any, ...], Pattern]:
        """The word that makes a ragged array again, its arguments, and the pattern that fetches them."""
        return "lazix.ragged_from_parts", value._parts, pattern.child(_core.FETCH_ATTRIBUTE, "_parts")

    def lower_leaf(self, value: Any) -> int:
        if type(value) is not Traced:
            return self.lower(value._original) if type(value) is Range else super().lower_leaf(original(value))
        if value._trace is not self or not self.is_open:
            self.refuse("this value has leaked from a compiled function", "Return it from that function instead")
        return value._handle

    def apply(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Calls a row of the vocabulary."""
        self._calls += 1
        if self._calls > MOST_CALLS:
            advice = "A Python loop is written out in full: use whole-array operations, or compile only its body"
            self.refuse(f"the function makes more than {MOST_CALLS} array operations", advice)
        if name in ("operator.getitem", "operator.setitem"):
            args = (args[0], self._without_ranges(args[1]), *args[2:])
        if type(kwargs.get("out")) is np.ndarray:
            self.refuse("this writes to an array that lazix is not tracking", "Pass that array as an argument")
        try:
            result = self.lift(self.call(name, args, kwargs, current_place()), self._stand_in)
        except _core.UnsupportedError as error:
            self.refusal = self.refusal or error
            raise
        for handle, (copy, dtype) in self._copies.items():
            reads_bytes = name == "ndarray.view" and dtype == args[0]._dtype != result._dtype
            if reads_bytes or self.graph.assignments(handle):
                problem = f"{copy} is read through a copy, so it cannot be written, nor its type viewed as another"
                self.refuse(problem, "Pass a NumPy array in the machine's byte order")
        return self.substitutes.for_numpy(result)

    def _without_ranges(self, index: Any) -> Any:
        if type(index) is tuple:
            return tuple(item if type(item) is tuple else self._without_ranges(item) for item in index)
        if type(index) is range:
            index = Range(self, (index.start, index.stop, index.step))
        return index.positions() if type(index) is Range else index

    def concrete(self, value: Any) -> Any:
        """A number's value in this call. The graph then serves only the calls that give the same."""
        if type(value) is not Traced:
            return value
        handle = self.lower(value)
        self.locate(current_place())
        try:
            if value._kind != _core.LX_KIND_ARRAY:
                return self.graph.concrete(handle)
        except _core.UnsupportedError:
            pass
        self.refuse(
            "Python needs a value here, for a branch, a loop or a number, but it depends on the contents of an array",
            "Use np.where or a mask instead, or decide it outside the compiled function",
        )

    def fold(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Calls a pure NumPy function outside the vocabulary. If it is given no array, it is worked out now."""
        if function not in TYPE_QUERIES and not all(map(self.is_known, leaves((args, kwargs)))):
            return self._trace_into(function, args, kwargs)

        def known(value: Any) -> Any:
            if type(value) is not Traced:
                return original(value)
            if function in TYPE_QUERIES:
                is_array = value._kind == _core.LX_KIND_ARRAY
                return np.zeros((0,) * value._rank, value._dtype) if is_array else value._type()
            return value._type(self.concrete(value))

        def adopted(value: Any) -> Any:
            return self.apply("ndarray.copy", (value,), {}) if type(value) is np.ndarray else value

        result = function(*map_leaves(known, args), **map_leaves(known, kwargs))
        return (
            map_leaves(adopted, result)
            if any(type(item) is np.ndarray for item in leaves(result))
            else self.substitutes.for_numpy(result)
        )

    def is_known(self, value: Any) -> bool:
        """Whether `concrete` would succeed. If so, this restricts the graph as that does."""
        if type(value) is not Traced:
            return True
        try:
            return value._kind != _core.LX_KIND_ARRAY and self.graph.concrete(self.lower(value)) is not None
        except _core.UnsupportedError:
            return False

    def _trace_into(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        earlier = self.refusal
        try:
            if (clone := self.substitutes.clone_from_numpy(function)) is not None:
                result = clone(*args, **kwargs)
                if self.refusal is earlier:
                    return result
        except (TypeError, AttributeError):  # it has handed a stand-in to C, or met a refusal
            pass
        self.refusal = earlier
        self.refuse(f"{describe(function)} is not in lazix's vocabulary", OUTSIDE)

    def template(self, value: Any, place: Place) -> tuple[Any, ...]:
        """Adds the results in what the function returned, and says how to rebuild that from them."""
        value = original(value)
        kind = type(value)
        if kind is np.ndarray:
            return self.template(self.apply("ndarray.copy", (value,), {}), place)
        if kind is Traced and value._is_ragged():
            return _core.PART_CALL, Ragged, tuple(self.template(part, place) for part in value.parts)
        if kind is Traced:
            handle = self.lower(value)
            if handle not in self._objects:
                self.graph.add_result(handle)
                self._objects[handle] = len(self._objects)
            return _core.PART_OBJECT, self._objects[handle], ()
        if kind is str and UNKNOWN in value:
            self.refuse(
                "a returned string shows the contents of an array", "Return the value, and format it outside", place
            )
        if issubclass(kind, IMMUTABLE) or isinstance(value, type):
            return _core.PART_CONSTANT, value, ()
        make, items = self._take_apart(value, place)
        return _core.PART_CALL if make else _core.PART_TUPLE, make, tuple(self.template(item, place) for item in items)

    def _take_apart(self, value: Any, place: Place) -> tuple[Any, Any]:
        advice = "Return arrays and numbers, or tuples, lists, dicts and dataclasses of them"
        problem = f"a compiled function cannot return a {real_class(type(value)).__name__}"
        return take_apart(value) or self.refuse(problem, advice, place)


class StandaloneTrace(Trace):
    """For a compiled library. What the function captures is built in, and all that it returns is a result."""

    def parameter(self, example: object, pattern: Pattern, name: str) -> Any:
        if pattern.path[:2] in self.given:
            return super().parameter(example, pattern, name)
        return self.constant(example) if isinstance(example, np.ndarray) else example

    def ragged_parts(self, value: Ragged, pattern: Pattern) -> tuple[str, tuple[Any, ...], Pattern]:
        return "lazix.ragged", value._packed_parts(), pattern.child(_core.FETCH_CALL, Ragged._packed_parts)

    def template(self, value: Any, place: Place) -> tuple[Any, ...]:
        if type(value) in (Traced, np.ndarray) or isinstance(value, int | float | complex | np.generic):
            self.graph.add_result(self.lower(value))
        elif value is not None:
            for item in self._take_apart(value, place)[1]:
                self.template(item, place)
        return _core.PART_CONSTANT, None, ()
