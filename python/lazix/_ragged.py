"""Ragged arrays outside a compiled function. Each operation on one is a compiled call of one word."""

import functools
import itertools
import operator
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np

from . import _core
from ._operators import StandIn

Array = np.ndarray[Any, Any]


@functools.cache
def _compiled(name: str) -> Any:
    from ._jit import JittedWord  # which traces ragged arrays, and so imports this

    return JittedWord(name)


def _entry(description: Any, component: int) -> int:
    return int(description[component] if isinstance(description, np.ndarray) else description)


class Ragged(StandIn):
    """A batch of arrays that share a type and a rank, but not their sizes. See `ragged`."""

    __slots__ = ("_parts",)
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, *parts: Any) -> None:
        self._parts = parts  # as the word ragged.parts gives them

    def _is_ragged(self) -> bool:
        return True

    def _apply(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return _compiled(name)(*args, **kwargs)

    def _apply_unknown(self, function: Any, /, *args: Any, **kwargs: Any) -> NoReturn:
        name = getattr(function, "__name__", "this")
        raise _core.UnsupportedError(f"{name} does not work on a ragged array; use its .values or .to_padded()")

    def _packed_parts(self) -> tuple[Array, ...]:
        """Values, offsets and perhaps shapes, as a function of a file takes them."""
        values, offsets, sizes, _ = self._parts
        if sizes is None:
            return values, offsets
        return (self.values, self.offsets, self.shapes)[: 2 if len(sizes) == 1 else 3]

    @property
    def values(self) -> Array:
        """The rows of the components, one after another: a view if they lie so, and else a read-only copy."""
        return self._parts[0] if self._parts[3] is None else self._attribute("values")  # type: ignore[no-any-return]

    @property
    def offsets(self) -> Array:
        """Where each component starts in `values`, and where the last ends."""
        return self._parts[1] if self._parts[3] is None else self._attribute("offsets")  # type: ignore[no-any-return]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._parts[0].dtype  # type: ignore[no-any-return]

    def __len__(self) -> int:
        return int(self._parts[1].shape[0]) - (self._parts[3] is None)

    def _component(self, number: int) -> Array:
        values, offsets, sizes, steps = self._parts
        if not isinstance(values, np.ndarray):
            return super().__getitem__((number, ...))  # type: ignore[no-any-return]
        if steps is None:
            rows: Array = values[offsets[number] : offsets[number + 1]]
            return rows if sizes is None else rows.reshape((*(_entry(s, number) for s in sizes), *rows.shape[1:]))
        dense = zip(values.shape[1:], values.strides[1:], strict=True)
        axes = [
            next(dense) if size is None else (_entry(size, number), _entry(step, number) * values.strides[0])
            for size, step in zip(sizes, steps, strict=True)
        ]
        axes += dense
        shape, strides = [size for size, _ in axes], [stride if size > 1 else 0 for size, stride in axes]
        return np.lib.stride_tricks.as_strided(values[offsets[number] if all(shape) else 0 :], shape, strides)

    def unbind(self) -> tuple[Array, ...]:
        """A view of each component."""
        return tuple(self)

    def __iter__(self) -> Iterator[Array]:
        return map(self._component, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if type(index) is not bool and isinstance(index, int | np.integer) and -len(self) <= index < len(self):
            component = self._component(operator.index(index) % len(self))
            return component[()] if isinstance(component, np.ndarray) and not component.ndim else component
        return super().__getitem__(index)

    def tolist(self) -> list[Any]:
        return [component.tolist() for component in self]

    def __bool__(self) -> NoReturn:
        raise ValueError("the truth value of a ragged array is ambiguous; use .any() or .all()")

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("NumPy cannot take a ragged array; use .to_padded(), or for table[r], a function in lazix.jit")

    def __reduce__(self) -> Any:
        return Ragged, self._parts if self._parts[3] is None else self.copy()._parts

    def __repr__(self) -> str:
        shown = [np.array2string(part, separator=", ", threshold=24) for part in itertools.islice(self, 6)]
        return f"lazix.ragged([{', '.join(shown + ['...'] * (len(self) > 6))}], dtype={self.dtype})"


def _from_components(components: Any) -> Ragged:
    arrays = [np.empty(0, bool) if type(part) is list and not part else np.asarray(part) for part in components]
    if not arrays:
        raise ValueError("an empty batch has no type or rank; give values and offsets instead")
    for number, array in enumerate(arrays):
        if array.ndim != arrays[0].ndim or not array.ndim:
            ranks = f"component 0 has {arrays[0].ndim} and component {number} has {array.ndim}"
            raise ValueError(f"components must have one rank, of 1 or more, but {ranks}")
    shapes = np.array([array.shape for array in arrays], np.int64)
    differs = [axis == 0 or bool((sizes != sizes[0]).any()) for axis, sizes in enumerate(shapes.T)]
    axes = len(differs) - differs[::-1].index(True)
    rows = shapes[:, :axes].prod(axis=1)
    values = np.concatenate([a.reshape(count, *a.shape[axes:]) for a, count in zip(arrays, rows, strict=True)])
    if _core.signature(values) is None:
        raise _core.UnsupportedError(f"lazix has no type for {values.dtype}")
    sizes = tuple(shapes[:, axis].copy() if differs[axis] else int(shapes[0, axis]) for axis in range(axes))
    return Ragged(
        np.ascontiguousarray(values), np.cumulative_sum(rows, include_initial=True), sizes if axes > 1 else None, None
    )


def _as_array(value: Any) -> Any:
    """Arrays on a GPU stay there. A list becomes one argument, rather than one for each number."""
    if isinstance(value, list | tuple | range):
        return np.asarray(value, None if len(value) else np.int64)
    stays = value is None or isinstance(value, Ragged) or hasattr(value, "__cuda_array_interface__")
    return value if stays else np.asarray(value)


def ragged(values: Any, offsets: Any = None, shapes: Any = None) -> Ragged:
    """A ragged array: a copy of a list of arrays, or a view whose component i is `values[offsets[i]:offsets[i + 1]]`.

    With `shapes`, the leading axes of component i have the sizes `shapes[i]`, and fill those rows in C order."""
    if offsets is None and shapes is None:
        return _from_components(values)
    return _compiled("lazix.ragged")(*map(_as_array, (values, offsets, shapes)))  # type: ignore[no-any-return]


def from_padded(x: Any, lengths: Any) -> Ragged:
    """A ragged copy of the first `lengths[i]` rows of each `x[i]`."""
    return _compiled("lazix.from_padded")(_as_array(x), _as_array(lengths))  # type: ignore[no-any-return]


def from_packed(values: Array, offsets: Array, shapes: Array | None = None) -> Ragged:
    """For the results of a function of a file, which need no check."""
    return Ragged(values, offsets, None if shapes is None else tuple(shapes.T), None)


vars(ragged)["_lazix_word"] = "lazix.ragged"
vars(from_padded)["_lazix_word"] = "lazix.from_padded"
