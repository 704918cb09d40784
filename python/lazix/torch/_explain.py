"""Says what a compiled function does with some arguments, by running it on copies of them."""

import textwrap
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import GraphModule, Interpreter, Node
from torch.utils._pytree import tree_map_only

from ._backend import observers


class _Observer(Interpreter):
    def __init__(self, program: GraphModule, stage: str, after_each: bool, parts: list[str]) -> None:
        super().__init__(program)
        self.stage, self.after_each, self.parts = stage, after_each, parts
        self.kept: Counter[str] = Counter()

    def run_node(self, node: Node) -> Any:
        if segment := getattr(node.target, "segment", None):
            arguments, _ = self.fetch_args_kwargs_from_env(node)
            text = segment.build(arguments).dump(self.stage, self.after_each, tuple(arguments))
            if self.stage == "explain":
                names = dict.fromkeys(_name(part) for part in segment.nodes if hasattr(part.target, "_schema"))
                text = f"{segment.name} fuses {', '.join(names)}\n{textwrap.indent(text, '  ')}"
            self.parts.append(text.rstrip("\n") + "\n")
        elif (reason := node.meta.get("lazix_objection")) and hasattr(node.target, "_schema"):
            self.kept[f"{_name(node)}: {reason}"] += 1
        return super().run_node(node)


def _name(node: Node) -> str:
    return str(node.target).removesuffix(".default")


def _copy(tensor: torch.Tensor) -> torch.Tensor:
    storage = tensor.untyped_storage().clone()
    copy = tensor.new_empty(0).set_(storage, tensor.storage_offset(), tensor.shape, tensor.stride())
    return copy.requires_grad_(tensor.requires_grad)


def describe(compiled: Callable[..., Any], stage: str, after_each: bool, args: Any, kwargs: Any) -> str:
    parts: list[str] = []
    thread = threading.current_thread()

    def observe(program: GraphModule, arguments: list[Any]) -> Any:
        if threading.current_thread() is not thread:
            return program.forward(arguments)
        observer = _Observer(program, stage, after_each, parts)
        results = observer.run(*arguments, enable_io_processing=False)
        if stage == "explain":
            parts.extend(f"PyTorch runs {count} x {what}\n" for what, count in observer.kept.items())
        return results

    args, kwargs = tree_map_only(torch.Tensor, _copy, (args, kwargs))
    observers.append(observe)
    try:
        compiled(*args, **kwargs)
    finally:
        observers.remove(observe)
    return "".join(parts) or "No kernels: the function only makes views, or Dynamo captured no graph.\n"
