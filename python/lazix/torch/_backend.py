"""The torch.compile back end: AOTAutograd gives forward and backward ATen graphs, and each is partitioned."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._decomp import get_decompositions
from torch._dynamo.backends.common import aot_autograd
from torch._functorch._aot_autograd.schemas import OutputType
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import GraphModule

from . import _arithmetic, _indexing, _layout  # noqa: F401  (they fill the table)
from ._partition import partition

# Operators that PyTorch can spell with those in the table. Softmax and the normalisations are not among them, since
# its own kernels for those are already fused.
_DECOMPOSED = """
    addcdiv addcmul diag_embed diagonal_backward eye gelu gelu_backward hardtanh_backward leaky_relu leaky_relu_backward
    lerp masked_scatter_backward nan_to_num rot90 select_backward sigmoid_backward silu silu_backward slice_backward
    tanh_backward threshold threshold_backward unfold_backward count_nonzero channel_shuffle alias_copy expand_copy
    permute_copy squeeze_copy t_copy transpose_copy unsqueeze_copy narrow_copy unfold_copy diagonal_copy
"""

# While this has an item, graphs are given to it to run.
observers: list[Callable[[GraphModule, list[Any]], Any]] = []


def _views_of_arguments(module: GraphModule) -> set[int]:
    """The results of an inference graph that AOTAutograd makes again from the arguments, once they are updated."""
    facts = torch._guards.TracingContext.get().fw_metadata
    first = len(facts.tokens) + facts.num_mutated_inp_runtime_indices
    if len(module.graph.output_node().args[0]) != first + len(facts.output_info) + facts.num_intermediate_bases:
        return set()  # tensor subclasses have been taken apart
    kinds = OutputType.is_input, OutputType.alias_of_input
    return {at for at, result in enumerate(facts.output_info, first) if result.output_type in kinds}


def _compile_graph(
    module: GraphModule, examples: Sequence[Any], is_inference: bool = False
) -> Callable[[list[Any]], Any]:
    program = partition(module, _views_of_arguments(module) if is_inference else ())
    forward = program.forward

    def run(arguments: list[Any]) -> Any:
        return observers[-1](program, arguments) if observers else forward(arguments)

    run._boxed_call = True  # type: ignore[attr-defined]
    return run


def backend(module: GraphModule, examples: Sequence[Any]) -> Callable[..., Any]:
    """The back end that `torch.compile(f, backend="lazix")` names."""
    compiler = aot_autograd(
        fw_compiler=_compile_graph,
        inference_compiler=functools.partial(_compile_graph, is_inference=True),
        partition_fn=min_cut_rematerialization_partition,
        decompositions=dict(get_decompositions([getattr(torch.ops.aten, name) for name in _DECOMPOSED.split()])),
        keep_inference_input_mutations=True,
    )
    return compiler(module, examples)
