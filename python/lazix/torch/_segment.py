"""A segment is a part of an ATen graph that lazix compiles as one function."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import optimization_hint
from torch.fx.node import map_arg

from .. import _core
from ._in_place import Chains, is_same, operand
from ._numpy import Array, Builder, is_array, np
from ._table import ROWS, Role, example, role_of

MAX_FUNCTIONS = 8
LX_MAX_RANK = 32


class BoundsError(IndexError, RuntimeError):
    """An index is out of range. Some of PyTorch's operators raise one of these classes for that, and some the other."""


def _signed(message: str) -> str:
    """An index that must not be negative was read as unsigned."""
    return re.sub(r"index (\d{19,20}) ", lambda found: f"index {(int(found[1]) + 2**63) % 2**64 - 2**63} ", message)


def memory_order(tensor: torch.Tensor) -> list[int]:
    """The axes from the outermost in memory. Of two with one stride, the later is taken to be a size 1 in C order."""
    if torch._prims_common.is_contiguous_or_false(tensor):
        return list(range(tensor.dim()))
    strides = [optimization_hint(stride) for stride in tensor.stride()]
    sizes = [optimization_hint(size) for size in tensor.shape]
    return sorted(range(tensor.dim()), key=lambda axis: (-strides[axis], sizes[axis] == 1))


def _symbol(size: Any) -> Any:
    """A constant size as an int, and any other as the expression that PyTorch knows it by."""
    if isinstance(size, int):
        return size
    return int(size.node.expr) if size.node.expr.is_number else size.node.expr


class _Translation:
    """Builds a segment's graph for one call's arguments."""

    def __init__(self, segment: "Segment", arguments: Sequence[Any]) -> None:
        self.builder = Builder(segment.name)
        self.chains = Chains(segment.nodes)
        self.values: dict[Node, Any] = {}  # never written to
        self.targets: dict[Node, Array] = {}  # the arguments themselves, and each chain's array by its head
        self.sizes: dict[Any, Any] = {}
        self.size_names: dict[Any, str] = {}
        with self.builder:
            for node, argument in zip(segment.inputs, arguments, strict=False):
                self._add_input(node, argument)
            for argument in arguments[len(segment.inputs) :]:
                self.builder.tensor("device", [0], argument)
            for node in segment.inputs:
                self.values[node] = self._known_size(node, self.values[node])
            for node in segment.nodes:
                self.builder.begin(node)
                self.values[node] = self._known_size(node, self._translate(node))
            for node, order in zip(segment.outputs, segment.orders, strict=True):
                self.builder.result(np.transpose(self.values[node], tuple(order)).copy())

    def _add_input(self, node: Node, argument: Any) -> None:
        if not isinstance(argument, torch.Tensor):
            self.values[node] = self.builder.number(node.name, argument)
            return
        symbols = [_symbol(size) for size in example(node).shape]
        names = [
            s if isinstance(s, int) else self.size_names.setdefault(s, f"N{len(self.size_names)}") for s in symbols
        ]
        self.targets[node] = array = self.builder.tensor(node.name, names, argument)
        self.values[node] = array.copy()
        self.sizes.update(zip(symbols, array.shape, strict=True))

    def _known_size(self, node: Node, value: Any) -> Any:
        """A number that PyTorch knows to be an argument's size becomes that very size, so that lazix knows it too."""
        traced = example(node)
        return self.sizes.get(_symbol(traced), value) if isinstance(traced, torch.SymInt) else value

    def _call(self, node: Node, *first: Any, rest: int) -> Any:
        arguments, options = map_arg((node.args[rest:], node.kwargs), self.values.__getitem__)
        if node.target is operator.getitem:
            return first[0][arguments[0]]
        return ROWS[node.target].translate(*first, *arguments, **options)

    def _place(self, node: Node, head: Node) -> Array:
        """The part of a chain's array that holds a node's value."""
        start = self.chains.start[head]
        if is_same(node, start):
            if head not in self.targets:
                in_argument = head.target is torch.ops.aten.copy_.default
                self.targets[head] = self.targets[start] if in_argument else self.values[node].copy()
            return self.targets[head]
        if role_of(node) is not Role.VIEW:
            return self.targets[node]
        return self._call(node, self._place(operand(node, 0), head), rest=1)

    def _write(self, node: Node) -> Array:
        self.targets[node] = place = self._place(operand(node, 0), self.chains.head[node])
        if role_of(node) is Role.WRITE:
            self._call(node, place, rest=1)
        else:
            self._call(node, place, rest=2)[...] = self.values[operand(node, 1)]
        return place.copy()

    def _translate(self, node: Node) -> Any:
        role = role_of(node)
        if role in (Role.WRITE, Role.WRITE_BACK):
            return self._write(node)
        if node.target is torch.ops.aten.copy_.default:
            self._call(node, self.targets[operand(node, 0)], rest=1)
            return self.targets[operand(node, 0)].copy()
        if node.target is operator.getitem:
            return np.asarray(self.values[operand(node, 0)][node.args[1]])
        value = self._call(node, node, rest=0) if role is Role.VALUE else self._call(node, rest=0)
        return np.asarray(value) if role is Role.VALUE and is_array(value) else value


class Segment:
    """`nodes` are in program order. They need `inputs` from outside, and `outputs` are needed outside."""

    def __init__(self, name: str, inputs: list[Node], nodes: list[Node], outputs: list[Node]) -> None:
        self.name, self.inputs, self.nodes, self.outputs = name, inputs, nodes, outputs
        self.orders = [memory_order(example(node)) for node in outputs]
        self._functions: list[_core.TensorFunction] = []

    def build(self, arguments: Sequence[Any]) -> _core.TensorFunction:
        orders = b"".join(bytes(order).ljust(LX_MAX_RANK) for order in self.orders)
        return _core.TensorFunction(_Translation(self, arguments).builder.graph, orders)

    def runner(self) -> Callable[..., Any]:
        """A plain function, which is the quickest thing for the generated code to call."""
        functions = self._functions

        def run(*arguments: Any) -> Any:
            try:
                for function in functions:
                    if (results := function(*arguments)) is not None:
                        return results
                function = self.build(arguments)
                functions[:] = [function, *functions[: MAX_FUNCTIONS - 1]]
                return function(*arguments)
            except IndexError as error:
                raise BoundsError(_signed(str(error))) from None
            except (ValueError, ArithmeticError) as error:
                raise RuntimeError(str(error)) from None

        run.__name__ = run.__qualname__ = self.name
        run.segment = self  # type: ignore[attr-defined]
        return run
