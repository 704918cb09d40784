"""Python's operators and NumPy's protocols, as calls of the vocabulary."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _core
from ._builder import refusal
from ._vocabulary import name_of, name_of_ufunc

ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor")
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
UNARY = ("neg", "pos", "invert")


class StandIn:
    """Takes the place of an array or a number, and hands all that is done to it to `_apply`."""

    __slots__ = ()

    def _apply(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Calls a row of the vocabulary."""
        raise NotImplementedError

    def _apply_unknown(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Is given a NumPy function or method that the vocabulary lacks."""
        raise NotImplementedError

    def _refuse(self, problem: str, advice: str) -> NoReturn:
        raise refusal(problem, advice)

    def _combines_with(self, other: object, word: str) -> bool:
        """Whether an operator with this other operand is for the vocabulary."""
        return getattr(type(other), "__array_ufunc__", True) is not None and not isinstance(other, str | None)

    def _is_ragged(self) -> bool:
        return False

    def _attribute(self, name: str) -> Any:
        word = f"ragged.{name}" if self._is_ragged() and _core.word_kind(f"ragged.{name}") else f"ndarray.{name}"
        kind = _core.word_kind(word)
        if kind == _core.LX_WORD_ATTRIBUTE:
            return self._apply(word, self)
        if kind == _core.LX_WORD_FUNCTION:
            return lambda *args, **kwargs: self._apply(word, self, *args, **kwargs)
        if name == "flags":
            return Flags(self)
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'numpy.ndarray' object has no attribute {name!r}")
        member = getattr(np.ndarray, name)
        if callable(member):
            return lambda *args, **kwargs: self._apply_unknown(member, self, *args, **kwargs)
        return self._apply_unknown(member.__get__, self)

    def __getattr__(self, name: str) -> Any:
        return self._attribute(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            object.__setattr__(self, name, value)
        elif name in ("real", "imag", "flat"):
            getattr(self, name)[...] = value
        else:
            self._refuse(f"cannot set .{name} of an array", "Make a new array or view instead")

    def __getitem__(self, index: Any) -> Any:
        return self._apply("operator.getitem", self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._apply("operator.setitem", self, index, value)

    def __abs__(self) -> Any:
        return self._apply("abs", self)

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> Any:
        return other // self, other % self

    def __matmul__(self, other: Any) -> Any:
        return self._apply_unknown(np.matmul, self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return self._apply_unknown(np.matmul, other, self)

    def __contains__(self, item: Any) -> bool:
        return bool(self._apply("np.any", self == item))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        name = name_of_ufunc(ufunc, method)
        if name is None:
            return self._apply_unknown(ufunc if method == "__call__" else getattr(ufunc, method), *args, **kwargs)
        if "out" in kwargs:
            (kwargs["out"],) = kwargs["out"]
        return self._apply(name, *args, **kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        name = name_of(function)
        return self._apply(name, *args, **kwargs) if name else self._apply_unknown(function, *args, **kwargs)

    if TYPE_CHECKING:  # what the loops below define
        __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = __matmul__
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = __matmul__
        __lshift__ = __rshift__ = __and__ = __or__ = __xor__ = __matmul__
        __rlshift__ = __rrshift__ = __rand__ = __ror__ = __rxor__ = __matmul__
        __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = __matmul__
        __neg__ = __pos__ = __invert__ = __abs__


class Flags:
    """An array's `.flags`."""

    def __init__(self, array: StandIn) -> None:
        vars(self)["_array"] = array

    def __getattr__(self, name: str) -> Any:
        return self._array._apply(f"ndarray.flags.{'c_contiguous' if name == 'contiguous' else name}", self._array)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, {"C": "c_contiguous", "F": "f_contiguous"}.get(name, name.lower()))

    def __setattr__(self, name: str, value: Any) -> None:
        self._array._refuse("cannot set the flags of an array", "Set them on the NumPy array that is the result")

    __setitem__ = __setattr__


def _binary(word: str, reflected: bool = False) -> Callable[[StandIn, Any], Any]:
    def operator(self: StandIn, other: Any) -> Any:
        is_unlike = word in ("operator.eq", "operator.ne") and isinstance(other, str | None) and not self._is_ragged()
        if not is_unlike and not self._combines_with(other, word):
            return NotImplemented
        return self._apply(word, other, self) if reflected else self._apply(word, self, other)

    return operator


def _unary(word: str) -> Callable[[StandIn], Any]:
    return lambda self: self._apply(word, self)


for _name in ARITHMETIC:
    _word = f"operator.{_name}_" if _name in ("and", "or") else f"operator.{_name}"
    setattr(StandIn, f"__{_name}__", _binary(_word))
    setattr(StandIn, f"__r{_name}__", _binary(_word, reflected=True))
    setattr(StandIn, f"__i{_name}__", _binary(f"operator.i{_name}"))
for _name in COMPARISONS:
    setattr(StandIn, f"__{_name}__", _binary(f"operator.{_name}"))
for _name in UNARY:
    setattr(StandIn, f"__{_name}__", _unary(f"operator.{_name}"))
