"""Splits an ATen graph between lazix and PyTorch.

Nodes that lazix takes wait until PyTorch needs one of them, and then all that it depends on become one segment. Views
and size arithmetic cost nothing, so they are done again by whichever side needs them: a segment's outputs are never
views, and PyTorch makes every view that it sees itself, with its own strides and aliasing.
"""

import operator
from collections.abc import Container, Iterable, Iterator
from typing import Any

import torch
from torch._prims_common import is_contiguous_or_false, is_non_overlapping_and_dense_or_false
from torch.fx import Graph, GraphModule, Node
from torch.fx.experimental.symbolic_shapes import statically_known_true, sym_eq

from ._in_place import operand
from ._segment import Segment, memory_order
from ._table import Role, example, objection, role_of, tensors_in

aten = torch.ops.aten
# A tensor's own methods take a fraction of the time of these calls, and the same arguments.
_METHODS = {
    getattr(getattr(aten, name), overload or "default"): name
    for name, _, overload in (
        spelling.partition(".") for spelling in "view t transpose.int permute expand unsqueeze select.int".split()
    )
}


def _is_free(node: Node) -> bool:
    return role_of(node) in (Role.VIEW, Role.NUMBER)


def _may_alias(node: Node) -> bool:
    return getattr(node.target, "is_view", False) or (node.target is operator.getitem and _may_alias(operand(node, 0)))


def _readers(node: Node) -> Iterator[Node]:
    """The nodes that do something with a node, directly or through views and sizes."""
    waiting, seen = list(node.users), set(node.users)
    while waiting:
        user = waiting.pop()
        if not _is_free(user):
            yield user
        if _is_free(user) or _may_alias(user):
            waiting += [later for later in user.users if later not in seen]
            seen.update(user.users)


def _base(node: Node) -> Node:
    while _may_alias(node) or role_of(node) is Role.VIEW:
        node = operand(node, 0)
    return node


def _device(node: Node) -> torch.device | None:
    return next((tensor.device for tensor in tensors_in(example(node))), None)


def _same_strides(a: Any, b: Any) -> bool:
    return statically_known_true(sym_eq(tuple(a), tuple(b)))


def _dense_strides(tensor: torch.Tensor) -> list[Any]:
    """The strides that a segment gives an output."""
    strides: list[Any] = [1] * tensor.dim()
    step: Any = 1
    for axis in reversed(memory_order(tensor)):
        strides[axis], step = step, step * tensor.shape[axis]
    return strides


def with_gaps(tensor: torch.Tensor, strides: list[int], offset: int) -> torch.Tensor:
    """A copy with strides that are not dense."""
    span = offset + 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, strides, strict=True))
    return tensor.new_empty(max(span, 0)).as_strided(tensor.shape, strides, offset).copy_(tensor)


def restrided(tensor: torch.Tensor, strides: list[int]) -> torch.Tensor:
    """The same tensor, with other strides on axes that hold at most one element."""
    return tensor.as_strided(tensor.shape, strides)


class _Partition:
    def __init__(self, source: Graph, remade: Container[int]) -> None:
        results = enumerate(source.output_node().args[0])
        self.escaping = {_base(node) for at, node in results if isinstance(node, Node) and at not in remade}
        self.graph = Graph()
        self.order = {node: position for position, node in enumerate(source.nodes)}
        self.placed: dict[Node, Node] = {}  # the new graph's node for each value that it has
        self.done: set[Node] = set()
        self.updates = [node for node in source.nodes if node.target is aten.copy_.default and role_of(node)]
        self.segments = 0
        waiting: list[Node] = []
        for node in source.nodes:
            if _is_free(node) or node in self.done:
                continue
            if role_of(node) and (tensors_in(example(node)) or self._pending([node]) != [node]):
                waiting.append(node)
                continue
            schema = getattr(node.target, "_schema", None)
            if node.op == "output" or (schema and schema.is_mutable):
                self._run_all(waiting)
            self._run_segment(self._pending(node.all_input_nodes))
            self._place(node)

    def _reach(self, nodes: Iterable[Node]) -> list[Node]:
        """The given nodes and what they need, back to those that have been computed."""
        found = set(nodes)
        waiting = list(found)
        while waiting:
            node = waiting.pop()
            if node not in self.done:
                waiting += [needed for needed in node.all_input_nodes if needed not in found]
                found.update(node.all_input_nodes)
        return sorted(found, key=self.order.__getitem__)

    def _pending(self, nodes: Iterable[Node]) -> list[Node]:
        return [node for node in self._reach(nodes) if node not in self.done and not _is_free(node)]

    def _place(self, node: Node) -> Node:
        """Has PyTorch run a node, after the views and sizes that it needs."""
        for part in self._reach([node]):
            if part not in self.placed and part not in self.done:
                self.placed[part] = self.graph.node_copy(part, self.placed.__getitem__)
                if part.target in _METHODS and role_of(part):
                    self.placed[part].op, self.placed[part].target = "call_method", _METHODS[part.target]
                if not _is_free(part):
                    self.placed[part].meta["lazix_objection"] = objection(part) if part.op == "call_function" else None
        if not _is_free(node):
            self.done.add(node)
        return self.placed[node]

    def _run_all(self, waiting: list[Node]) -> None:
        for device in {_device(node): None for node in waiting if node not in self.done and _device(node)}:
            self._run_segment(self._pending(node for node in waiting if _device(node) == device))
        for node in waiting:
            if node not in self.done:
                self._place(node)

    def _companions(self, members: set[Node]) -> set[Node]:
        """What should join a segment: the items of its tuples, checks on its sizes, and writes to arguments that
        nothing later reads the old contents of."""
        members |= {user for node in members for user in node.users if user.target is operator.getitem}
        checks = {user for node in members for user in _readers(node) if user.target is aten._assert_scalar.default}
        members |= {check for check in checks - self.done if members.issuperset(self._pending(check.all_input_nodes))}
        for update in self.updates:
            target, needs = operand(update, 0), self._pending([operand(update, 1)])
            others = set(_readers(target)) - {update}
            if update not in self.done and needs and members.issuperset(needs) and others - members <= self.done:
                members.add(update)
        return members

    def _stand_ins(self, members: set[Node]) -> dict[Node, Node]:
        """The nodes whose values later nodes can read from an argument that the segment writes to."""
        found = {}
        for update in members.intersection(self.updates):
            target, source = operand(update, 0), operand(update, 1)
            found[update] = target
            alike = _same_strides(*((*example(node).shape, *example(node).stride()) for node in (target, source)))
            if source in members and alike and source not in self.escaping:
                found[source] = target
        return found

    def _run_segment(self, pending: list[Node]) -> None:
        if not pending:
            return
        members = self._companions(set(pending))
        reached, stand_ins = self._reach(members), self._stand_ins(members)
        inputs = [node for node in reached if node in self.done]
        nodes = [node for node in reached if node not in self.done]
        outputs = [
            node
            for node in nodes
            if node in members and node not in stand_ins and not members.issuperset(_readers(node))
        ]
        arguments = [self.placed[node] for node in inputs]
        device = next(filter(None, map(_device, nodes)))
        if device.type != "cpu" and not any(map(_device, inputs)):
            arguments.append(self.graph.call_function(torch.empty, (0,), {"device": device}))
        self.segments += 1
        segment = Segment(f"lazix_{self.segments}", inputs, nodes, outputs)
        results = self.graph.call_function(segment.runner(), tuple(arguments))
        for position, node in enumerate(outputs):
            self.placed[node] = self._with_strides(
                self.graph.call_function(operator.getitem, (results, position)), node
            )
        self.placed.update({node: self.placed[target] for node, target in stand_ins.items()})
        self.done |= members

    def _with_strides(self, result: Node, node: Node) -> Node:
        """A segment's outputs are dense. Where PyTorch expects other strides and they are constant, it gets those."""
        tensor = example(node)
        strides, offset = list(tensor.stride()), tensor.storage_offset()
        if not all(isinstance(n, int) for n in (*strides, *tensor.shape, offset)):
            return result
        if not is_non_overlapping_and_dense_or_false(tensor) or offset:
            return self.graph.call_function(with_gaps, (result, strides, offset))
        return result if strides == _dense_strides(tensor) else self.graph.call_function(restrided, (result, strides))


def _absorb_reshapes(graph: Graph) -> None:
    """A new tensor that is only reshaped is made in that shape at once, which saves PyTorch a call."""
    for node in graph.nodes:
        if node.target in (aten.view.default, aten._unsafe_view.default) and len(node.all_input_nodes) == 1:
            source = operand(node, 0)
            is_new = role_of(source) is Role.VALUE and source.target is not operator.getitem and len(source.users) == 1
            if is_new and is_contiguous_or_false(example(source)):
                node.target = aten.view_copy.default


def partition(module: GraphModule, remade: Container[int]) -> GraphModule:
    """An equivalent module, which takes its arguments as one list and empties it.

    The results at the positions `remade` stand for an argument or a view of one, and so may share its memory.
    """
    _absorb_reshapes(module.graph)
    graph = _Partition(module.graph, remade).graph
    graph.set_codegen(torch.fx.graph._BoxedCodeGen())
    return GraphModule(module, graph)
