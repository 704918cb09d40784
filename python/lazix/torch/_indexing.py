"""ATen operators that read or write by index or by mask."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import Node

from ._numpy import Array, as_type, is_constant, lazix, np
from ._table import Role, along, dtype_of, has_axes, real, translates

Indices = Sequence[Array | None]
REDUCTIONS = {
    "sum": "add",
    "add": "add",
    "prod": "multiply",
    "multiply": "multiply",
    "amax": "maximum",
    "amin": "minimum",
}


def _subscript(indices: Indices) -> tuple[Any, ...]:
    """PyTorch reads uint8 as a mask."""
    return tuple(slice(None) if i is None else as_type(i, "bool") if i.dtype == "uint8" else i for i in indices)


def _strict(index: Array) -> Array:
    """For operators that refuse negative indices: as unsigned numbers, those are out of range."""
    return as_type(index, "uint64")


def _own_positions(index: Array, dim: int) -> tuple[Array, ...]:
    """The subscript of gather and scatter: `index` on one axis, and each element's own position on the others."""
    axes = range(index.ndim)
    own = [np.arange(index.shape[axis])[tuple(slice(None) if a == axis else None for a in axes)] for axis in axes]
    own[dim] = _strict(index)
    return tuple(own)


def _same_rank(x: torch.Tensor, dim: int, index: torch.Tensor, src: Any = None, *_: Any, **__: Any) -> bool:
    return x.dim() == index.dim() > 0 and (not isinstance(src, torch.Tensor) or src.dim() == x.dim())


def _has_rows(x: torch.Tensor, dim: int, index: torch.Tensor, src: Any = None, *_: Any, **__: Any) -> bool:
    return x.dim() > 0 and (not isinstance(src, torch.Tensor) or src.dim() == x.dim())


@translates("index.Tensor _unsafe_index.Tensor")
def index(node: Node, x: Array, indices: Indices) -> Array:
    return x[_subscript(indices)]


@translates("index_put _unsafe_index_put", Role.WRITE)
def index_put(x: Array, indices: Indices, values: Array, accumulate: bool = False) -> None:
    if accumulate:
        np.add.at(x, _subscript(indices), values)
    else:
        x[_subscript(indices)] = values


@translates("index_select", covers=has_axes)
def index_select(node: Node, x: Array, dim: int, index: Array) -> Array:
    return x[along(x, dim, _strict(index.ravel()))]


@translates("embedding")
def embedding(node: Node, weight: Array, indices: Array, *_: Any) -> Array:
    return weight[_strict(indices)]


@translates("embedding_dense_backward", covers=lambda grad, indices, rows, padding, scaled: not scaled)
def embedding_backward(node: Node, grad: Array, indices: Array, rows: Any, padding: Any, scaled: bool) -> Array:
    total = np.zeros((rows, grad.shape[-1]), grad.dtype)
    np.add.at(total, _strict(indices), np.where((indices != padding)[..., None], grad, 0))
    return total


def _is_plain_bag(
    weight: Any, indices: Any, offsets: Any, scaled: bool = False, mode: int = 0, sparse: bool = False,
    weights: Any = None, with_end: bool = False, padding: int = -1,
) -> bool:  # fmt: skip
    return mode in (0, 1) and padding < 0 and offsets.shape[0] > int(with_end)


def _bag_size(offsets: Any) -> Any:
    """How many rows each bag has, where the offsets are those that PyTorch makes for indices of rank 2."""
    evenly = offsets.target is torch.ops.aten.arange.start_step and len(offsets.args) == 3 and offsets.args[0] == 0
    return offsets.args[2] if evenly and isinstance(offsets.args[2], int) else None


@translates("_embedding_bag_forward_only", covers=_is_plain_bag)
def embedding_bag(
    node: Node, weight: Array, indices: Array, offsets: Array, scaled: bool = False, mode: int = 0,
    sparse: bool = False, weights: Array | None = None, with_end: bool = False, padding: int = -1,
) -> list[Array]:  # fmt: skip
    """Only the first result is ever used: the others are for a backward pass, which this operator does not have."""
    wide = "float64" if weight.dtype == "float64" else "float32"
    rows = as_type(weight[_strict(indices)], wide)
    if weights is not None:
        rows = rows * as_type(weights, wide)[:, None]
    size = _bag_size(node.args[2])
    if size and not with_end and is_constant(spare := rows.shape[0] - size * offsets.shape[0]) and spare == 0:
        sums, counts = rows.reshape((offsets.shape[0], size, rows.shape[1])).sum(1), size
    else:
        bounds = as_type(offsets if with_end else np.append(offsets, rows.shape[0]), "int64")
        counts = (bounds[1:] - bounds[:-1])[:, None]
        lazix.check(np.logical_and(counts >= 0, bounds[0] == 0), "offsets must start at 0 and never decrease")
        rows = np.concatenate([rows, np.zeros((1, rows.shape[1]), rows.dtype)])
        sums = np.where(counts > 0, np.add.reduceat(rows, bounds)[:-1], 0)
    return [as_type(sums / as_type(np.maximum(counts, 1), wide) if mode else sums, weight.dtype)]


@translates("gather", covers=_same_rank)
def gather(node: Node, x: Array, dim: int, index: Array, sparse_grad: bool = False) -> Array:
    return x[_own_positions(index, dim)]


@translates("take")
def take(node: Node, x: Array, index: Array) -> Array:
    return x.ravel()[index]


def _combine(x: Array, subscript: Any, src: Any, reduce: str | None, include_self: bool = True) -> None:
    src = as_type(src, x.dtype)
    if reduce is None or (not include_self and reduce in ("amax", "amin")):
        x[subscript] = src
    elif not include_self:
        x[subscript] = as_type(REDUCTIONS[reduce] == "multiply", x.dtype)
    if reduce is not None:
        getattr(np, REDUCTIONS[reduce]).at(x, subscript, src)


def _reduces(fits: Callable[..., bool]) -> Callable[..., bool]:
    return lambda x, dim, index, src, reduce, **_: fits(x, dim, index, src) and reduce in REDUCTIONS and real(x)


@translates("scatter.src scatter.value scatter.reduce scatter.value_reduce", Role.WRITE, _same_rank)
@translates("scatter_reduce.two", Role.WRITE, _reduces(_same_rank))
def scatter(x: Array, dim: int, index: Array, src: Any, reduce: str | None = None, include_self: bool = True) -> None:
    if getattr(src, "ndim", 0):
        src = src[tuple(slice(size) for size in index.shape)]
    _combine(x, _own_positions(index, dim), src, reduce, include_self)


@translates("scatter_add", Role.WRITE, _same_rank)
def scatter_add(x: Array, dim: int, index: Array, src: Array) -> None:
    scatter(x, dim, index, src, "sum")


@translates("index_copy", Role.WRITE, _has_rows)
@translates("index_reduce", Role.WRITE, _reduces(_has_rows))
def index_reduce(
    x: Array, dim: int, index: Array, source: Array, reduce: str | None = None, include_self: bool = True
) -> None:
    _combine(x, along(x, dim, _strict(index.ravel())), source, reduce, include_self)


@translates("index_add", Role.WRITE, _has_rows)
def index_add(x: Array, dim: int, index: Array, source: Array, alpha: Any = None) -> None:
    index_reduce(x, dim, index, source if alpha is None else source * as_type(alpha, x.dtype), "sum")


@translates("index_fill.int_Scalar index_fill.int_Tensor", Role.WRITE, has_axes)
def index_fill(x: Array, dim: int, index: Array, value: Any) -> None:
    x[along(x, dim, index.ravel())] = as_type(value, x.dtype)


@translates("masked_fill.Scalar masked_fill.Tensor")
def masked_fill(node: Node, x: Array, mask: Array, value: Any) -> Array:
    return np.where(mask, as_type(value, x.dtype), x)


def _broadcast(x: Array, other: Array) -> Array:
    return np.broadcast_to(x, np.equal(x, other).shape)


@translates("masked_select")
def masked_select(node: Node, x: Array, mask: Array) -> Array:
    return _broadcast(x, mask)[_broadcast(mask, x)]


@translates(
    "masked_scatter", Role.WRITE, lambda x, mask, source: torch.broadcast_shapes(x.shape, mask.shape) == x.shape
)
def masked_scatter(x: Array, mask: Array, source: Array) -> None:
    mask = _broadcast(mask, x)
    x[mask] = source.ravel()[np.arange(x[mask].shape[0])]


@translates("nonzero", covers=has_axes)
def nonzero(node: Node, x: Array) -> Array:
    return np.argwhere(x)


@translates("repeat_interleave.Tensor")
def repeat_interleave(node: Node, repeats: Array, output_size: Any = None) -> Array:
    owners = np.repeat(np.arange(repeats.shape[0]), repeats)
    if output_size is not None:
        lazix.check(owners.shape[0] == output_size, "output_size is not the sum of the repeats")
        owners = owners[np.arange(output_size)]
    return as_type(owners, dtype_of(node))


@translates("bincount", covers=lambda x, weights=None, minlength=0: weights is None)
def bincount(node: Node, x: Array, weights: None = None, minlength: Any = 0) -> Array:
    return np.bincount(x, minlength=minlength)
