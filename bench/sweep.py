#!/usr/bin/env python3
"""Time each function of the vocabulary alone against NumPy, on small arrays and on large ones."""

import argparse
import itertools
import re
import sys
from collections.abc import Callable
from typing import Any

import lazix
import numpy as np
from race import as_tuple, median_seconds, summarize

SIDES = {"small": 8, "large": 1024}
# x, y: float32 matrices. k, j: int32 matrices. m: a mask of their shape. v: a flat float32 array, and s: it sorted.
# i: indices into v. r: indices of rows. o: indices within each row. c: small counts. z: complex. n: the side.
EXPRESSIONS = """
x[r]; x[:, r]; x[r, r]; v[i]; x[m]; x[m[0]]; x[:, m[0]]; x[::-1, ::2].copy(); x.T.copy()
x.__setitem__(r, y); v.__setitem__(i, s); x.__setitem__(m, 0); x.__setitem__((slice(None), r), y); x.fill(1)
np.nonzero(m); np.flatnonzero(m); np.argwhere(m); np.where(m, x, y); np.compress(m[0], x, 0); np.extract(m, x)
np.add.at(v, i, s); np.add.at(x, r, y); np.subtract.at(v, i, s); np.multiply.at(k, r, j); np.maximum.at(v, i, s)
np.minimum.at(v, i, s); np.bincount(c); np.bincount(c, v); np.add.reduceat(v, np.arange(0, len(v), 16))
np.take(v, i); np.take(v, i, mode='wrap'); np.take(v, i, mode='clip'); np.take_along_axis(x, o, 1)
np.put_along_axis(x, o, y, 1); np.put(v, i, s); np.putmask(x, m, y); np.copyto(x, y, where=m); x[np.ix_(r, r)]
np.repeat(v, 2); np.repeat(v, c); np.tile(x, 2); np.ravel_multi_index((o, o), x.shape); np.unravel_index(i, x.shape)
np.concatenate([x, y]); np.concatenate([x, y], 1); np.stack([x, y], -1); np.append(v, s); np.split(x, 2)
np.vstack([x, y]); np.hstack([x, y]); np.dstack([x, y]); np.column_stack([v, s]); np.array_split(x, 3)
np.pad(x, 2); np.pad(x, 2, 'edge'); np.pad(x, 2, 'reflect'); np.pad(x, 2, 'symmetric'); np.pad(x, 2, 'wrap')
np.roll(x, 3, 1); np.flip(x); np.rot90(x); np.moveaxis(x, 0, 1); np.swapaxes(x, 0, 1); np.squeeze(x); np.transpose(x)
np.expand_dims(x, 0); np.ravel(x); x.flatten(); np.reshape(x, (-1, 2)); np.diagonal(x); np.tril(x); np.triu(x)
np.lib.stride_tricks.sliding_window_view(v, 3); np.ascontiguousarray(x.T); x.view(np.int32); z.real; z.imag
np.broadcast_to(x[0], x.shape); np.fill_diagonal(x, 0); x.astype(np.float16); x.astype(np.float64); k.astype(np.float32)
np.array(x); np.arange(n * n); np.linspace(0, 1, n * n); np.meshgrid(r, r); np.eye(n); np.zeros((n, n))
np.ones((n, n)); np.full((n, n), 3); np.zeros_like(x); np.ones_like(x); np.full_like(x, 3); np.indices((n, n))
np.clip(x, 0.2, 0.8); np.round(x, 2); np.diff(x); np.diff(x, axis=0); np.maximum.accumulate(v)
np.sum(x); np.sum(x, 0); np.sum(x, 1); np.prod(k, 1); np.mean(x, 1); np.min(x); np.max(x, 0); np.max(x, 1)
np.any(x > 1); np.any(m)
np.any(m, 1); np.all(m, 0); np.argmin(x); np.argmax(x, 0); np.argmax(x, 1); np.count_nonzero(m)
np.cumsum(c); np.cumsum(x, 0); np.cumsum(x, 1); np.cumprod(k, 1)
np.sort(v); np.sort(x); np.sort(x, 0); np.argsort(v, kind='stable'); np.argsort(x, kind='stable')
np.argsort(x, kind='stable')[:, :4]; np.partition(x, 3)[:, 3]; np.argpartition(y, 3)[:, 3]
np.partition(v, n); np.partition(x, n // 2); np.argpartition(v, len(v) // 2); np.argpartition(x, n // 2)
np.median(v); np.median(x, 1)
np.percentile(v, 90); np.histogram(v, 100); np.digitize(v, s[:: len(s) // 8]); np.packbits(m)
np.unpackbits(m.view(np.uint8)); np.searchsorted(s, v)
np.unique(i); np.unique(k, return_inverse=True, return_counts=True); np.isin(i, r); np.isin(v, x[0])
np.hanning(n * n); np.tri(n); np.resize(x[0], n * n); np.block([[x, y], [y, x]]); np.r_[v, s]; np.c_[v, s]
np.delete(x, r, 0); np.delete(v, r); np.insert(v, r, 0); np.insert(x, 1, 0, 1); np.fft.fftshift(x)
np.mgrid[:n, :n]; np.kron(x, y[:2, :2])
np.choose(c, [v, s, v, s]); np.select([m, x < y], [x, y]); np.trim_zeros(c); np.place(x, m, v); np.trace(x); np.diag(r)
np.tril_indices(n); np.diag_indices(n); np.einsum('ij,ij->i', x, y); np.einsum('ij,ij', x, y); np.add.outer(r, r)
np.outer(x[0], y[0]); np.cross(x[:, :3], y[:, :3]); np.bitwise_or.at(c, i, c[::-1]); np.logical_or.accumulate(m, 1)
np.maximum.reduceat(x, np.arange(0, n, 4)); np.nan_to_num(x); np.isclose(x, y); np.allclose(x, y); np.array_equal(x, y)
np.angle(z); np.conj(z); np.abs(z); np.var(x); np.std(x, 0); np.average(x, 1, y); np.ptp(x); np.linalg.norm(x)
np.nanmean(x); np.nanstd(x); np.nanargmax(x); np.nanmin(x); np.nanmax(x, 0); np.nansum(x); np.nancumsum(x, 1)
np.nanmedian(v); np.lexsort((i, c)); np.interp(v, s[::n], s[::n]); np.union1d(i, r); np.intersect1d(i, r)
np.setdiff1d(i, r); np.setxor1d(i, r); np.histogram2d(v, s); np.ediff1d(v); np.sum(x.T, 1); np.sum(x.T); np.max(x.T, 1)
"""


def inputs(n: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    v, y = rng.random(n * n, np.float32), (1 + rng.permutation(n * n).reshape(n, n)) / np.float32(n * n + 1)
    return dict(
        x=rng.random((n, n), np.float32),
        y=y.astype(np.float32),
        k=rng.integers(1, 1000, (n, n), np.int32),
        j=rng.integers(1, 8, (n, n), np.int32),
        m=rng.random((n, n)) < 0.5,
        v=v,
        s=np.sort(v),
        i=rng.integers(0, n * n, n * n),
        r=rng.integers(0, n, n),
        o=rng.integers(0, n, (n, n)),
        c=rng.integers(0, 4, n * n),
        z=(y + 1j).astype(np.complex64),
        n=n,
    )


def ufunc_expressions() -> list[str]:
    words = itertools.takewhile(bool, map(lazix._core.word_at, itertools.count()))
    found = {getattr(np, name[3:], None) for name, _ in words if name.startswith("np.")}
    expressions = []
    for ufunc in sorted((item for item in found if isinstance(item, np.ufunc)), key=lambda item: item.__name__):
        operands = "xy" if any(types.startswith("f") for types in ufunc.types) else "kj"
        expressions.append(f"np.{ufunc.__name__}({', '.join(operands[: ufunc.nin])})")
    return [*expressions, "k // j", "k % j", "k // 7", "k % n"]


def outcome(function: Callable[..., Any], values: list[Any]) -> list[Any]:
    copies = [value.copy() if isinstance(value, np.ndarray) else value for value in values]
    result = function(*copies)
    return [*(result if isinstance(result, list) else as_tuple(result)), *copies]


def measure(expression: str, variables: dict[str, Any], budget: float) -> list[float]:
    names = [name for name in variables if re.search(rf"(?<![.\w]){name}\b", expression)]
    plain = eval(f"lambda {', '.join(names)}: {expression}", {"np": np})
    compiled, values = lazix.jit(plain), [variables[name] for name in names]
    for got, want in zip(outcome(compiled, values), outcome(plain, values), strict=True):
        if "partition" in expression:  # the order within each part is open
            got, want = np.sort(got, None), np.sort(want, None)
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-6, err_msg=expression)
    values = [value.copy() if isinstance(value, np.ndarray) else value for value in values]
    return [median_seconds(lambda f=function: f(*values), budget) for function in (plain, compiled)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", metavar="REGEX", default="", help="time only the expressions that match")
    parser.add_argument("--seconds", type=float, default=0.05, help="timing budget per cell")
    options = parser.parse_args()
    np.seterr(all="ignore")
    variables = {size: inputs(side) for size, side in SIDES.items()}
    speedups: dict[str, dict[str, float]] = {size: {} for size in SIDES}
    print(f"{'microseconds':58}" + "".join(f"{size + ': numpy':>14}{'lazix':>10}{'ratio':>7}" for size in SIDES))
    for expression in re.split(r"; |\n", EXPRESSIONS.strip()) + ufunc_expressions():
        if re.search(options.only, expression):
            line = f"{expression:58}"
            for size in SIDES:
                numpy, compiled = measure(expression, variables[size], options.seconds)
                speedups[size][expression] = numpy / compiled
                line += f"{numpy * 1e6:14.2f}{compiled * 1e6:10.2f}{numpy / compiled:7.2f}"
            print(line, flush=True)
    if not speedups["small"]:
        sys.exit(f"no expression matches {options.only}")
    for size in SIDES:
        summarize(speedups[size], f"NumPy, {size}")


if __name__ == "__main__":
    main()
