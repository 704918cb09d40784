"""The table of ATen operators that lazix translates, and which nodes of a graph it covers."""

import enum
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch.fx import Node

from ._numpy import DTYPES, Array

Translation = TypeVar("Translation", bound=Callable[..., Any])
Condition = Callable[..., bool]
MAX_RANK = 16  # translations add axes, within lazix's 32


class Role(enum.Enum):
    """How a translation is called. Each takes ATen's arguments, with stand-in arrays for tensors."""

    VALUE = enum.auto()  # gets the node first, and returns a new array
    VIEW = enum.auto()  # returns a view of its first argument
    WRITE = enum.auto()  # writes to its first argument, which will be the result
    WRITE_BACK = enum.auto()  # returns the view of its first argument that the operator's source replaces
    NUMBER = enum.auto()  # returns a Python number
    EFFECT = enum.auto()  # returns nothing, and must run


@dataclass(frozen=True)
class Row:
    role: Role
    translate: Callable[..., Any]
    covers: Condition  # takes the arguments, with fake tensors


ROWS: dict[Any, Row] = {}


def _overloads(names: str) -> Iterator[Any]:
    for name in names.split():
        packet, _, overload = name.partition(".")
        yield getattr(getattr(torch.ops.aten, packet), overload or "default")


def always(*_: Any, **__: Any) -> bool:
    return True


def has_axes(x: torch.Tensor, *_: Any, **__: Any) -> bool:
    """PyTorch lets a tensor of rank 0 have an axis 0. It keeps those calls."""
    return x.dim() > 0


def real(*arguments: Any, **_: Any) -> bool:
    return not any(isinstance(a, complex) or (isinstance(a, torch.Tensor) and a.is_complex()) for a in arguments)


def real_with_axes(*arguments: Any, **_: Any) -> bool:
    return has_axes(*arguments) and real(*arguments)


def translates(names: str, role: Role = Role.VALUE, covers: Condition = always) -> Callable[[Translation], Translation]:
    def register(translate: Translation) -> Translation:
        ROWS.update(dict.fromkeys(_overloads(names), Row(role, translate, covers)))
        return translate

    return register


def example(node: Any) -> Any:
    """What tracing found a node to be: a fake tensor, a symbolic number, or a tuple of them."""
    return torch.fx.node.map_arg(node, lambda part: part.meta.get("val"))


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in torch.utils._pytree.tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def dtype_of(node: Node) -> Any:
    """The NumPy type of a node's result, or of the first of them."""
    return DTYPES[tensors_in(example(node))[0].dtype]


def _is_plain(tensor: torch.Tensor) -> bool:
    simple = tensor.layout == torch.strided and not (tensor.is_conj() or tensor.is_neg() or tensor.is_nested)
    return simple and tensor.dtype in DTYPES and tensor.dim() <= MAX_RANK and tensor.device.type in ("cpu", "cuda")


def objection(node: Node) -> str | None:
    """Why a node stays with PyTorch, or None if lazix takes it."""
    if node.target is operator.getitem:
        return objection(node.all_input_nodes[0])
    row = ROWS.get(node.target) if node.op == "call_function" else None
    if row is None:
        return "lazix has no such operator"
    tensors = tensors_in(example([node, *node.all_input_nodes]))
    known = all("val" in part.meta for part in node.all_input_nodes)
    if not known or not all(map(_is_plain, tensors)):
        return "lazix has no such type, layout or device"
    if len({tensor.device for tensor in tensors}) > 1:
        return "it spans devices"
    if not row.covers(*example(node.args), **example(node.kwargs)):
        return "lazix does not take these arguments"
    return None


def role_of(node: Node) -> Role | None:
    """None for a node that stays with PyTorch. An item of a tuple has the role of the node that made the tuple."""
    if "lazix_role" not in node.meta:
        maker = node.all_input_nodes[0] if node.target is operator.getitem else node
        node.meta["lazix_role"] = None if objection(node) else ROWS[maker.target].role
    role: Role | None = node.meta["lazix_role"]
    return role


def along(x: Array, dim: int, index: Any) -> tuple[Any, ...]:
    """The subscript that applies `index` to one axis, and gives an array even at rank 0."""
    return (*[slice(None)] * (dim % x.ndim), index, ...)


def _add_number_rows() -> None:
    names = "add sub mul floordiv mod neg eq ne lt le gt ge and_ or_"
    rows: dict[Any, Callable[..., Any]] = {getattr(operator, name): getattr(operator, name) for name in names.split()}
    rows[torch.ops.aten.sym_size.int] = lambda x, dim: x.shape[dim]
    rows[torch.ops.aten.sym_numel.default] = lambda x: x.size
    ROWS.update({target: Row(Role.NUMBER, translate, always) for target, translate in rows.items()})


_add_number_rows()
