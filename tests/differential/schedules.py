"""Compares lazix with NumPy on programs that reach each CPU schedule, at sizes and types drawn from a seed.

The random programs are mostly too small for whole vectors, tiles and private tables. Values here are small integers, so
that sums are exact in any order.
"""

import argparse
import faulthandler
from random import Random

import lazix
import numpy as np
from arguments import fenced


class Draw:
    def __init__(self, seed):
        self.random, self.generator = Random(seed), np.random.default_rng(seed)
        choose = self.random.choice
        self.type = choose(["uint8", "int16", "float16", "int32", "float32", "float32", "float64", "int64"])
        self.exact = self.type if self.type != "float16" else "float32"
        self.index = choose(["int64", "int64", "int32", "int16"])
        self.long = choose([257, 640, 1000, 2049, 4100, self.random.randrange(256, 5000)])
        self.rows, self.columns = (choose([16, 31, 32, 33, 64, 65, 100, 128, 131, 256]) for _ in range(2))
        self.tiny, self.short = self.random.randint(2, 8), self.random.randint(9, 40)

    def values(self, *shape, dtype=None):
        return self.generator.integers(0, 50, shape).astype(dtype or self.type)

    def indices(self, size, *shape):
        return self.generator.integers(-size, size, shape).astype(self.index if size < 2**15 else "int64")

    def mask(self, *shape):
        return self.generator.random(shape) < self.random.choice([0.02, 0.3, 0.5, 0.97, 1])

    def bytes(self, *shape):
        return self.generator.integers(0, 256, shape, np.uint8)


def put(x, i, v):
    x[i] = v


def put_paged(x, slots, v):
    x[slots // x.shape[2], :, slots % x.shape[2]] = v


def mark(x, i):
    x[i] = 7


def fill(x, m, y):
    x[m] = y[m] + 1


def fill_every_other(x, m):
    x[::-2][m[::2]] = 3


def shift_left(x):
    x[:, :-2] = x[:, 2:]


def shift_down(x):
    x[1:] = x[:-1] + 1


def mirror(x):
    x[...] = x[:, ::-1]


def reorder(x, i):
    x[...] = x[:, i]


def swap(x, i):
    x[:, i] = x[:, i[::-1]]


def smooth(x):
    x[1:-1, 1:-1] = x[:-2, 1:-1] + x[1:-1, 2:]


def transpose_each(x):
    x[...] = x.transpose(0, 2, 1)


def update_rows(x, i, v):
    x[i] += v


def update_columns(x, i, v):
    x[:, i] += v
    x[:, np.arange(2), np.arange(2)] *= 2


def ring(x, start, v):
    x[..., (len(start) + np.arange(v.shape[-1])) % x.shape[-1]] = v
    return x[..., (np.arange(len(x[0])) - 5) % len(x[0])]


def add_round_uneven_ring(x, sizes, v):
    x[(np.arange(90) + 250) % (sizes.astype(np.int64) + 100)] += v


def nans(d, *shape):
    x = d.values(*shape) - 25 if d.type != "uint8" else d.values(*shape)
    if x.dtype.kind == "f":
        x[d.generator.random(shape) < d.random.choice([0, 0.0002, 0.1])] = np.nan
    return x


def stale_extreme(x):
    most = x.max()
    x[-1] = most
    x[:-1] = 0
    return np.where(x == most, np.arange(len(x)), 2**50).min()


def partitions(x):
    k = x.shape[-1] // 3
    parts, places = np.partition(x, k), np.argpartition(x, [-2, k])
    return np.sort(parts[..., :k]), parts[..., k], np.sort(np.take_along_axis(x, places[..., -2:], -1))


def corners(x):
    x[:, 0] += x[:, 1]
    x[:, 1] = x[:, 0] * 2
    x[:, 0] -= 1
    x[:-1, 1] = x[1:, 0]
    x[1:, 0] = x[:-1, 1] + 1


def zip_columns(x, y):
    out = np.empty((len(x), 2 * x.shape[1]), x.dtype)
    out[:, ::2] = x
    out[:, 1::2] = out[:, ::2] + y
    return out, x + y, x - y


def windows(x, starts):
    return x[starts[:, None] + np.arange(40)]


def sum_after_write(x):
    kept = x[x > 20]
    count = len(kept)
    total = x[x > 20].sum()
    x[0] = 49
    return count, total, kept.sum()


def reductions(axis):
    return lambda x: (
        x.sum(axis),
        x.max(axis),
        x.argmin(axis),
        (x > 47).any(axis),
        (x > 1).all(axis),
        (x > 9).sum(axis),
    )


MANY = 70_001
PROGRAMS = {
    "transpose": (lambda x: x.T.copy(), lambda d: [d.values(d.rows, d.columns)]),
    "transpose reversed": (lambda x: np.rot90(x) + 1, lambda d: [d.values(d.rows, d.columns)]),
    "transpose narrow": (lambda x: x.T.copy(), lambda d: [d.values(d.long, d.short)]),
    "transpose rows of whole pages": (lambda x: x.swapaxes(1, 2) * 2, lambda d: [d.values(2, d.rows, 1024)]),
    "convert": (
        lambda x, n: (x.astype(np.int64), n.astype(np.float32), n / 3),
        lambda d: [
            d.generator.normal(size=d.long) * 2.0 ** d.random.choice([8, 30, 55]),
            d.generator.integers(-(2**62), 2**62, d.long) >> d.random.choice([0, 11, 40]),
        ],
    ),
    "planes": (lambda x: x.T.copy(), lambda d: [d.values(d.long, d.tiny)]),
    "pixels": (lambda x: x.T.copy(), lambda d: [d.values(d.tiny, d.long)]),
    "mirrored pixels": (lambda x: x[::-1, 1:].copy(), lambda d: [d.values(d.long, d.tiny)]),
    "complex": (
        lambda x, i: x[::2] + x[i],
        lambda d: [d.values(2 * d.long, dtype="complex64"), d.indices(d.long, d.long)],
    ),
    "seams": (lambda x: np.pad(np.roll(x, 5, 1), 3, "reflect"), lambda d: [d.values(d.rows, d.columns)]),
    "sum over a seam": (
        lambda x, y: np.concatenate([x, y], 1).max(1),
        lambda d: [d.values(5, d.rows), d.values(5, 70)],
    ),
    "regroup": (lambda x: x.swapaxes(0, 1).reshape(-1, 12), lambda d: [d.values(d.rows, 18, 10)]),
    "divide": (
        lambda x, n: (x // n[0], x % n[1], x // 7, x % n),
        lambda d: [d.generator.integers(-(2**62), 2**62, d.long) >> d.random.choice([0, 20, 50]), d.indices(9, d.long)],
    ),
    "gather": (lambda x, i: x[i], lambda d: [d.values(d.long), d.indices(d.long, d.long)]),
    "gather at two indices": (
        lambda x, i, j: x[::-1][i, j],
        lambda d: [d.values(d.rows, 90), d.indices(d.rows, d.long), d.indices(90, d.long)],
    ),
    "gather rows": (lambda x, i: x[i] + 1, lambda d: [d.values(300, d.columns), d.indices(300, d.rows, 3)]),
    "gather short rows": (lambda x, i: x[i].max(1), lambda d: [d.values(300, d.tiny), d.indices(300, d.long)]),
    "bag": (
        lambda x, i: x[i].sum(1),
        lambda d: [d.values(9000, d.columns, dtype=d.exact), d.indices(9000, 70, d.short)],
    ),
    "long bags": (lambda x, i: x[i].max(1), lambda d: [d.values(9000, 256), d.indices(9000, 66, d.short)]),
    "uneven bags": (
        lambda x, i, starts: np.maximum.reduceat(x[i], starts),
        lambda d: [d.values(9000, 128), d.indices(9000, d.long), np.arange(0, d.long, d.short)],
    ),
    "small table": (lambda x, i: x[i], lambda d: [d.values(d.short), d.indices(d.short, d.long)]),
    "byte table": (lambda x, i: x[i], lambda d: [d.values(256, dtype="uint8"), d.bytes(d.long)]),
    "nibble table": (lambda x, i: x[i >> 4] + x[i & 7], lambda d: [d.values(16), d.bytes(d.long)]),
    "table for each row": (
        lambda x, i: np.take_along_axis(x, i, 1),
        lambda d: [d.values(d.rows, d.short), d.indices(d.short, d.rows, d.columns)],
    ),
    "search": (lambda x, v: np.searchsorted(x, v), lambda d: [np.sort(d.values(d.rows)), d.values(d.long)]),
    "select": (lambda x, m: (x[m], np.flatnonzero(m)), lambda d: [d.values(d.long), d.mask(d.long)]),
    "select pairs": (lambda x, y: np.stack([x, y], 1)[x > y], lambda d: [d.values(d.long), d.values(d.long)]),
    "select rows": (lambda x: x[x[:, 1] > 9], lambda d: [d.values(d.long, d.tiny)]),
    "select columns": (lambda x, m: x[:, m], lambda d: [d.values(3, d.long), d.mask(d.long)]),
    "neighbouring assignments": (corners, lambda d: [d.values(d.long, d.tiny)]),
    "zip": (zip_columns, lambda d: [d.values(d.rows, d.columns), d.values(d.rows, d.columns)]),
    "windows": (windows, lambda d: [d.values(300, d.tiny), d.indices(260, d.rows)]),
    "overlapping windows": (
        lambda x, i, v: np.add.at(x, i[:, None] + np.arange(v.shape[1]), v),
        lambda d: [d.values(600, dtype=d.exact), d.indices(300, d.rows), d.values(d.rows, d.columns, dtype=d.exact)],
    ),
    "overwritten windows": (
        lambda x, v: put(x, 3 * np.arange(len(v))[:, None] + np.arange(v.shape[1]), v),
        lambda d: [d.values(1100), d.values(d.rows, d.columns)],
    ),
    "long segments": (
        lambda x, i: np.maximum.reduceat(x, i),
        lambda d: [d.values(3000, d.columns), np.array([0, 1500, 1400, 2999])],
    ),
    "gather and transpose": (lambda x, i: x[i].T.copy(), lambda d: [d.values(300, d.columns), d.indices(300, d.rows)]),
    "padded pixels": (lambda x: np.pad(x, ((9, 2), (0, 0)), "edge"), lambda d: [d.values(d.long, d.tiny)]),
    "update distinct rows": (
        update_rows,
        lambda d: [d.values(5000, 64), d.generator.permutation(5000)[:4500] - 2500, d.values(4500, 64)],
    ),
    "update rows, one of them twice": (
        update_rows,
        lambda d: [d.values(5000, 64), np.arange(-1, 4500) % 4500 - 7, d.values(4501, 64)],
    ),
    "channels": (lambda x: x[:, [1, -1, 0]] + x[:, :4].max(1, keepdims=True), lambda d: [d.values(d.long, d.tiny)]),
    "select from a crop": (
        lambda x, n: x[:, 1:][np.arange(x.shape[1] - 1) < n[:, None]],
        lambda d: [d.values(d.rows, 90), d.values(d.rows)],
    ),
    "positions": (lambda m: m.nonzero(), lambda d: [d.mask(d.rows, d.columns)]),
    "masked sum": (sum_after_write, lambda d: [d.values(d.long, dtype=d.exact)]),
    "masked fill": (fill, lambda d: [d.values(d.long), d.mask(d.long), d.values(d.long)]),
    "masked fill, strided": (fill_every_other, lambda d: [d.values(d.long), d.mask(d.long)]),
    "reduce short rows": (reductions(1), lambda d: [d.values(d.rows, d.short, dtype=d.exact)]),
    "reduce many short rows": (reductions(1), lambda d: [nans(d, 1100, d.tiny + 8).astype(d.exact)]),
    "reduce long rows": (reductions(1), lambda d: [d.values(3, d.long, dtype=d.exact)]),
    "reduce columns": (reductions(0), lambda d: [d.values(d.rows, d.columns, dtype=d.exact)]),
    "reduce apart": (lambda x: x.sum((0, 2)), lambda d: [d.values(d.short, 5, d.columns, dtype=d.exact)]),
    "scatter": (put, lambda d: [d.values(300), d.indices(300, d.long), d.values(d.long)]),
    "scatter rows": (put, lambda d: [d.values(90, d.columns), d.indices(90, 500), d.values(500, d.columns)]),
    "scatter pages": (put_paged, lambda d: [d.values(9, 2, 12, 64), d.indices(108, 300), d.values(300, 2, 64)]),
    "mark": (mark, lambda d: [d.values(9000), d.indices(9000, MANY) // 2 * 2]),
    "mark rows": (mark, lambda d: [d.values(d.long, d.random.randint(1, 4)), d.indices(d.long, MANY) // 3]),
    "add to many": (
        lambda x, i, v: np.add.at(x, i, v),
        lambda d: [d.values(2**21, dtype=d.exact), d.indices(2**21, d.long), d.values(d.long, dtype=d.exact)],
    ),
    "add": (
        lambda x, i, v: np.add.at(x, i, v),
        lambda d: [d.values(d.rows, dtype=d.exact), d.indices(d.rows, MANY), d.values(MANY, dtype=d.exact)],
    ),
    "subtract rows": (
        lambda x, i, v: np.subtract.at(x, i, v),
        lambda d: [d.values(d.rows, 3, dtype=d.exact), d.indices(d.rows, MANY // 5, 5), d.values(3, dtype=d.exact)],
    ),
    "maximum": (
        lambda x, i, v: np.maximum.at(x, i, v),
        lambda d: [d.values(9000), d.indices(9000, MANY), d.values(MANY)],
    ),
    "add at two indices": (
        lambda x, i, j, v: np.add.at(x, (i, j), v),
        lambda d: [
            d.values(d.rows, 9, dtype=d.exact),
            d.indices(d.rows, MANY),
            d.indices(9, MANY),
            d.values(1, dtype=d.exact),
        ],
    ),
    "scatter at three indices": (
        lambda x, i, v: put(x, (i[0], i[1], i[2]), v),
        lambda d: [d.values(*3 * [d.rows]), d.indices(d.rows, 3, MANY), d.values(MANY)],
    ),
    "gather pixels at two indices": (
        lambda x, i, j: x[i, j],
        lambda d: [d.values(d.rows, 90, 3), d.indices(d.rows, 70, 301), d.indices(90, 70, 301)],
    ),
    "histogram with edges": (
        lambda x, edges: np.histogram(x, edges)[0],
        lambda d: [d.values(MANY, dtype=d.exact), np.sort(d.values(d.rows, dtype=d.exact)) // 2 + 9],
    ),
    "histogram": (lambda x: np.bincount(x.ravel()), lambda d: [d.bytes(300, 301)]),
    "even histogram": (
        lambda x: np.histogram(x / 7, 30, (0.5, 6)) + np.histogram(x, 49),
        lambda d: [d.values(MANY, dtype=d.exact)],
    ),
    "few edges": (
        lambda x, v: (np.searchsorted(x, v), np.searchsorted(x, v, "right")),
        lambda d: [np.sort(nans(d, d.short)), nans(d, d.long)],
    ),
    "computed table": (lambda x, i: (x * 3)[i], lambda d: [d.values(256), d.bytes(MANY)]),
    "first extreme": (
        lambda x: (x.argmax(), x.argmin(1), x.max(1)),
        lambda d: [nans(d, 3, d.long + d.random.choice([0, 9000]))],
    ),
    "first extreme, written since": (stale_extreme, lambda d: [d.values(9000)]),
    "sum across rows": (lambda x: (x.T.sum(1), x.mean(0)), lambda d: [d.values(d.long, d.columns, dtype=d.exact)]),
    "sort short rows": (lambda x: (np.sort(x), np.argsort(x, kind="stable")), lambda d: [nans(d, d.long, d.tiny)]),
    "greatest of short rows": (lambda x: np.argsort(x, kind="stable")[:, -2:], lambda d: [nans(d, d.long, d.short)]),
    "medians": (
        lambda x: (np.median(x), np.median(x, 1)),
        lambda d: [nans(d, d.long, d.random.choice([d.tiny, d.columns]))],
    ),
    "partitions": (partitions, lambda d: [nans(d, d.tiny, d.long)]),
    "bits": (lambda m: np.packbits(m, 1), lambda d: [d.mask(3, d.long)]),
    "ring": (ring, lambda d: [d.values(3, 300), d.values(d.long), d.values(3, d.random.choice([d.columns, 300, 700]))]),
    "uneven ring": (add_round_uneven_ring, lambda d: [d.values(400), d.bytes(90) % 9, d.values(90)]),
    "scatter to positions": (
        lambda x, m: put(x, m.nonzero(), x.ravel()[: m.sum()] * 1),
        lambda d: [d.values(d.rows, d.columns), d.mask(d.rows, d.columns)],
    ),
    "update columns": (
        update_columns,
        lambda d: [d.values(d.rows, 90, 2), d.indices(90, d.short), d.values(d.short, 1)],
    ),
    "shift left": (shift_left, lambda d: [d.values(d.rows, d.columns)]),
    "shift down": (shift_down, lambda d: [d.values(d.long, *d.random.choice([(), (3,), (40,)]))]),
    "mirror": (mirror, lambda d: [d.values(d.rows, d.columns, *d.random.choice([(), (3,)]))]),
    "reorder": (reorder, lambda d: [d.values(3, d.short, d.long), d.indices(d.short, d.short)]),
    "swap": (swap, lambda d: [d.values(d.long, d.tiny), d.indices(d.tiny, 4)]),
    "smooth": (smooth, lambda d: [d.values(d.rows, d.columns)]),
    "transpose in place": (transpose_each, lambda d: [d.values(5, d.short, d.short)]),
}


def fence(array, at_end):
    copy = fenced(array.nbytes, at_end).view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def as_tuple(result):
    return () if result is None else result if isinstance(result, tuple) else (result,)


def compare(name, seed):
    function, make = PROGRAMS[name]
    given = make(Draw(seed))
    fenced_given = [fence(array, at_end=seed % 2 == 0) for array in given]
    got = as_tuple(lazix.jit(function)(*fenced_given))
    with np.errstate(all="ignore"):
        want = as_tuple(function(*given))
    for a, b in zip((*got, *fenced_given), (*want, *given), strict=True):
        np.testing.assert_array_equal(a, b, f"{name}, seed {seed}", strict=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faulthandler.enable()
    for turn in range(options.rounds):
        for place, name in enumerate(PROGRAMS):
            compare(name, 1000 * (options.seed + turn) + place + turn)
    print("no difference")


if __name__ == "__main__":
    main()
