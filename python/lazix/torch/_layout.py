"""ATen operators that make tensors, or rearrange them without looking at their elements."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Node

from ._numpy import Array, as_type, greatest, is_constant, least, np
from ._table import Role, along, dtype_of, example, has_axes, real, translates

Sizes = Sequence[Any]


@translates("alias detach lift_fresh", Role.VIEW)
def alias(x: Array) -> Array:
    return x


@translates("view _unsafe_view", Role.VIEW)
def view(x: Array, size: Sizes) -> Array:
    return x.reshape(tuple(size))


@translates("view_copy")
def reshaped_copy(node: Node, x: Array, size: Sizes) -> Array:
    return view(x, size)


@translates("permute", Role.VIEW)
def permute(x: Array, dims: Sizes) -> Array:
    return np.transpose(x, tuple(dims))


@translates("t transpose.int", Role.VIEW)
def transpose(x: Array, dim0: int = 0, dim1: int = -1) -> Array:
    return np.swapaxes(x, dim0, dim1) if x.ndim else x


@translates("expand", Role.VIEW)
def expand(x: Array, size: Sizes, implicit: bool = False) -> Array:
    added = len(size) - x.ndim
    sizes = [x.shape[at - added] if is_constant(n) and n == -1 else n for at, n in enumerate(size)]
    return np.broadcast_to(x, tuple(sizes))


@translates("unsqueeze", Role.VIEW)
def unsqueeze(x: Array, dim: int) -> Array:
    return np.expand_dims(x, dim)


@translates("squeeze squeeze.dim squeeze.dims", Role.VIEW)
def squeeze(x: Array, dim: int | Sequence[int] | None = None) -> Array:
    """Dynamo makes a constant of every size that is 1."""
    dims = range(x.ndim) if dim is None or not x.ndim else [dim] if isinstance(dim, int) else dim
    return np.squeeze(x, tuple(d for d in dims if is_constant(x.shape[d]) and x.shape[d] == 1))


@translates("select.int", Role.VIEW)
@translates("select_scatter", Role.WRITE_BACK)
def select(x: Array, dim: int, index: Any) -> Array:
    return x[along(x, dim, index)]


@translates("slice.Tensor", Role.VIEW)
@translates("slice_scatter", Role.WRITE_BACK)
def slice_(x: Array, dim: int = 0, start: Any = None, end: Any = None, step: Any = 1) -> Array:
    return x[along(x, dim, slice(start, end, step))]


@translates("diagonal", Role.VIEW)
def diagonal(x: Array, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Array:
    return np.diagonal(x, offset, dim1, dim2)


@translates("diagonal_scatter", Role.WRITE)
def diagonal_scatter(x: Array, src: Array, offset: int = 0, dim1: int = 0, dim2: int = 1) -> None:
    steps = np.arange(src.shape[-1])
    np.moveaxis(x, (dim1, dim2), (-2, -1))[..., steps + max(-offset, 0), steps + max(offset, 0)] = src


@translates("unfold", Role.VIEW, has_axes)
def unfold(x: Array, dimension: int, size: int, step: int) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(x, size, dimension % x.ndim)
    return slice_(windows, dimension % x.ndim, step=step)


@translates("split_with_sizes", Role.VIEW)
def split_with_sizes(x: Array, split_sizes: Sizes, dim: int = 0) -> list[Array]:
    parts, start = [], 0
    for size in split_sizes:
        parts.append(slice_(x, dim, start, start + size))
        start = start + size
    return parts


class _Parts:
    """The tensors that split and unbind return. Their number may be symbolic, but each is asked for by a constant."""

    def __init__(self, x: Array, dim: int, size: Any) -> None:
        self.x, self.dim, self.size = x, dim, size

    def __getitem__(self, at: int) -> Array:
        if self.size is None:
            return select(self.x, self.dim, at)
        return slice_(self.x, self.dim, at * self.size, (at + 1) * self.size)


@translates("split.Tensor", Role.VIEW)
def split(x: Array, split_size: Any, dim: int = 0) -> _Parts:
    return _Parts(x, dim, split_size)


@translates("unbind.int", Role.VIEW)
def unbind(x: Array, dim: int = 0) -> _Parts:
    return _Parts(x, dim, None)


@translates("clone lift_fresh_copy")
@translates("_to_copy", covers=lambda x, dtype=None, **_: not x.is_complex() or dtype is None or dtype.is_complex)
def convert(node: Node, x: Array, **_: Any) -> Array:
    return as_type(x, dtype_of(node))


@translates("copy", Role.WRITE, real)
@translates("fill.Scalar fill.Tensor zero", Role.WRITE)
@translates("copy_", Role.EFFECT, lambda x, src, *_: x.dtype == src.dtype)
def overwrite(x: Array, src: Any = 0, non_blocking: bool = False) -> None:
    x[...] = as_type(src, x.dtype)


@translates("full zeros empty.memory_format")
def full(node: Node, size: Sizes, fill_value: Any = 0, **_: Any) -> Array:
    return np.broadcast_to(as_type(fill_value, dtype_of(node)), tuple(size))


@translates("new_full new_zeros new_empty")
def new_full(node: Node, x: Array, size: Sizes, fill_value: Any = 0, **_: Any) -> Array:
    return full(node, size, fill_value)


@translates("full_like zeros_like empty_like")
def full_like(node: Node, x: Array, fill_value: Any = 0, **_: Any) -> Array:
    return full(node, x.shape, fill_value)


translates("ones")(lambda node, size, **_: full(node, size, 1))
translates("new_ones")(lambda node, x, size, **_: full(node, size, 1))
translates("ones_like")(lambda node, x, **_: full(node, x.shape, 1))
translates("scalar_tensor")(lambda node, s, **_: full(node, (), s))


def _are_integers(*bounds: Any, **_: Any) -> bool:
    return all(isinstance(bound, int | torch.SymInt) for bound in bounds)


@translates("arange arange.start arange.start_step", covers=_are_integers)
def arange(node: Node, *bounds: Any, **_: Any) -> Array:
    return as_type(np.arange(*bounds), dtype_of(node))


@translates("cat")
def cat(node: Node, tensors: Sequence[Array], dim: int = 0) -> Array:
    rank = example(node).dim()  # a tensor of shape (0,) may be joined to any others, and is skipped
    return np.concatenate([as_type(x, dtype_of(node)) for x in tensors if x.ndim == rank], dim)


@translates("stack")
def stack(node: Node, tensors: Sequence[Array], dim: int = 0) -> Array:
    return np.stack([as_type(x, dtype_of(node)) for x in tensors], dim)


@translates("flip", covers=has_axes)
def flip(node: Node, x: Array, dims: Sequence[int]) -> Array:
    return np.flip(x, tuple(dims))


@translates("roll", covers=has_axes)
def roll(node: Node, x: Array, shifts: Sizes, dims: Sequence[int] = ()) -> Array:
    return np.roll(x, tuple(shifts), tuple(dims)) if dims else np.roll(x, shifts[0])


@translates("repeat")
def repeat(node: Node, x: Array, repeats: Sizes) -> Array:
    return np.tile(x, tuple(repeats))


translates("tril")(lambda node, x, diagonal=0: np.tril(x, diagonal))
translates("triu")(lambda node, x, diagonal=0: np.triu(x, diagonal))


def _widths(x: Array, pad: Sizes) -> list[tuple[Any, Any]]:
    """PyTorch lists the last axis first."""
    pairs = list(zip(pad[::2], pad[1::2], strict=True))
    return [(0, 0)] * (x.ndim - len(pairs)) + pairs[::-1]


@translates("constant_pad_nd", covers=has_axes)
def constant_pad(node: Node, x: Array, pad: Sizes, value: Any = 0) -> Array:
    widths = _widths(x, pad)
    grown = tuple((greatest(before, 0), greatest(after, 0)) for before, after in widths)
    x = np.pad(x, grown, constant_values=as_type(value, x.dtype))
    crops = zip(widths, x.shape, strict=True)
    return x[tuple(slice(-least(before, 0), size + least(after, 0)) for (before, after), size in crops)]


def _only_grows(x: torch.Tensor, padding: Sizes) -> bool:
    return all(isinstance(width, int) and width >= 0 for width in padding)


for _name, _mode in (("reflection", "reflect"), ("replication", "edge")):
    translates(f"{_name}_pad1d {_name}_pad2d {_name}_pad3d", covers=_only_grows)(
        lambda node, x, padding, mode=_mode: np.pad(x, tuple(_widths(x, padding)), mode)
    )


def _regroup(x: Array, parts: Sizes, order: Sequence[int], joined: Sizes) -> Array:
    batch = x.shape[:-3]
    return x.reshape((math.prod(batch), *parts)).transpose((0, *order)).reshape((*batch, *joined))


@translates("pixel_shuffle")
def pixel_shuffle(node: Node, x: Array, side: int) -> Array:
    depth, height, width = x.shape[-3] // side**2, x.shape[-2], x.shape[-1]
    return _regroup(x, (depth, side, side, height, width), (1, 4, 2, 5, 3), (depth, height * side, width * side))


@translates("pixel_unshuffle")
def pixel_unshuffle(node: Node, x: Array, side: int) -> Array:
    depth, height, width = x.shape[-3], x.shape[-2] // side, x.shape[-1] // side
    return _regroup(x, (depth, height, side, width, side), (1, 3, 5, 2, 4), (depth * side**2, height, width))
