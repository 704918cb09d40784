"""Takes apart the containers that a function returns, and makes them again around each call's results."""

import dataclasses
import functools
from typing import Any

from ._traced import Traced, original, real_class


def fields_of(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)} | getattr(
        record, "__dict__", {}
    )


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
        return functools.partial(_make_dict, tuple(map(original, value))), value.values()
    if dataclasses.is_dataclass(kind):
        fields = fields_of(value)
        return functools.partial(_make_record, kind, tuple(fields)), fields.values()
    return None


def _make_list(*items: Any) -> list[Any]:
    return list(items)


def _make_dict(keys: tuple[Any, ...], *items: Any) -> dict[Any, Any]:
    return dict(zip(keys, items, strict=True))


def _make_tuple(kind: Any, *items: Any) -> Any:
    return tuple.__new__(kind, items)


def _make_record(kind: Any, names: tuple[str, ...], *items: Any) -> Any:
    """Without __init__, which the trace has run already."""
    record: Any = object.__new__(kind)
    for name, item in zip(names, items, strict=True):
        object.__setattr__(record, name, item)
    return record
