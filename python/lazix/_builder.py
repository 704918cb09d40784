"""Builds a graph from Python values."""

import enum
import os
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._place import Place, current_place
from ._vocabulary import is_scalar_type

GROUPS: dict[int | None, Callable[[list[Any]], Any]] = {
    _core.LX_KIND_TUPLE: tuple,
    _core.LX_KIND_LIST: list,
    _core.LX_KIND_SLICE: lambda items: slice(*items),
}


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """A copy of nested tuples, lists, slices and dicts, with the function applied to all else."""
    kind = type(value)
    if kind is slice:
        return slice(*map_leaves(function, (value.start, value.stop, value.step)))
    if kind is dict:
        return {key: map_leaves(function, item) for key, item in value.items()}
    if issubclass(kind, tuple | list):
        return (list if issubclass(kind, list) else tuple)(map_leaves(function, item) for item in value)
    return function(value)


def leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, value)
    return found


def refusal(problem: str, advice: str, place: Place | None = None) -> _core.UnsupportedError:
    return _core.UnsupportedError(f"{place or current_place()}: {problem}. {advice}.")


class Builder:
    """A graph. Subclasses say what stands for its values in Python."""

    def __init__(self, name: str) -> None:
        self.graph = _core.Graph(name)

    def locate(self, place: Place) -> None:
        self.graph.locate(os.fsencode(place.file), place.line, place.text)

    def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], place: Place) -> int:
        self.locate(place)
        return self.graph.call(name, tuple(map(self.lower, (*args, *kwargs.values()))), tuple(kwargs))

    def lower(self, value: Any) -> int:
        """The handle of a Python value."""
        kind = type(value)
        if kind is slice:
            return self.graph.group(_core.LX_KIND_SLICE, tuple(map(self.lower, (value.start, value.stop, value.step))))
        if issubclass(kind, tuple | list | range | deque):
            group = _core.LX_KIND_TUPLE if issubclass(kind, tuple) else _core.LX_KIND_LIST
            return self.graph.group(group, tuple(map(self.lower, value)))
        return self.lower_leaf(value)

    def lower_leaf(self, value: Any) -> int:
        if value is bool or value is int or value is float or value is complex or is_scalar_type(value):
            value = np.dtype(value)
        elif isinstance(value, enum.Enum) and isinstance(value, int | float):
            value = np.array(value.value)[()]
        elif type(value) is int and _core.signature(value) is None:
            high = self.graph.call("operator.lshift", (self.lower(value >> 32), self.lower(32)), ())
            return self.graph.call("operator.add", (high, self.lower(value % 2**32)), ())
        try:
            return self.graph.constant(value)
        except TypeError as error:
            raise refusal(str(error), "Use bool, integer, float or complex arrays and numbers") from None

    def lift(self, handle: int, stand_in: Callable[[int, int, np.dtype[Any], int], Any]) -> Any:
        """The Python value of a handle, with stand_in(handle, kind, dtype, rank) for what is known only at run time."""
        kind, detail = self.graph.inspect(handle)
        if kind is None:
            return detail
        if kind in GROUPS:
            return GROUPS[kind]([self.lift(item, stand_in) for item in detail])
        return stand_in(handle, kind, *detail)
