"""What torch.compile(f, backend="lazix") and lazix.jit(f) do with tensors."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import lazix
import lazix.torch
import numpy as np
import pytest
import torch
from torch.testing import assert_close


def compiled(function, **options):
    return torch.compile(function, backend=lazix.torch.backend, fullgraph=True, **options)


def launches(function, *args):
    before = lazix.kernel_launches()
    function(*args)
    return lazix.kernel_launches() - before


def agrees(function, fast, *args):
    """Compares results, their strides and the arguments afterwards with eager's."""
    mine, theirs = ([argument.clone() for argument in args] for _ in range(2))
    before = lazix.kernel_launches()
    assert_close(fast(*mine), function(*theirs), check_stride=True, equal_nan=True)
    assert_close(mine, theirs)
    assert lazix.kernel_launches() > before


def test_the_entry_point_names_the_back_end():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    value = project["entry-points"]["torch_dynamo_backends"]["lazix"]
    assert EntryPoint("lazix", value, "torch_dynamo_backends").load() is lazix.torch.backend


def test_lazix_alone_does_not_import_torch():
    program = "import sys, lazix, numpy; lazix.jit(lambda x: x + 1)(numpy.ones(3)); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_chain_of_operators_is_one_kernel():
    def embed(table, positions, ids):
        return (table[ids] * 8 + positions[: ids.shape[1]]).transpose(0, 1).contiguous()

    args = torch.randn(50, 8), torch.randn(9, 8), torch.randint(50, (3, 4))
    agrees(embed, compiled(embed), *args)
    assert launches(compiled(embed), *args) == 1


def test_a_compared_number_wraps_to_the_tensors_type():
    def compare(x):
        return x > 300, x == -1

    agrees(compare, compiled(compare), torch.tensor([0, 44, 45, 255], dtype=torch.uint8))


def test_bags_of_a_symbolic_size():
    def bags(table, ids):
        return torch.nn.functional.embedding_bag(ids, table, mode="sum")

    agrees(bags, compiled(bags, dynamic=True), torch.randn(5, 4), torch.randint(5, (3, 2)))


def test_matmul_stays_with_pytorch_and_explain_says_so():
    def layer(x, w, rows):
        return (x[rows] @ w).relu() + 1

    args = torch.randn(9, 4), torch.randn(4, 4), torch.tensor([8, 0, -1])
    agrees(layer, compiled(layer), *args)
    for text in (lazix.torch.explain(compiled(layer), *args), lazix.jit(layer).explain(*args)):
        assert "lazix_1 fuses aten.index.Tensor\n" in text
        assert "lazix_2 fuses aten.relu, aten.add.Tensor\n" in text
        assert "PyTorch runs 1 x aten.mm: lazix has no such operator" in text


def test_the_backward_pass_runs_lazix_kernels():
    def pick(x, rows):
        return (x[rows, ::2] * x[0, 1::2]).sum()

    x, rows = torch.randn(6, 4, requires_grad=True), torch.tensor([1, 1, 5])
    loss = compiled(pick)(x, rows)
    assert launches(loss.backward) > 0
    assert_close(x.grad, torch.autograd.grad(pick(x, rows), x)[0])


def write_cache(keys, k, slots):
    keys[slots // 4, :, slots % 4] = k


def write_through_views(keys, k, slots):
    keys[1:].transpose(1, 2)[slots % 4, 0] += k
    keys[0, :, ::2] = 1
    return keys[0] * 2


def read_before_writing(keys, k, slots):
    old = keys[slots % 4, :, 0] @ k.transpose(1, 2)
    doubled = keys * 2
    keys[slots % 4, :, 0] = k
    return old, doubled


def shift(keys, k, slots):
    keys[1:] = keys[:-1].clone()
    keys[0].mul_(k.amax())
    return keys[-1]


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("function", [write_cache, write_through_views, read_before_writing, shift])
def test_arguments_are_updated_in_place(function, dynamic):
    fast = compiled(function, dynamic=dynamic)
    agrees(function, fast, torch.randn(5, 2, 4, 6), torch.randn(3, 2, 6), torch.tensor([9, 2, 16]))
    agrees(function, fast, torch.randn(7, 2, 4, 6), torch.randn(2, 2, 6), torch.tensor([1, 27]))


def write_and_return(keys, k, slots):
    write_cache(keys, k, slots)
    return keys, keys[:3].transpose(1, 2)


def write_and_attend(keys, k, slots):
    keys[:, :, 1].index_copy_(0, slots // 4, k)
    return keys[:3, :, 1] @ k.transpose(1, 2)


@pytest.mark.parametrize("function", [write_cache, write_and_return, write_and_attend])
def test_a_small_write_touches_little_of_a_large_tensor(function):
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    fast, k, slots = compiled(function, dynamic=True), torch.randn(3, 2, 64), torch.tensor([9, 2, 16])
    fast(torch.zeros(5, 2, 4, 64), k, slots)
    keys, before = torch.empty(2**19, 2, 4, 64), resident_bytes()
    _results = fast(keys, k, slots)
    assert resident_bytes() - before < keys.nbytes / 8
    assert_close(keys[2, :, 1], k[0])


def test_a_write_is_seen_by_autograds_version_counter():
    keys, weight = torch.ones(5, 2, 4, 6), torch.ones(6, requires_grad=True)
    loss = (keys * weight).sum()
    compiled(write_cache)(keys, torch.randn(1, 2, 6), torch.tensor([3]))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_overlapping_arguments_and_strided_writes():
    def update(a, b):
        a.add_(1)
        return b * 2

    for part in (lambda x: (x[1:], x[:-1]), lambda x: (x.T[::2], x.T[1::2])):
        mine, theirs = torch.arange(24.0).view(4, 6), torch.arange(24.0).view(4, 6)
        assert_close(compiled(update)(*part(mine)), update(*part(theirs)))
        assert_close(mine, theirs)


LAYOUTS = {
    "transposed": lambda: torch.randn(2, 3, 5, 4).transpose(2, 3),
    "channels_last": lambda: torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last),
    "stepped": lambda: torch.randn(3, 3, 8, 5)[1:, :, ::2],
    "expanded": lambda: torch.randn(2, 1, 4, 5).expand(2, 3, 4, 5),
    "unit_axes": lambda: torch.randn(1, 3, 1, 5).permute(2, 3, 0, 1),
}


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_results_have_the_strides_that_pytorch_expects(layout, dynamic):
    def several(x):
        return x + 1, x.permute(3, 0, 1, 2).clone(), x.flip(1), torch.cat([x, x], 1), (x * 2)[:, 1:], x.half()

    x = LAYOUTS[layout]()
    for got, want in zip(compiled(several, dynamic=dynamic)(x), several(x), strict=True):
        assert_close(got, want)
        assert got.squeeze().stride() == want.squeeze().stride()


def test_a_returned_view_shares_memory():
    x = torch.zeros(4, 3)
    view, other = compiled(lambda x: (x[1:].T, x + 1))(x)
    view += 5
    assert x.sum() == 45 and other.sum() == 12


def test_equal_results_are_separate_tensors():
    first, second = compiled(lambda x: (x + 1, x + 1))(torch.zeros(4))
    first += 1
    assert_close(second, torch.ones(4))
    assert first.share_memory_().sum() == 8


def test_dynamic_sizes_compile_once():
    def merge(x):
        return x.transpose(1, 2).reshape(x.shape[0], x.shape[2], -1)[:, 1:] * x.shape[1]

    fast = compiled(merge, dynamic=True)
    agrees(merge, fast, torch.randn(2, 3, 4, 5))
    with torch.compiler.set_stance("fail_on_recompile"):
        for shape in ((3, 5, 7, 2), (6, 2, 9, 11)):
            agrees(merge, fast, torch.randn(shape))


def test_masks_stay_in_the_graph():
    def keep(x, score):
        kept = x[score > 0]
        return kept[:, :2] * 2, kept.sum(0)

    fast = lazix.jit(keep)
    for score in (torch.randn(30), -torch.ones(30), torch.ones(30)):
        agrees(keep, fast, torch.randn(30, 3), score)
    assert "PyTorch runs" not in fast.explain(torch.randn(30, 3), score)
    assert not torch._dynamo.config.capture_dynamic_output_shape_ops


def test_a_masked_update():
    def update(x, y, mask):
        x[mask] = y[mask] * 2
        x[x < -1] = 0

    agrees(update, lazix.jit(update), torch.randn(40), torch.randn(40), torch.rand(40) < 0.5)


def test_jit_follows_the_library_of_its_arguments():
    def mixed(x, i):
        return x[0, :, i] / 2, x.transpose(0, 1, 2) if isinstance(x, np.ndarray) else x.transpose(0, 1) + 1.5

    fast, x, i = lazix.jit(mixed), torch.arange(24).view(2, 3, 4), torch.tensor([0, 3])
    agrees(mixed, fast, x, i)
    for got, want in zip(fast(x.numpy(), i.numpy()), mixed(x.numpy(), i.numpy()), strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def test_jit_takes_modules_methods_containers_and_other_jitted_functions():
    double = lazix.jit(lambda x: x[::2] * 2)

    class Model(torch.nn.Embedding):
        @lazix.jit
        def pooled(self, batch):
            return double(self(batch["ids"])).sum(0)

    model, ids = Model(9, 4), torch.tensor([1, 8, 3])
    agrees(model, lazix.jit(model), ids)
    assert_close(model.pooled({"ids": ids}), model(ids)[::2].sum(0) * 2)
    assert lazix.torch.explain(model.pooled, {"ids": ids}).count(" fuses ") == 1


def test_a_function_of_numpy_arrays_works_within_torch_compile():
    double = lazix.jit(lambda x: x[::2] * 2)
    outer = torch.compile(lambda x: torch.from_numpy(double((x + 1).numpy())) + 1, backend=lazix.torch.backend)
    assert_close(outer(torch.arange(4.0)), torch.tensor([3.0, 7.0]))
    assert double.versions == 1


def test_explain_changes_no_argument():
    keys = torch.zeros(5, 2, 4, 6)
    assert "index_put" in lazix.jit(write_cache).dump(keys, torch.ones(1, 2, 6), torch.tensor([3]))
    assert not keys.any()


def test_a_bad_index_names_the_line_and_writes_nothing():
    keys = torch.zeros(5, 2, 4, 6)
    with pytest.raises(IndexError, match=r"test_torch_backend.py:\d+: index 5 is out of bounds for axis 0 with size 5"):
        compiled(write_cache)(keys, torch.ones(2, 2, 6), torch.tensor([3, 20]))
    assert not keys.any()
    with pytest.raises(RuntimeError, match="index -1 is out of bounds"):
        compiled(lambda x, i: x.gather(0, i))(torch.ones(3), torch.tensor([-1]))


def test_other_faults_are_runtime_errors_as_in_pytorch():
    with pytest.raises(RuntimeError, match="division by zero"):
        compiled(lambda x: 6 // x)(torch.tensor([3, 0]))


@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.float16, torch.bfloat16, torch.complex64], ids=str)
def test_other_types(dtype):
    def move(x, i):
        x[i, 1:] = x[0, :-1].clone()
        return x.T[i] * x[0, 0], x.roll(1, 0) + 1

    agrees(move, compiled(move), (torch.rand(4, 4) * 3).to(dtype), torch.tensor([1, 3]))


@pytest.mark.parametrize("mode", ["sum", "mean"])
def test_embedding_bags(mode):
    def bags(table, ids, offsets):
        bag = torch.nn.functional.embedding_bag
        return bag(ids, table, mode=mode), bag(ids.flatten(), table, offsets, mode=mode)

    agrees(bags, compiled(bags), torch.randn(20, 5), torch.randint(20, (3, 4)), torch.tensor([0, 2, 2, 12]))


def test_sorts_are_stable():
    def order(x):
        return *x.sort(stable=True), *x.sort(dim=0, descending=True, stable=True)

    agrees(order, compiled(order), torch.randint(4, (9, 7)).float())


def test_lazix_runs_on_pytorchs_threads():
    x, fast = torch.randn(2000, 2000), compiled(lambda x: x.T.contiguous())
    expected = x.T.contiguous()
    compiled(lambda x: x + 1)(torch.ones(1))
    before = len(os.listdir("/proc/self/task"))
    assert_close(fast(x), expected)
    assert len(os.listdir("/proc/self/task")) <= before


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_tensors_on_the_current_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        args = torch.randn(5, 2, 4, 6).cuda(), torch.randn(3, 2, 6).cuda(), torch.tensor([9, 2, 16]).cuda()
        agrees(write_through_views, compiled(write_through_views), *args)
