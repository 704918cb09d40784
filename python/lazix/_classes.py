"""Classes of the user's, inside a trace. Their methods must be clones too, or they would read the real globals."""

import abc
import functools
import operator
import sys
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import TYPE_CHECKING, Any

from . import _core
from ._purity import is_pure_python
from ._traced import original, real_class

if TYPE_CHECKING:
    from ._capture import Capture

# What Python and the standard library put in a class for their own use.
MACHINERY = frozenset(["__repr__", "__hash__", "_abc_impl", "_fields", "_field_defaults", "_make", "_replace"])
HEAP_TYPE = 1 << 9


def can_clone(kind: type) -> bool:
    """Whether all that making an object of this class does is written in Python."""
    bases = [base for base in kind.__mro__ if not is_pure_python(base)]
    is_python = all(isinstance(vars(base).get("__module__"), str) and base.__flags__ & HEAP_TYPE for base in bases)
    return type(kind) in (type, abc.ABCMeta) and is_python and not any("__init_subclass__" in vars(b) for b in bases)


def _is_users(kind: type, name: str, member: Any) -> bool:
    if name in MACHINERY or name in getattr(kind, "_fields", ()) or is_pure_python(member):
        return False
    if not name.startswith("__"):
        return not isinstance(member, MemberDescriptorType | GetSetDescriptorType)
    function = getattr(member, "__func__", member)
    if type(function) is not FunctionType:
        return False
    is_generated = hasattr(kind, "_fields") or hasattr(kind, "__dataclass_fields__")
    return name == "__init__" or not (is_generated and function.__code__.co_filename == "<string>")


class Classes:
    def __init__(self, capture: "Capture") -> None:
        self._capture = capture
        self._clones: dict[type, type] = {}
        self._members: dict[tuple[type, str], Any] = {}

    def clone(self, kind: type) -> type:
        """A subclass whose methods and attributes are the substitutes of the class's own."""
        if kind not in self._clones:
            self._clones[kind] = kind  # for an attribute that is an object of the class itself
            bases = [base for base in kind.__mro__ if not is_pure_python(base)]
            found = {name: member for base in reversed(bases) for name, member in vars(base).items()}
            members = {name: self.member(bases, name) for name in found if _is_users(kind, name, found[name])}
            if members:
                namespace = members | {"_lazix_class": kind, "__slots__": (), "__hash__": kind.__hash__}
                self._clones[kind] = type(kind.__name__, (kind,), namespace)
        return self._clones[kind]

    def member(self, bases: Any, name: str) -> Any:
        """The substitute for a name in the first of some classes that has it, not yet bound to an object."""
        for base in bases:
            if name in vars(base):
                if (base, name) not in self._members:
                    self._members[base, name] = self._adopt(base, name)
                return self._members[base, name]
        raise AttributeError(name)

    def _adopt(self, base: type, name: str) -> Any:
        member, label = vars(base)[name], f"{base.__name__}.{name}"
        if is_pure_python(base):
            return member
        pattern = self._capture.root(vars(base)).child(_core.FETCH_CALL, operator.methodcaller("get", name))

        def part(attribute: str) -> Any:
            child = pattern.expect(_core.TEST_IDENTITY, member).child(_core.FETCH_ATTRIBUTE, attribute)
            return self._capture.adopt(getattr(member, attribute), child, label)

        if isinstance(member, property):
            return property(part("fget"), part("fset"))
        if isinstance(member, functools.cached_property):
            return functools.cached_property(part("func"))
        if isinstance(member, staticmethod | classmethod):
            return type(member)(part("__func__"))
        return self._capture.adopt(member, pattern, label)

    def super(self, *args: Any) -> "Super":
        if not args:
            frame = sys._getframe(1)
            args = frame.f_locals["__class__"], frame.f_locals[frame.f_code.co_varnames[0]]
        return Super(self, original(args[0]), args[1])


class Super:
    """What super() returns."""

    def __init__(self, classes: Classes, after: type, instance: Any) -> None:
        self._state = classes, after, instance

    def __getattribute__(self, name: str) -> Any:
        classes, after, instance = object.__getattribute__(self, "_state")
        is_class = isinstance(original(instance), type)
        order = real_class(original(instance) if is_class else instance.__class__).__mro__
        member = classes.member(order[order.index(after) + 1 :], name)
        if not hasattr(type(member), "__get__"):
            return member
        return member.__get__(None, instance) if is_class else member.__get__(instance, instance.__class__)
