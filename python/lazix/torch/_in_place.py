"""Finds the writes that can go straight to their destination.

AOTAutograd turns `x[1:, i] = v` into a pure `index_put` on a slice, a `slice_scatter` back, and a `copy_` to `x`. Taken
literally that copies all of `x` twice. Such a run of writes is a chain: each one is made in the same array, through the
views between them. Every node's value is still a snapshot, so no other reader can tell.
"""

import operator
from collections.abc import Collection, Sequence

import torch
from torch.fx import Node

from ._table import ROWS, Role, role_of

aten = torch.ops.aten
# These may reach an element twice, or are read-only.
_UNWRITABLE = (aten.expand.default, aten.unfold.default, aten.diagonal.default)


def operand(node: Node, position: int) -> Node:
    found = node.args[position]
    assert isinstance(found, Node)
    return found


def is_same(a: Node, b: Node) -> bool:
    """Whether two nodes are one, or the same view of one."""
    while a is not b:
        if role_of(a) is not Role.VIEW or (a.target, a.args[1:], a.kwargs) != (b.target, b.args[1:], b.kwargs):
            return False
        a, b = operand(a, 0), operand(b, 0)
    return True


def _is_replaced_part(view: Node, write_back: Node) -> bool:
    if role_of(view) is not Role.VIEW or view.target is operator.getitem:
        return False
    alike = ROWS[view.target].translate is ROWS[write_back.target].translate and view.args[1:] == write_back.args[2:]
    return alike and is_same(operand(view, 0), operand(write_back, 0))


class Chains:
    """`head[write]` names a write's chain: the `copy_` to an argument, or else the chain's last write. `start[head]` is
    the node whose array the chain writes to."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._inside: Collection[Node] = set(nodes)
        self.head: dict[Node, Node] = {}
        self.start: dict[Node, Node] = {}
        for node in reversed(nodes):
            if node.target is aten.copy_.default:
                writes, end = self._follow(operand(node, 1))
                if end is operand(node, 0):
                    self._claim(writes, node, end)
            elif self._is_free_write(node):
                self._claim([node], node, operand(node, 0))

    def _is_free_write(self, node: Node) -> bool:
        return node in self._inside and node not in self.head and role_of(node) in (Role.WRITE, Role.WRITE_BACK)

    def _follow(self, node: Node, write_back: Node | None = None) -> tuple[list[Node], Node]:
        """The writes that lead to a node, and where they start: at the part that `write_back` replaces, if they can."""
        writes = []
        while not (write_back and _is_replaced_part(node, write_back)):
            if self._is_free_write(node):
                writes.append(node)
            elif node not in self._inside or role_of(node) is not Role.VIEW or node.target in _UNWRITABLE:
                break
            node = operand(node, 0)
        return writes, node

    def _claim(self, writes: list[Node], head: Node, start: Node) -> None:
        self.head.update(dict.fromkeys(writes, head))
        self.start[head] = start
        for write in writes:
            if role_of(write) is Role.WRITE_BACK:
                inner, end = self._follow(operand(write, 1), write)
                if _is_replaced_part(end, write):
                    self._claim(inner, head, start)
