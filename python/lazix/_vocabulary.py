"""Which row of the C vocabulary table a Python object stands for."""

import builtins
import itertools
import math
from typing import Any

import numpy as np

from . import _core


def _find_names() -> dict[Any, str]:
    names: dict[Any, str] = {}
    for name, _ in itertools.takewhile(bool, map(_core.word_at, itertools.count())):  # type: ignore[misc]
        first, *rest = name.split(".")
        found: Any = {"np": np, "math": math, "ndarray": np.ndarray}.get(first) or getattr(builtins, first, None)
        for part in rest:
            found = getattr(found, part, None)
        if callable(found):
            names.setdefault(found, name)
    return names


_NAMES = _find_names()


def is_scalar_type(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, np.generic)


def name_of(function: Any) -> str | None:
    """The vocabulary's name for a function or a scalar type, if it has one."""
    if is_scalar_type(function):
        name = f"np.{function.__name__}"
        return name if _core.word_kind(name) else None
    if type(function).__hash__ is None:
        return None
    return _NAMES.get(function) or getattr(function, "__dict__", {}).get("_lazix_word")


def name_of_ufunc(ufunc: np.ufunc, method: str) -> str | None:
    return name_of(ufunc if method == "__call__" else getattr(ufunc, method))


def describe(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):
        return f"np.{owner.__name__}.{function.__name__}"
    if hasattr(owner, "__objclass__"):
        function = owner  # an attribute's getter
    module = getattr(function, "__module__", None)
    name = getattr(function, "__qualname__", None) or getattr(function, "__name__", type(function).__name__)
    return name if module in (None, "builtins") else f"{module}.{name}"
