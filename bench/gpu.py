"""Time lazix on a GPU beside CuPy, PyTorch, torch.compile and JAX, on the workloads of race.py.

Each is scaled to move about --megabytes, far more than the L2 cache holds, and checked against NumPy. A time is the
median, between two CUDA events, of batches of calls. `copy` is a device-to-device copy with the job's least traffic.
"""

import argparse
import ctypes
import importlib
import os
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "gpu"))

import lazix
import numpy as np
from driver import call, create, device_name, to_gpu
from race import Arrays, Step, as_tuple, prepare, summarize
from workload import Workload
from workloads import WORKLOADS

PEERS = ("cupy", "torch", "inductor", "jax")
# The sizes that each workload's traffic is proportional to.
SCALED = {
    "put_elements": "n k", "put_mixed": "a", "mark": "n k", "merge_heads": "b", "channels_last": "n",
    "paged_kv_write": "pages t", "reorder_beams": "layers", "embed": "vocab b", "embedding_bag": "rows b",
    "preprocess": "n", "shifted_windows": "b", "pixel_shuffle": "h", "keep_detections": "n", "select_values": "n",
    "masked_update": "n", "pass_messages": "n e", "rotary": "t", "relax": "", "look_up": "h", "take_columns": "n",
}  # fmt: skip
# Gathers, transposes and masks, which should reach 80% of the copy's bandwidth.
MOVERS = "embed embedding_bag look_up take_columns merge_heads channels_last select_values masked_update".split()
Contender = tuple[Step, Callable[[Any], list[np.ndarray]]]


def scaled_sizes(w: Workload, traffic: float) -> dict[str, int]:
    base = w.large if traffic > w.least_bytes(**w.large) else w.small
    factor, names = traffic / w.least_bytes(**base), SCALED[w.name].split()
    if not names:  # a square
        factor, names = factor**0.5, list(base)
    return base | {name: max(base[name], round(base[name] * factor)) for name in names}


def in_place(w: Workload, kernel: Any, arrays: dict[str, Any], fetch: Callable[[Any], np.ndarray]) -> Contender:
    def outcome(result: Any) -> list[np.ndarray]:
        return [fetch(array) for array in (*(arrays[name] for name in w.mutates), *as_tuple(result))]

    return lambda: kernel(*arrays.values()), outcome


def contender(who: str, w: Workload, arrays: Arrays) -> Contender:
    if who == "lazix":
        return in_place(w, lazix.jit(w.numpy), {k: to_gpu(a) for k, a in arrays.items()}, lazix.DeviceArray.numpy)
    library = importlib.import_module("torch" if who == "inductor" else who)
    if who == "cupy":
        return in_place(w, w.numpy, {k: library.asarray(a) for k, a in arrays.items()}, library.asnumpy)
    if who == "jax":
        library.devices("gpu")  # or it would run on the CPU
        return prepare(who, w, arrays)
    library.set_grad_enabled(False)
    tensors = {k: library.from_numpy(a).cuda() for k, a in arrays.items()}
    kernel = library.compile(w.torch, dynamic=False) if who == "inductor" else w.torch
    return in_place(w, kernel, tensors, lambda tensor: tensor.cpu().numpy())


def median_seconds(step: Step, batch: int) -> float:
    """JAX has a stream of its own, so its step waits, and its times include that wait."""
    start, end, elapsed, samples = create("cuEventCreate", 0), create("cuEventCreate", 0), ctypes.c_float(), []
    for _ in range(6):
        call("cuEventRecord", start, 0)
        for _ in range(batch):
            step()
        call("cuEventRecord", end, 0)
        call("cuStreamSynchronize", 0)
        call("cuEventElapsedTime", ctypes.byref(elapsed), start, end)
        samples.append(elapsed.value / 1e3 / batch)
    return statistics.median(samples[1:])


def copy_seconds(traffic: float, batch: int) -> float:
    size = int(traffic / 2)
    memory = create("cuMemAlloc_v2", 2 * size)
    seconds = median_seconds(lambda: call("cuMemcpyAsync", memory, memory + size, size, 0), batch)
    call("cuMemFree_v2", memory)
    return seconds


def measure(w: Workload, options: argparse.Namespace) -> dict[str, float]:
    sizes = scaled_sizes(w, options.megabytes * 1e6)
    arrays = w.inputs(np.random.default_rng(0), **sizes)
    step, outcome = prepare("numpy", w, {k: a.copy() for k, a in arrays.items()})
    expected, times = outcome(step()), {}
    for who in ("lazix", *options.peers):
        try:
            step, outcome = contender(who, w, arrays)
            for got, want in zip(outcome(step()), expected, strict=True):
                if not np.array_equal(got, want):
                    np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4)
            times[who] = median_seconds(step, options.batch)
        except Exception as error:
            if who == "lazix":
                raise
            print(f"{who} is left out of {w.name}: {' '.join(str(error).split())[:80]}", file=sys.stderr)
    return times | {"copy": copy_seconds(w.least_bytes(**sizes), options.batch)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=400)
    parser.add_argument("--batch", type=int, default=5, help="calls between two events")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD")
    options = parser.parse_args()
    if "simulator" in device_name():
        print("This is a rehearsal on the simulator. The figures mean nothing.")
    columns, speedups, shares = ("lazix", *options.peers, "copy"), {}, {}
    print(device_name(), f"\n{'microseconds':18}", *(f"{c:>9}" for c in columns), " best peer / lazix   copy / lazix")
    for w in WORKLOADS:
        if options.only and w.name not in options.only:
            continue
        times = measure(w, options)
        shares[w.name] = times["copy"] / times["lazix"]
        if peers := [times[who] for who in PEERS if who in times]:
            speedups[w.name] = min(peers) / times["lazix"]
        cells = (f"{times[c] * 1e6:9.1f}" if c in times else f"{'-':>9}" for c in columns)
        print(f"{w.name:18}", *cells, f"{speedups.get(w.name, np.nan):18.2f} {shares[w.name]:14.0%}", flush=True)
    if speedups:
        summarize(speedups, "the best peer (the target is 2x)")
    short = [name for name in MOVERS if shares.get(name, 1) < 0.8]
    print("gathers, transposes and masks below 80% of the copy's bandwidth:", ", ".join(short) or "none")


if __name__ == "__main__":
    main()
