#!/usr/bin/env python3
"""Time ragged jobs in lazix, NumPy, PyTorch's nested tensors and Awkward Array.

Each contender runs in a process of its own, with its default settings, on data that is already in its own ragged
type. Its result is checked before it is timed. A time is the best of the rounds' medians, and where a library has two
ways to do a job, that of the quicker. `spelled` is lazix.jit of the NumPy version.
"""

import argparse
import json
import statistics
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from race import median_seconds
from workload import f32

PEERS = ("numpy", "torch", "awkward")
VOCABULARY, EMBEDDING = 50_000, 64
Jobs = dict[str, list[Callable[[], Any]]]


@dataclass
class Data:
    values: np.ndarray
    offsets: np.ndarray
    padded: np.ndarray
    order: np.ndarray
    ids: np.ndarray
    table: np.ndarray
    k: int


def make_data(skewed: bool, row: tuple[int, ...]) -> Data:
    """Even lengths lie within a quarter of their mean. Skewed ones follow a power law, with a cap."""
    rng = np.random.default_rng(0)
    count, mean, longest = (512, 128, 2048) if row else (8192, 64, 4096)
    lengths = rng.integers(3 * mean // 4, 5 * mean // 4 + 1, count)
    if skewed:
        lengths = np.minimum(rng.pareto(1.1, count) * mean / 4, longest).astype(np.int64)
        lengths[count // 2] = longest
    offsets = np.cumulative_sum(lengths, include_initial=True)
    values = f32(rng, offsets[-1], *row)
    ids = rng.integers(0, VOCABULARY, offsets[-1])
    table = f32(rng, VOCABULARY, EMBEDDING)
    return Data(values, offsets, numpy_pad(values, offsets), rng.permutation(count), ids, table, mean // 2)


def numpy_pad(values: Any, offsets: Any) -> Any:
    lengths = np.diff(offsets)
    out = np.zeros((len(lengths), lengths.max(), *values.shape[1:]), values.dtype)
    out[np.arange(out.shape[1]) < lengths[:, None]] = values
    return out


def numpy_unpad(padded: Any, lengths: Any) -> Any:
    return padded[np.arange(padded.shape[1]) < lengths[:, None]]


def numpy_runs(values: Any, starts: Any, lengths: Any) -> Any:
    begins = np.cumsum(lengths) - lengths
    return values[np.repeat(starts - begins, lengths) + np.arange(lengths.sum())]


def numpy_reorder(values: Any, offsets: Any, order: Any) -> Any:
    return numpy_runs(values, offsets[order], np.diff(offsets)[order])


def numpy_last(values: Any, offsets: Any, k: int) -> Any:
    kept = np.minimum(np.diff(offsets), k)
    return numpy_runs(values, offsets[1:] - kept, kept)


def numpy_pooled(table: Any, ids: Any, offsets: Any) -> Any:
    totals = np.add.reduceat(table[ids], np.minimum(offsets[:-1], len(ids) - 1))
    return np.where(np.diff(offsets)[:, None] > 0, totals, 0)


def spelled_jobs(d: Data, wrap: Callable[[Any], Any]) -> Jobs:
    lengths = np.diff(d.offsets)
    pad, unpad, reorder, last, pooled = map(wrap, (numpy_pad, numpy_unpad, numpy_reorder, numpy_last, numpy_pooled))
    return {
        "pad": [lambda: pad(d.values, d.offsets)],
        "unpad": [lambda: unpad(d.padded, lengths)],
        "reorder": [lambda: reorder(d.values, d.offsets, d.order)],
        "last_k": [lambda: last(d.values, d.offsets, d.k)],
        "pooled": [lambda: pooled(d.table, d.ids, d.offsets)],
    }


def numpy_jobs(d: Data) -> Jobs:
    jobs = spelled_jobs(d, lambda function: function)
    spans = list(zip(d.offsets[:-1].tolist(), d.offsets[1:].tolist(), strict=True))

    def pad_in_a_loop() -> Any:
        out = np.zeros(d.padded.shape, d.padded.dtype)
        for row, (begin, end) in zip(out, spans, strict=True):
            row[: end - begin] = d.values[begin:end]
        return out

    jobs["pad"].append(pad_in_a_loop)
    jobs["unpad"].append(lambda: np.concatenate([row[: b - a] for row, (a, b) in zip(d.padded, spans, strict=True)]))
    jobs["reorder"].append(lambda: np.concatenate([d.values[spans[i][0] : spans[i][1]] for i in d.order.tolist()]))
    jobs["last_k"].append(lambda: np.concatenate([d.values[max(a, b - d.k) : b] for a, b in spans]))
    jobs["pooled"].append(lambda: np.stack([d.table[d.ids[a:b]].sum(0) for a, b in spans]))
    return jobs


def lazix_jobs(d: Data) -> Jobs:
    import lazix

    r, ids, lengths = lazix.ragged(d.values, d.offsets), lazix.ragged(d.ids, d.offsets), np.diff(d.offsets)
    last, pooled = lazix.jit(lambda r, k: r[:, -k:].copy()), lazix.jit(lambda table, ids: table[ids].sum(axis=1))
    return {
        "pad": [lambda: r.to_padded(0)],
        "unpad": [lambda: lazix.from_padded(d.padded, lengths).values],
        "reorder": [lambda: r[d.order].values],
        "last_k": [lambda: last(r, d.k).values],
        "pooled": [lambda: pooled(d.table, ids)],
    }


def torch_jobs(d: Data) -> Jobs:
    """Nested tensors have no index along the batch or the ragged axis, so two jobs work on their values and offsets."""
    import torch

    torch.set_grad_enabled(False)
    values, offsets, padded, order, ids, table = map(
        torch.from_numpy, (d.values, d.offsets, d.padded, d.order, d.ids, d.table)
    )
    lengths = offsets.diff()
    jagged = torch.nested.nested_tensor_from_jagged(values, offsets, max_seqlen=int(lengths.max()))
    strided = torch.nested.nested_tensor(list(values.split(lengths.tolist())))

    def runs(starts: Any, counts: Any) -> Any:
        shifts = torch.repeat_interleave(starts - (counts.cumsum(0) - counts), counts)
        return values.index_select(0, shifts + torch.arange(len(shifts)))

    def last() -> Any:
        kept = offsets.diff().clamp(max=d.k)
        return runs(offsets[1:] - kept, kept)

    rows = padded.reshape(*padded.shape[:2], -1)
    return {
        "pad": [lambda: jagged.to_padded_tensor(0), lambda: strided.to_padded_tensor(0)],
        "unpad": [
            lambda: padded[torch.arange(padded.shape[1]) < lengths[:, None]],
            lambda: torch.ops.aten._padded_dense_to_jagged_forward(rows, [offsets], len(values)),
        ],
        "reorder": [lambda: runs(offsets[order], offsets.diff()[order])],
        "last_k": [last],
        "pooled": [
            lambda: torch.nn.functional.embedding_bag(ids, table, offsets, mode="sum", include_last_offset=True)
        ],
    }


def awkward_jobs(d: Data) -> Jobs:
    import awkward as ak

    lengths = np.diff(d.offsets)
    r, table, padded = ak.unflatten(d.values, lengths), ak.Array(d.table), ak.Array(d.padded)
    starts, empty = np.arange(len(lengths)) * d.padded.shape[1], np.zeros(d.values.shape[1:], d.values.dtype)

    def flat(array: Any) -> Any:
        return ak.to_numpy(ak.flatten(array))

    def unpad() -> Any:
        bounds = ak.index.Index64(starts), ak.index.Index64(starts + lengths)
        return flat(ak.Array(ak.contents.ListArray(*bounds, ak.flatten(padded).layout)))

    return {
        "pad": [lambda: ak.to_numpy(ak.fill_none(ak.pad_none(r, int(lengths.max()), clip=True), empty[()], axis=1))],
        "unpad": [unpad],
        "reorder": [lambda: flat(r[d.order])],
        "last_k": [lambda: flat(r[:, -d.k :])],
        "pooled": [lambda: ak.to_numpy(ak.sum(ak.unflatten(table[d.ids], lengths), axis=1))],
    }


def jobs_of(who: str, d: Data) -> Jobs:
    if who == "spelled":
        import lazix

        return spelled_jobs(d, lazix.jit)
    return {"lazix": lazix_jobs, "numpy": numpy_jobs, "torch": torch_jobs, "awkward": awkward_jobs}[who](d)


def measure(who: str, seconds: float, only: list[str] | None) -> Iterator[tuple[str, float]]:
    for lengths, row in [(kind, row) for row in ((), (EMBEDDING,)) for kind in ("even", "skewed")]:
        d = make_data(lengths == "skewed", row)
        reference = numpy_jobs(d)
        for name, ways in jobs_of(who, d).items():
            if (name == "pooled" and row) or (only and name not in only):
                continue
            expected = reference[name][-1]()
            for way in ways:
                np.testing.assert_allclose(np.asarray(way()).reshape(expected.shape), expected, rtol=1e-4, atol=1e-2)
            label = f"{name} {lengths}" + ("" if name == "pooled" else " rows" if row else " numbers")
            yield label, min(median_seconds(way, seconds) for way in ways)


def report(table: dict[str, dict[str, float]], contenders: list[str]) -> None:
    print(f"{'microseconds':24}" + "".join(f"{who:>10}" for who in contenders) + "  best peer / lazix")
    speedups = []
    for label, row in sorted(table.items()):
        peers = [row[peer] for peer in PEERS if peer in row]
        speedups += [min(peers) / row["lazix"]] if peers and "lazix" in row else []
        times = "".join(f"{row[who] * 1e6:10.0f}" for who in contenders)
        print(f"{label:24}{times}" + (f"{speedups[-1]:10.2f}" if speedups else ""))
    if speedups:
        print(f"geomean {statistics.geometric_mean(speedups):.2f}x the best peer; worst {min(speedups):.2f}x")


def main() -> None:
    everyone = ["lazix", "spelled", *PEERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--who", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--only", nargs="+", metavar="JOB")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=0.2, help="timing budget per cell and round")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        warnings.simplefilter("ignore")
        print(json.dumps(dict(measure(options.worker, options.seconds, options.only))))
        return
    table: dict[str, dict[str, float]] = {}
    for who in options.who * options.rounds:
        command = [sys.executable, __file__, *sys.argv[1:], "--worker", who]
        for label, seconds in json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout).items():
            row = table.setdefault(label, {})
            row[who] = min(seconds, row.get(who, seconds))
    report(table, options.who)


if __name__ == "__main__":
    main()
