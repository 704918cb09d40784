"""Conformance cases for each part of the GPU schedule, at sizes that take several blocks, chunks and passes."""

import ml_dtypes
import numpy as np
from harness import case

KEY_TYPES = (bool, np.int8, np.uint16, np.int32, np.int64, np.float16, np.float32, np.float64, np.complex64)


def floats(r, *shape, dtype=np.float32):
    return r.standard_normal(shape).astype(dtype)


def keys(r, dtype, *shape):
    values = r.integers(-40, 40, shape) * r.choice([1, 1000, 10**9], shape)
    if np.dtype(dtype).kind in "fc":
        values = np.where(r.random(shape) < 0.2, r.choice([np.nan, -np.nan, 0.0, -0.0, np.inf], shape), values / 7)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * r.integers(-2, 2, shape)
    return values.astype(dtype)


@case(*(lambda r, n=n, skip=skip: dict(x=floats(r, n)[skip:]) for n, skip in ((70_000, 0), (70_003, 0), (70_000, 1))))
def runs_with_tails(x):
    return x * 2, x[::-1].copy(), x.astype(np.float16), x > 0


@case(lambda r: dict(x=floats(r, 3, 150, 170)), lambda r: dict(x=floats(r, 1, 257, 259, dtype=np.complex128)))
def tiles_with_edges(x):
    return x.transpose(0, 2, 1) + 1


@case(
    lambda r: dict(table=floats(r, 50, 64), ids=r.integers(-50, 50, 1100)),
    lambda r: dict(table=floats(r, 50, 61), ids=r.integers(-50, 50, 1100)),
    lambda r: dict(table=floats(r, 50, 64), ids=r.integers(0, 51, 1100)),
)
def gathered_rows(table, ids):
    return table[ids]


@case(*(lambda r, p=p: dict(x=floats(r, 70_001), rows=floats(r, 900, 20), m=r.random(70_001) < p) for p in (0.5, 0, 1)))
def masks(x, rows, m):
    return x[m], rows[m[:900]], rows[:, :3][m[:900]], np.nonzero(m)[0], x[m].size


@case(
    lambda r: dict(x=r.integers(-9, 9, (1, 9001))),
    lambda r: dict(x=r.integers(-9, 9, (1300, 3)).astype(np.int8)),
    lambda r: dict(x=r.integers(-9, 9, (40, 130)).astype(np.complex64)),
    lambda r: dict(x=r.integers(-9, 9, (2, 1500)).astype(np.float32)),
)
def scans(x):
    return np.cumsum(x, axis=1), np.cumsum(x, axis=0), np.maximum.accumulate(x.real, axis=1), np.subtract.accumulate(x)


@case(lambda r: dict(x=floats(r, 20_000, 3)), lambda r: dict(x=floats(r, 3, 5001, dtype=np.float64)), close=True)
def reductions(x):
    return x.sum(), x.mean(0), x.max(1), x.argmin(), (x > 3).any(), (x > 0).sum(0)


@case(
    lambda r: dict(x=r.integers(0, 9, 20_000), starts=np.array([0, 5, 5, 17_000])),
    lambda r: dict(x=r.integers(0, 9, (9000, 2)).astype(np.float32), starts=np.array([0, 8000, 3])),
    lambda r: dict(x=r.integers(0, 9, 3000).astype(np.float32), starts=np.sort(r.integers(0, 3000, 90))),
)
def segments(x, starts):
    return np.add.reduceat(x, starts), np.repeat(starts, starts % 700)


@case(*(lambda r, t=t, s=s: dict(x=keys(r, t, *s)) for t in KEY_TYPES for s in ((1, 2100), (3, 40))))
def sorts(x):
    return np.argsort(x, axis=1, kind="stable")


@case(lambda r: dict(x=keys(r, np.int16, 2, 4500)), lambda r: dict(x=floats(r, 9, 300, dtype=ml_dtypes.bfloat16)))
def sorted_values(x):
    return np.sort(x, axis=1)[:, :200]


@case(
    lambda r: dict(x=floats(r, 50, 3), i=r.integers(-50, 50, 3000), v=floats(r, 3000, 3)),
    lambda r: dict(x=floats(r, 90_000, 1), i=r.integers(0, 2000, 3000) * 45, v=floats(r, 3000, 1)),
    lambda r: dict(x=floats(r, 50, 3)[::-1], i=r.integers(0, 5, 20), v=floats(r, 20, 3)),
    lambda r: dict(x=floats(r, 50, 3), i=r.integers(0, 51, 3000), v=floats(r, 3000, 3)),
)
def last_one_wins(x, i, v):
    x[i] = v
    x[i // 2, i % x.shape[1]] = v[:, 0]


@case(
    *(
        lambda r, t=t, n=n: dict(
            x=np.zeros((n, 2), t), i=r.integers(0, n, 2500), v=r.integers(0, 3, (2500, 2)).astype(t)
        )
        for t, n in ((np.float32, 3), (np.float32, 700), (np.int64, 3), (np.uint8, 3), (np.complex64, 2))
    )
)
def updates(x, i, v):
    np.add.at(x, i, v)
    np.subtract.at(x, (i[:300], i[:300] % 2), v[:300, 0])


@case(lambda r: dict(x=np.zeros(40, np.float32), i=r.integers(-30, 60, 2500), v=floats(r, 2500)))
def masked_indices(x, i, v):
    np.maximum.at(x, i[(i >= 0) & (i < 40)], v[(i >= 0) & (i < 40)])


@case(lambda r: dict(x=floats(r, 300) * 3), lambda r: dict(x=floats(r, 300, dtype=np.float64) * 1e6), close=True)
def library_functions(x):
    small = x / (1 + abs(x))
    trigonometric = np.sin(x), np.cos(x), np.tan(x), np.arcsin(small), np.arccos(small), np.arctan2(x, small)
    growth = np.sinh(small), np.cosh(small), np.expm1(small), np.exp2(small), abs(x) ** small
    return *trigonometric, *growth, np.log1p(small), np.log2(abs(x)), np.log10(abs(x)), np.hypot(x, 2), x % 0.7
