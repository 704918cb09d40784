"""Elementwise ATen operators and reductions. Tracing has applied PyTorch's promotion already, so operands are cast to
the type that it chose, and NumPy's promotion never comes into play."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import Node

from ._numpy import DTYPES, Array, as_type, is_array, is_constant, lazix, np
from ._table import Role, along, always, dtype_of, example, real, real_with_axes, translates

Dims = int | Sequence[int] | None


def _widened(x: Any, dtype: Any) -> Array:
    """PyTorch computes with half-precision floats as float32, and rounds each operator's result."""
    wide = "float32" if dtype.name in ("float16", "bfloat16") else dtype
    return as_type(as_type(x, dtype) if is_array(x) else x, wide)


def elementwise(names: str, function: Callable[..., Any], covers: Callable[..., bool] = real) -> None:
    @translates(names, covers=covers)
    def translate(node: Node, *operands: Any, **options: Any) -> Array:
        dtype = dtype_of(node)
        return as_type(function(*(x if x is None else _widened(x, dtype) for x in operands), **options), dtype)


def comparison(name: str, function: str) -> None:
    @translates(f"{name}.Tensor {name}.Scalar", covers=real)
    def translate(node: Node, a: Array, b: Any) -> Array:
        dtype = DTYPES[torch.result_type(*example(node.args))]
        return getattr(np, function)(as_type(a, dtype), as_type(b, dtype))


def _numpy(name: str) -> Callable[..., Any]:
    return lambda *operands: getattr(np, name)(*operands)


def _scaled(x: Array, alpha: Any) -> Array:
    return x if alpha is None else x * as_type(alpha, x.dtype)


def _divisor(b: Array) -> Array:
    if b.dtype.kind in "iu":
        lazix.check(b != 0, "integer division by zero", "zero division")
    return b


def _divide(a: Array, b: Array, rounding_mode: str | None = None) -> Array:
    if rounding_mode == "floor":
        return np.floor_divide(a, _divisor(b))
    if rounding_mode == "trunc":
        return np.floor_divide(a - np.fmod(a, _divisor(b)), b) if a.dtype.kind in "iu" else np.trunc(a / b)
    return a / b


def _rounding(name: str) -> Callable[[Array], Array]:
    return lambda x: getattr(np, name)(x) if x.dtype.kind == "f" else x


def _clamp(x: Array, low: Array | None = None, high: Array | None = None) -> Array:
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def _gives_floats(*operands: Any) -> bool:
    return real(*operands) and torch.result_type(*operands).is_floating_point


elementwise("add.Tensor add.Scalar", lambda a, b, alpha=None: a + _scaled(b, alpha), always)
elementwise("sub.Tensor sub.Scalar", lambda a, b, alpha=None: a - _scaled(b, alpha), always)
elementwise("rsub.Tensor rsub.Scalar", lambda a, b, alpha=None: b - _scaled(a, alpha), always)
elementwise("mul.Tensor mul.Scalar", _numpy("multiply"), always)
elementwise("neg", _numpy("negative"), always)
elementwise("div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode", _divide)
elementwise("floor_divide floor_divide.Scalar", lambda a, b: _divide(a, b, "floor"))
elementwise("remainder.Tensor remainder.Scalar", lambda a, b: np.remainder(a, _divisor(b)))
elementwise("fmod.Tensor fmod.Scalar", lambda a, b: np.fmod(a, _divisor(b)))
elementwise("pow.Tensor_Tensor pow.Scalar", _numpy("power"), _gives_floats)
elementwise(
    "clamp clamp.Tensor clamp_min clamp_min.Tensor hardtanh", _clamp, lambda x, *bounds: real(x) and bool(bounds)
)
elementwise("clamp_max clamp_max.Tensor minimum", _numpy("minimum"))
elementwise("relu", lambda x: np.maximum(x, 0))
elementwise("reciprocal", lambda x: 1 / x)
elementwise("rsqrt", lambda x: 1 / np.sqrt(x))
elementwise("sigmoid", lambda x: 1 / (1 + np.exp(-x)))
elementwise("erf", lambda x: lazix.erf(x))
elementwise("sign sgn", lambda x: as_type(x > 0, "int8") - as_type(x < 0, "int8"))
elementwise("bitwise_not", _numpy("invert"))
elementwise("round", _rounding("rint"))
elementwise("__lshift__.Tensor __lshift__.Scalar", _numpy("left_shift"))
elementwise("__rshift__.Tensor __rshift__.Scalar", _numpy("right_shift"))
for _name in ("abs", "maximum", "sqrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "hypot"):
    elementwise(_name, _numpy(_name))
for _name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "logical_and", "logical_or", "logical_xor", "logical_not"):
    elementwise(_name, _numpy(_name))
for _name in ("asin", "acos", "atan", "atan2"):
    elementwise(_name, _numpy(f"arc{_name[1:]}"))
for _name in ("floor", "ceil", "trunc"):
    elementwise(_name, _rounding(_name))
for _name in ("bitwise_and", "bitwise_or", "bitwise_xor"):
    elementwise(f"{_name}.Tensor {_name}.Scalar", _numpy(_name))
for _name in ("left_shift", "right_shift"):
    elementwise(f"bitwise_{_name}.Tensor bitwise_{_name}.Tensor_Scalar", _numpy(_name))
for _name, _function in zip(
    ("eq", "ne", "lt", "le", "gt", "ge"),
    ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
    strict=True,
):
    comparison(_name, _function)
translates("isnan", covers=real)(lambda node, x: np.isnan(x))
translates("isinf", covers=real)(lambda node, x: np.isinf(x))


@translates("pow.Tensor_Scalar", covers=lambda x, y: _gives_floats(x, y) or (type(y) is int and y >= 0 and real(x)))
def power(node: Node, x: Array, exponent: Any) -> Array:
    """PyTorch multiplies out the commonest powers, too."""
    x = _widened(x, dtype_of(node))
    if is_constant(exponent) and exponent in (2, 3, 0.5):
        return as_type(x * x if exponent == 2 else x * x * x if exponent == 3 else np.sqrt(x), dtype_of(node))
    return as_type(np.power(x, as_type(exponent, x.dtype)), dtype_of(node))


@translates("where.self")
def where(node: Node, condition: Array, a: Array, b: Array) -> Array:
    return np.where(condition, as_type(a, dtype_of(node)), as_type(b, dtype_of(node)))


@translates("_assert_scalar", Role.EFFECT)
def assert_scalar(condition: Any, message: str) -> None:
    lazix.check(condition, message)


def _axes(dim: Dims) -> Any:
    """An empty list means every axis."""
    return dim if dim is None or isinstance(dim, int) else tuple(dim) or None


def reduction(names: str, function: str) -> None:
    @translates(names, covers=real_with_axes)
    def translate(node: Node, x: Array, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Array:
        return as_type(getattr(np, function)(_widened(x, dtype_of(node)), _axes(dim), keepdims=keepdim), dtype_of(node))


reduction("sum sum.dim_IntList", "sum")
reduction("prod prod.dim_int", "prod")
reduction("mean mean.dim", "mean")
reduction("amax max", "max")
reduction("amin min", "min")
reduction("any any.dim", "any")
reduction("all all.dim", "all")

for _name in ("max", "min"):

    @translates(f"arg{_name}", covers=real_with_axes)
    def position(node: Node, x: Array, dim: int | None = None, keepdim: bool = False, name: str = _name) -> Array:
        return getattr(np, f"arg{name}")(x, dim, keepdims=keepdim)

    @translates(f"{_name}.dim", covers=real_with_axes)
    def extreme(node: Node, x: Array, dim: int, keepdim: bool = False, name: str = _name) -> list[Array]:
        return [getattr(np, function)(x, dim, keepdims=keepdim) for function in (name, f"arg{name}")]


@translates("cumsum", covers=real_with_axes)
def cumsum(node: Node, x: Array, dim: int, dtype: Any = None) -> Array:
    return as_type(np.cumsum(_widened(x, dtype_of(node)), dim), dtype_of(node))


@translates("sort sort.stable", covers=real_with_axes)
def sort(node: Node, x: Array, dim: int = -1, descending: bool = False, stable: bool | None = None) -> list[Array]:
    """Equal elements keep their order, also when descending."""
    if descending:
        backwards = along(x, dim, slice(None, None, -1))
        order = x.shape[dim] - 1 - np.argsort(x[backwards], dim, kind="stable")[backwards]
    else:
        order = np.argsort(x, dim, kind="stable")
    return [np.take_along_axis(x, order, dim), order]


def _is_one_search(edges: torch.Tensor, values: torch.Tensor, sorter: Any = None, **_: Any) -> bool:
    return edges.dim() == 1 and edges.dtype == values.dtype and sorter is None


@translates("searchsorted.Tensor", covers=_is_one_search)
def searchsorted(
    node: Node, edges: Array, values: Array, right: bool = False, side: str | None = None, **_: Any
) -> Array:
    return as_type(np.searchsorted(edges, values, side or ("right" if right else "left")), dtype_of(node))


@translates("bucketize.Tensor", covers=lambda values, edges, **_: _is_one_search(edges, values))
def bucketize(node: Node, values: Array, edges: Array, **options: Any) -> Array:
    return searchsorted(node, edges, values, **options)
