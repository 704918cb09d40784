"""Takes apart the containers that a function returns, and makes them again around each call's results."""

import collections
import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from ._traced import Traced, original, real_class


def fields_of(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)} | getattr(
        record, "__dict__", {}
    )


def _empty_dict_like(value: Any) -> Any:
    """What makes an empty one, or None if that could run code of the user's."""
    if type(value) is collections.defaultdict:
        factory = original(value.default_factory)
        return functools.partial(type(value), factory) if factory in (None, dict, float, int, list, set) else None
    return type(value) if type(value) in (dict, collections.OrderedDict, collections.Counter) else None


def take_apart(value: Any) -> tuple[Any, Any] | None:
    """What makes such a container from its items (None for a plain tuple), and the items."""
    kind = real_class(type(value))
    if issubclass(kind, tuple) and (kind is tuple or hasattr(kind, "_fields")):
        return None if kind is tuple else functools.partial(_make_tuple, kind), value
    if kind is list:
        return _make_list, value
    if kind is slice:
        return slice, (value.start, value.stop, value.step)
    if issubclass(kind, dict) and not any(type(key) is Traced for key in value):
        empty = _empty_dict_like(value)
        return empty and (functools.partial(_make_dict, empty, tuple(map(original, value))), value.values())
    if dataclasses.is_dataclass(kind):
        fields = fields_of(value)
        return functools.partial(_make_record, kind, tuple(fields)), fields.values()
    return None


def _make_list(*items: Any) -> list[Any]:
    return list(items)


def _make_dict(empty: Callable[[], Any], keys: tuple[Any, ...], *items: Any) -> Any:
    made = empty()
    for key, item in zip(keys, items, strict=True):
        made[key] = item
    return made


def _make_tuple(kind: Any, *items: Any) -> Any:
    return tuple.__new__(kind, items)


def _make_record(kind: Any, names: tuple[str, ...], *items: Any) -> Any:
    """Without __init__, which the trace has run already."""
    record: Any = object.__new__(kind)
    for name, item in zip(names, items, strict=True):
        object.__setattr__(record, name, item)
    return record
