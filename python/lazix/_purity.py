"""Which of NumPy's and the standard library's functions a trace may call, because they keep no state."""

import dis
import enum
import inspect
import re
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

# These keep no state, and work on stand-ins through Python's operators.
PURE_MODULES = frozenset(
    "builtins cmath collections collections.abc contextlib copy dataclasses functools itertools math numbers "
    "operator typing _collections _functools _operator".split()
)
IMPURE_BUILTINS = frozenset("breakpoint eval exec globals help id input open print super".split())
IMPURE_NUMPY = re.compile(r"random|testing|\.(load|save|from(file|regex|buffer)|genfrom|memmap|open|[gs]et(err|_|buf))")
# Compiled code gives no warnings, so it does not matter that these run only during the trace.
WARNING_FILTERS = (warnings.catch_warnings, warnings.simplefilter, warnings.filterwarnings)


def package_of(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    if not (isinstance(value, type) or inspect.isroutine(value)):
        return type(value).__module__  # without waking its __getattr__
    owner = getattr(value, "__self__", None)
    if isinstance(owner, np.ufunc | type | ModuleType):
        return package_of(owner)
    return str(getattr(value, "__module__", None) or "")


def is_pure_numpy(value: Any) -> bool:
    package = package_of(value)
    is_numpy = package.partition(".")[0] in ("numpy", "ml_dtypes")
    return is_numpy and not IMPURE_NUMPY.search(f"{package}.{getattr(value, '__name__', '')}")


def is_pure_python(value: Any) -> bool:
    """A module, class or function of the standard library that a trace can use as it is."""
    if isinstance(value, type) and (issubclass(value, BaseException | enum.Enum) or value is SimpleNamespace):
        return True
    if any(value is known for known in WARNING_FILTERS) or package_of(type(value)) in (
        "typing",
        "dataclasses",
        "operator",
    ):
        return True
    is_code = isinstance(value, ModuleType | type) or inspect.isroutine(value)
    return is_code and package_of(value) in PURE_MODULES and getattr(value, "__name__", "") not in IMPURE_BUILTINS


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if type(inner) is CodeType:
            yield from _global_names(inner)


def state_read_by(kind: type[enum.Enum]) -> str | None:
    """A variable that one of an enum's own methods reads. Those run as they are, so no call would see it change."""
    for member in (member for base in kind.__mro__ if base.__module__ != "enum" for member in vars(base).values()):
        method = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if type(method) is not FunctionType or method.__module__ == "enum":
            continue
        for name in _global_names(method.__code__):
            value = method.__globals__.get(name, kind)  # a builtin is not there
            if not (is_pure_python(value) or (is_pure_numpy(value) and not isinstance(value, np.ndarray | np.generic))):
                return name
        for name in method.__code__.co_freevars:
            if name not in ("__class__", kind.__name__):
                return name
    return None
