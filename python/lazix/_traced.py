"""What stands for arrays, numbers and other objects while a function is traced."""

import enum
import operator
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _core
from ._operators import StandIn
from ._ragged import Ragged

if TYPE_CHECKING:
    from ._trace import Trace

PYTHON_TYPES = {"b": bool, "i": int, "u": int, "f": float, "c": complex}
OUTSIDE = "Do that outside the compiled function, and pass the result in"
UNKNOWN = "<traced "  # how the text of a value that is not known yet starts


class Substitute:
    """Takes the place of a function, class, module or other object during a trace."""

    _original: Any


def original(value: Any) -> Any:
    return value._original if issubclass(type(value), Substitute) else value


def real_class(kind: type) -> Any:
    return vars(kind).get("_lazix_class", kind)


class Traced(StandIn):
    """An array, NumPy scalar or Python number whose value is known only when the compiled function runs."""

    __slots__ = ("_dtype", "_handle", "_kind", "_rank", "_trace")

    def __init__(self, trace: "Trace", handle: int, kind: int, dtype: np.dtype[Any], rank: int) -> None:
        self._trace, self._handle, self._kind, self._dtype, self._rank = trace, handle, kind, dtype, rank

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._trace.substitutes.class_seen_by(sys._getframe(1), self._type)

    @property
    def _type(self) -> type:
        if self._kind == _core.LX_KIND_NUMBER:
            return PYTHON_TYPES[self._dtype.kind]
        if self._is_ragged():
            return Ragged
        return np.ndarray if self._kind == _core.LX_KIND_ARRAY else self._dtype.type

    def _is_ragged(self) -> bool:
        return self._kind == _core.LX_KIND_RAGGED

    def _apply(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if self._kind == _core.LX_KIND_NUMBER:  # to Python an IntEnum is an int, though to NumPy it is an int64
            args = tuple(value.value if isinstance(value, enum.Enum) else value for value in args)
        return self._trace.apply(name, args, kwargs)

    def _apply_unknown(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return self._trace.fold(function, args, kwargs)

    def _refuse(self, problem: str, advice: str) -> NoReturn:
        self._trace.refuse(problem, advice)

    def _combines_with(self, other: object, word: str) -> bool:
        repeats = self._kind == _core.LX_KIND_SCALAR and word in ("operator.mul", "operator.imul")
        is_sequence_operation = (self._kind == _core.LX_KIND_NUMBER or repeats) and isinstance(other, tuple | list)
        return not is_sequence_operation and super()._combines_with(other, word)

    def _concrete(self) -> Any:
        return self._trace.concrete(self)

    def __getattr__(self, name: str) -> Any:
        is_numpys = self._kind != _core.LX_KIND_NUMBER
        if is_numpys and (hasattr(np.ndarray, name) or self._kind != _core.LX_KIND_SCALAR):
            return self._attribute(name)
        if name.startswith("_") or not hasattr(self._type, name):
            raise AttributeError(f"{self._type.__name__!r} object has no attribute {name!r}")
        return getattr(self._type(self._concrete()), name)

    def __array_namespace__(self, api_version: str | None = None) -> Any:
        return self._trace.substitutes.for_numpy(np)

    def __pow__(self, exponent: Any, modulus: Any = None) -> Any:
        return super().__pow__(exponent) if modulus is None else pow(*map(operator.index, (self, exponent, modulus)))

    def __bool__(self) -> bool:
        return bool(self._trace.concrete(self._apply("bool", self)))

    def __index__(self) -> int:
        if self._dtype.kind not in "biu" or self._rank:
            raise TypeError(f"{self._type.__name__!r} object cannot be interpreted as an integer")
        return int(self._concrete())

    def __int__(self) -> int:
        return int(self._concrete())

    def __float__(self) -> float:
        return float(self._concrete())

    def __complex__(self) -> complex:
        return complex(self._concrete())

    def __hash__(self) -> int:
        if self._kind == _core.LX_KIND_ARRAY:
            raise TypeError("unhashable type: 'numpy.ndarray'")
        return hash(self._concrete())

    def __floor__(self) -> Any:
        return self._apply("math.floor", self)

    def __ceil__(self) -> Any:
        return self._apply("math.ceil", self)

    def __trunc__(self) -> Any:
        return self._apply("math.trunc", self)

    def __round__(self, digits: int | None = None) -> Any:
        if digits is None:
            return self._apply("int", self._apply("np.rint", self) if self._dtype.kind == "f" else self)
        is_number = self._kind == _core.LX_KIND_NUMBER
        return round(self._concrete(), digits) if is_number else self._apply("np.round", self, digits)

    def __len__(self) -> int:
        return operator.index(self._apply("len", self))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __copy__(self) -> Any:
        return self._apply("ndarray.copy", self) if self._kind == _core.LX_KIND_ARRAY else self

    def __deepcopy__(self, memo: object) -> Any:
        return self.__copy__()

    def _shown(self) -> Any:
        """The number or NumPy scalar that this is, or else text that says what is known of it."""
        if self._trace.is_open and self._trace.is_known(self):
            return self._type(self._concrete())
        return f"{UNKNOWN}{self._dtype} of rank {self._rank}>"

    def __format__(self, specification: str) -> str:
        return format(self._concrete(), specification) if specification else format(self._shown())

    def __str__(self) -> str:
        return str(self._shown())

    def __repr__(self) -> str:
        return shown if type(shown := self._shown()) is str else repr(shown)

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        if self._kind == _core.LX_KIND_NUMBER:
            return np.asarray(self._concrete(), *args, **kwargs)
        self._trace.refuse("this needs the contents of an array, which are not known while compiling", OUTSIDE)


class Range(Substitute):
    """A range whose bounds are run-time values. As an index it needs no length, and so no compilation for each."""

    def __init__(self, trace: "Trace", bounds: tuple[Any, ...]) -> None:
        self._trace = trace
        self._bounds = tuple(trace.apply("operator.index", (bound,), {}) for bound in bounds)
        range(*(1 for _ in bounds))  # which checks their number
        for step in bounds[2:]:
            trace.apply("lazix.check", (step, "range() arg 3 must not be zero"), {})

    def positions(self) -> Any:
        return self._trace.apply("np.arange", self._bounds, {})

    @property
    def _original(self) -> range:
        return range(*self._bounds)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return range

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


def _of_the_range(name: str) -> Callable[..., Any]:
    return lambda self, *others: getattr(self._original, name)(*map(original, others))


for _name in "bool contains eq getitem hash iter len repr reversed".split():
    setattr(Range, f"__{_name}__", _of_the_range(f"__{_name}__"))
