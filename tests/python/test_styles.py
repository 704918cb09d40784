"""Ordinary ways of writing NumPy code. Each function here whose name starts with `with_` is given x and i."""

import collections
import contextlib
import dataclasses
import enum
import functools
import itertools
import math
import operator
import types
import typing
import warnings
from math import ceil, prod

import lazix
import numpy
import numpy as np
import pytest
from checks import agree, ramp
from numpy import arange, float32, newaxis
from numpy import concatenate as join
from numpy.lib.stride_tricks import sliding_window_view

TABLE = ramp(40)
SETTINGS = {"scale": 2.5, "axes": (1, 0), "window": slice(1, None)}
FROZEN = types.MappingProxyType(SETTINGS)
OPTIONS = types.SimpleNamespace(shift=2, dtype=np.int16)
Pair = collections.namedtuple("Pair", "left right")


class Mode(enum.IntEnum):
    ROWS = 0
    COLUMNS = 1


@dataclasses.dataclass(frozen=True)
class Batch:
    values: np.ndarray
    count: int

    def first(self):
        return self.values[0]


class Window:
    """A class that a function makes an object of for its own use."""

    def __init__(self, values, start=0):
        self.values, self.start = values, start

    def advance(self):
        self.start += 1
        return self.values[self.start :] * len(self.values)


def doubled(x, by=2, *, offset=0):
    return x * by + offset


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


@functools.cache
def ramp_of(count):
    return np.arange(count)


doubled.factor = 2
compiled_helper = lazix.jit(doubled)
halve = functools.partial(doubled, by=0.5)


def with_helpers(x, i):
    return doubled(x[i], offset=1), halve(x), compiled_helper(x, 3), logged(doubled)(x), ramp_of(3) + i[0]


def with_imported_names(x, i):
    return join([x, x[i]])[:, newaxis].astype(float32) + arange(x.shape[1]), sliding_window_view(x, 2, 1), numpy.pi * x


def with_imports_inside(x, i):
    import numpy as xp
    from numpy import zeros

    return xp.take(x, i, axis=0) + zeros(x.shape[1])


def with_captured_values(x, i):
    return TABLE[i] * SETTINGS["scale"], x.transpose(SETTINGS["axes"])[SETTINGS["window"]].astype(OPTIONS.dtype)


def with_loops_over_constants(x, i):
    out = np.zeros_like(x)
    for (dy, dx), weight in zip(itertools.product((0, 1), repeat=2), [1, 2, 3, 4], strict=True):
        out[dy:, dx:] += weight * x[dy:, dx:]
    step = 1
    while step < 4:
        out = out + np.roll(out, step, Mode.COLUMNS)
        step *= 2
    return out


def with_loops_over_sizes(x, i):
    for row in range(len(i)):
        x[i[row]] += row
    return [row.sum() for row in x], [n * column for n, column in enumerate(x.T)], list(reversed(i))


def with_comprehensions(x, i):
    parts = {name: x[:, n] for n, name in enumerate("abc")}
    return np.stack([parts[name] for name in sorted(parts, reverse=True)], axis=-1), sum(x[:, k] for k in range(3))


def with_functional_tools(x, i):
    columns = list(map(operator.itemgetter(0), (x.T, x.T[1:])))
    return functools.reduce(np.maximum, columns), functools.reduce(operator.add, columns), (lambda v: -v)(i)


def with_nested_functions_and_recursion(x, i):
    calls = 0

    def fold(v, depth):
        nonlocal calls
        calls += 1
        return v if depth == 0 else fold(v[::-1] + v, depth - 1)

    return fold(x, 2) * calls


def with_generators(x, i):
    def shifted():
        yield x[1:]
        yield from (x[:-1],)

    return np.concatenate(list(shifted()), axis=1)


def with_unpacking(x, i):
    *lead, width = x.shape
    first, second, *_ = x.T
    a, b = np.split(x, [1], axis=1)
    return x.reshape(*lead, 1, width), first - second, a, b, x.reshape(x.shape[:-1] + (1,) + x.shape[-1:])  # noqa: RUF005


def with_built_indices(x, i):
    index = [slice(None)] * x.ndim
    index[-1] = slice(None, None, -1)
    assert x.transpose(np.argsort((1, 0))).shape == x.shape[::-1]
    return x[tuple(index)], x[np.s_[1:, ::2]], x[(i,) + (slice(1),) * (x.ndim - 1)], x[np.ix_(i, [0, 2])], x[range(2)]


def with_branches_on_sizes_and_types(x, i):
    assert x.ndim == 2 and i.dtype.kind == "i", f"bad shapes {x.shape} and {i.shape}"
    if not isinstance(x, np.ndarray) or x.shape[1:] != (x.shape[-1],):
        raise ValueError("unreachable")
    if x.dtype == np.float32 and np.issubdtype(i.dtype, np.integer) and x.dtype in (np.float32, np.float64):
        x = x + 1
    return (x[i] if len(i) > 2 else x) if x.size and hasattr(x, "shape") else None


def with_match(x, i):
    match x.shape:
        case (_,):
            return x
        case (rows, 4):
            return x[rows - 1]
        case _:
            return x[0]


def with_arithmetic_on_sizes(x, i):
    n, m = x.shape
    rows, rest = divmod(n, 2)
    sizes = (
        ceil(n / 2),
        math.floor(m / 3),
        prod(x.shape),
        int(np.prod(x.shape)),
        round(n * 0.4),
        max(n, m),
        sum(x.shape),
    )
    return x[:rows] / math.sqrt(m), x[rest:] * m**-0.5, sizes, np.zeros((-(-n // 4), min(n, 3))), 1 << n, n.bit_length()


def with_numbers_from_arrays(x, i):
    n = int(i.max())
    return x[:n], x[i[0].item()], float(x[0, 0]) * 2, x[: max(n, 1)], len(x[x > 0]), abs(i[0] - 9), bool(i[0])


def with_out_arguments(x, i):
    out = np.empty_like(x)
    np.multiply(x, 2, out=out)
    np.add(out, 1, out)
    np.negative(out, out=out, where=x > 0)
    np.clip(x, 0, 3, out=x)
    return out, np.take(x, i, axis=0, out=np.empty((len(i), x.shape[1]), x.dtype))


def with_in_place_methods(x, i):
    x[0].fill(3)
    i.sort()
    x[:, 0], x[:, 1] = x[:, 1].copy(), x[:, 0].copy()
    np.copyto(x[1], x[2])
    flags = x[0] > 0
    flags[1] = i[:1]
    np.fill_diagonal(x, 0)
    x.flat[1] = 9
    return x.flat[i], flags


def with_literal_arrays(x, i):
    weights = np.array([1, 2, 3], dtype="float32")
    weights[0] = x[0, 0]
    return x[:, :3] * weights, np.asarray([[1, 0], [0, 1]])[i % 2], np.array([x.shape[0], i[0]]), x[:, [0, 2]] + [1, 2]


def with_types_spelled_in_many_ways(x, i):
    casts = [x.astype(kind) for kind in (int, float, bool, "int16", "f8", "<i4", np.dtype("float16"), np.intp, i.dtype)]
    return casts, x.dtype.type(2) * x, np.float32(1.5), np.zeros(2, np.result_type(x, i)), x.itemsize, x.dtype


def with_unusual_constants(x, i):
    return x[: 10**30] * 10**30, x * Mode.COLUMNS, x * (len(x) + Mode.COLUMNS), x * doubled.factor, x * FROZEN["scale"]


def with_limits_of_types(x, i):
    return np.where(x > 0, x, np.finfo(x.dtype).min), np.full_like(i, np.iinfo(i.dtype).max), x * 0 - float("inf")


def with_records(x, i):
    pair, batch = Pair(x[i], i + 1), Batch(x * 2, len(x))
    return {
        "pair": pair._replace(right=-pair.right),
        "batch": batch,
        "row": batch.first(),
        "name": "text",
        "none": None,
    }


def with_an_object_of_its_own(x, i):
    window = Window(x)
    return window.advance(), window.advance(), types.SimpleNamespace(rows=x[i]).rows


def with_context_managers(x, i):
    with np.errstate(divide="ignore", invalid="ignore"), contextlib.nullcontext(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return np.where(x != 0, 1 / x, 0)


def with_try(x, i):
    try:
        return x[0, 0, 0]
    except IndexError:
        return x[i]


@logged
def with_a_decorator_and_annotations(x: np.ndarray, i: "np.typing.NDArray[np.int64]") -> np.ndarray:
    rows: np.ndarray = typing.cast(np.ndarray, x[i])
    return rows if (count := rows.shape[1]) else count


def with_index_tricks(x, i):
    rows, columns = np.ogrid[: x.shape[0], : x.shape[1]]
    return (
        rows * columns,
        np.mgrid[:2, : len(i)],
        np.r_[0, i, 5],
        np.c_[x, x[:, 0]],
        np.r_[1 : len(x)],
        np.indices(x.shape),
    )


def with_constants_from_outside_the_vocabulary(x, i):
    return x[:, :3] * np.hanning(3), x[np.triu_indices(3)], np.log2(8) * x, x * np.deg2rad(30)


def with_functions_that_numpy_writes_in_python(x, i):
    return np.vander(i), np.fromfunction(operator.add, x.shape), np.gradient(x, axis=0), np.unique_counts(i).counts


def with_conversions_that_change_nothing(x, i):
    return np.asarray(x), np.asanyarray(i, dtype=np.int64), np.atleast_2d(x), np.shape(x), np.ndim(i), np.size(x)


def with_lists_that_grow(x, i):
    pieces, queue = [], collections.deque(maxlen=2)
    for k in range(3):
        pieces.append(x[k])
        queue.append(x[k] * k)
    pieces += queue
    return np.array(pieces), np.vstack(pieces), np.hstack(pieces)


def with_identity_and_membership(x, i):
    same = x
    same += 1
    return same is x, x is None, type(x) is np.ndarray, x.shape[1] in (3, 4), x.dtype.type is np.float32


STYLES = [value for name, value in vars().copy().items() if name.startswith("with_")]


@pytest.mark.parametrize("function", STYLES, ids=lambda function: function.__name__)
def test_style(function):
    compiled = agree(function, ramp(5, 4), np.array([3, 0, 3]))
    agree(compiled, ramp(3, 6), np.array([2, 1]))


def test_every_kind_of_parameter():
    def function(x, /, scale=2, *rest, axis=0, flip=False, name=None, **more):
        x = x[::-1] if flip or name == "flip" else x
        return (x * scale).sum(axis) + sum(rest) + sum(more.values())

    compiled, x = lazix.jit(function), ramp(3, 3)
    for args, kwargs in [
        ((), {}),
        ((3,), {"axis": 1}),
        ((), {"scale": 0.5, "flip": True}),
        ((1, x[0], 4), {"name": "flip", "extra": x[1]}),
        ((3,), {"axis": 0}),
    ]:
        agree(compiled, x, *args, **kwargs)


def test_containers_of_arrays():
    def function(cache, pair, batch, rows):
        for layer in cache["layers"]:
            layer[rows] = pair.left[: len(rows)] * batch.count
        return batch.first() + pair.right

    agree(function, {"layers": [ramp(4, 2), ramp(5, 2)]}, Pair(ramp(3, 2), 1.5), Batch(ramp(2, 2), 3), [2, 0])


def test_methods():
    class Base:
        scale = 2

        def rows(self, i):
            return self.table[i] * self.scale

    class Cache(Base):
        def __init__(self):
            self.table = ramp(5, 2)

        @property
        def width(self):
            return self.table.shape[1]

        @lazix.jit
        def rows(self, i):
            self.table += 1
            return super().rows(i) + self.width + self.twice(i)[:, None]

        @staticmethod
        @lazix.jit
        def twice(i):
            return i * 2

        def __call__(self, i):
            return self.table[i]

    cache, i = Cache(), np.array([4, 1])
    np.testing.assert_array_equal(cache.rows(i), (ramp(5, 2) + 1)[i] * 2 + 2 + 2 * i[:, None])
    cache.table, cache.scale = ramp(6, 3), 5
    np.testing.assert_array_equal(cache.rows(i), (ramp(6, 3) + 1)[i] * 5 + 3 + 2 * i[:, None])
    np.testing.assert_array_equal(lazix.jit(cache)(i), cache.table[i])
    np.testing.assert_array_equal(lazix.jit(cache.__call__)(i), cache.table[i])


def test_an_array_that_is_passed_twice_is_itself():
    compiled, x = lazix.jit(lambda x, out: x + 1 if out is x else x), ramp(3)
    for other in (x[:], x, x.copy(), x):
        agree(compiled, x, other)


def test_functions_with_no_source():
    scope = {"np": np}
    exec("def shifted(x): return np.roll(x, 1) + np.arange(len(x))", scope)
    agree(scope["shifted"], ramp(5))
    agree(np.take, ramp(5), np.array([1, 1]))
    agree(operator.getitem, ramp(5), np.array([1, 1]))
    agree(halve, ramp(5))
