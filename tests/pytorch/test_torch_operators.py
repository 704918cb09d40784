"""PyTorch's own OpInfo samples give eager's results and gradients."""

import lazix
import lazix.torch
import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

op_db = pytest.importorskip("torch.testing._internal.common_methods_invocations").op_db

INDEXING = """
    __getitem__ index_put index_select index_add index_copy index_fill index_reduce.amax index_reduce.amin
    index_reduce.prod gather scatter scatter_add scatter_reduce.sum scatter_reduce.prod scatter_reduce.amax
    scatter_reduce.amin take take_along_dim masked_fill masked_select masked_scatter nonzero argwhere where
    repeat_interleave nn.functional.embedding tril triu bincount
"""
VIEWS = """
    view view_as reshape reshape_as flatten unflatten ravel permute transpose t T mT movedim expand expand_as
    broadcast_to squeeze squeeze.multiple unsqueeze select narrow slice diagonal unfold split split.list_args
    split_with_sizes chunk unbind tensor_split select_scatter slice_scatter diagonal_scatter diag_embed diag cat stack
    hstack flip roll rot90 repeat tile constant_pad_nd nn.functional.pad.constant nn.functional.pad.reflect
    nn.functional.pad.replicate nn.functional.pad.circular nn.functional.pixel_shuffle nn.functional.pixel_unshuffle
    contiguous clone
"""
ARITHMETIC = """
    add sub rsub mul neg div.no_rounding_mode div.trunc_rounding div.floor_rounding remainder fmod pow clamp maximum
    minimum abs sign floor round sqrt rsqrt exp log sigmoid tanh erf atan2 eq lt ge logical_and logical_not bitwise_xor
    bitwise_left_shift isnan nn.functional.relu nn.functional.gelu sum mean prod amax amin any all argmax
    max.reduction_with_dim cumsum bucketize full_like
"""
INFOS = {".".join(filter(None, (info.name, info.variant_test_name))): info for info in op_db}
BATCH = 6  # samples in one compiled function, since tracing costs more than running


def run_all(operator, calls):
    """A view would be left to PyTorch, so each result is copied."""
    return [tree_map_only(torch.Tensor, torch.clone, operator(x, *args, **kwargs)) for x, args, kwargs in calls]


def differentiable(values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor) and leaf.requires_grad]


def gradients(results, calls):
    torch.manual_seed(0)
    outputs = differentiable(results)
    weights = [torch.randn(output.shape, dtype=output.dtype) for output in outputs]
    return torch.autograd.grad(outputs, differentiable(calls), weights, materialize_grads=True) if outputs else ()


def is_traceable(name, sample):
    """False where Dynamo cannot make one graph of the call for any back end."""
    if name == "masked_select":  # it bounds the result by the input's size before broadcasting
        return torch.broadcast_shapes(sample.input.shape, sample.args[0].shape) == sample.input.shape
    if name in ("narrow", "tensor_split"):
        return not any(map(torch.is_tensor, sample.args))
    return not any(sample.kwargs.get(option) for option in ("sparse", "sparse_grad", "max_norm"))


def compare(name, dtype, with_gradients=False, dynamic=False):
    info = INFOS[name]
    samples = info.sample_inputs("cpu", dtype, requires_grad=with_gradients)
    samples = [(sample.input, sample.args, sample.kwargs) for sample in samples if is_traceable(name, sample)]
    before = lazix.kernel_launches()
    for start in range(0, len(samples), BATCH):
        calls = samples[start : start + BATCH]
        torch._dynamo.reset()
        with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
            got = torch.compile(run_all, backend=lazix.torch.backend, dynamic=dynamic, fullgraph=True)(info.op, calls)
        want = run_all(info.op, calls)
        torch.testing.assert_close(got, want, equal_nan=True, msg=lambda text, n=start: f"from sample {n}: {text}")
        if with_gradients:
            torch.testing.assert_close(gradients(got, calls), gradients(want, calls), equal_nan=True)
    assert lazix.kernel_launches() > before


def supporting(names, dtype):
    return [name for name in names.split() if dtype in INFOS[name].supported_dtypes("cpu")]


@pytest.mark.parametrize("name", supporting(INDEXING + VIEWS, torch.float64))
def test_indexing_and_views_with_gradients(name):
    compare(name, torch.float64, INFOS[name].supports_autograd)


@pytest.mark.parametrize("name", supporting(INDEXING + VIEWS, torch.int32))
def test_indexing_and_views_with_dynamic_sizes(name):
    compare(name, torch.int32, dynamic=True)


@pytest.mark.parametrize(
    "name, dtype",
    [(name, dtype) for dtype in (torch.float32, torch.int16) for name in supporting(ARITHMETIC, dtype)],
    ids=str,
)
def test_arithmetic(name, dtype):
    compare(name, dtype)
