#!/usr/bin/env python3
"""How lazix's time on the open suite changes with a second thread, and with ten times the input.

Each ratio stands beside the same one for a memcpy of the job's least traffic, which shows what memory allows.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys

import lazix
import numpy as np
from race import floor_seconds, median_seconds
from workload import Workload
from workloads import WORKLOADS

GROWTH = 10
# The sizes that grow. Any other workload grows by its first.
GROWING = {
    "put_elements": "n k",
    "mark": "n k",
    "paged_kv_write": "pages t",
    "embed": "b",
    "embedding_bag": "b",
    "pass_messages": "n e",
}


def grown(w: Workload) -> dict[str, int]:
    if w.name == "relax":
        return {"n": round(w.large["n"] * GROWTH**0.5)}
    names = GROWING.get(w.name, next(iter(w.large))).split()
    return {name: size * GROWTH if name in names else size for name, size in w.large.items()}


def measure(w: Workload, sizes: dict[str, int], budget: float) -> list[float]:
    compiled, values = lazix.jit(w.numpy), w.inputs(np.random.default_rng(0), **sizes).values()
    compiled(*values)
    threads = int(os.environ["LAZIX_THREADS"])
    return [median_seconds(lambda: compiled(*values), budget), floor_seconds(w.least_bytes(**sizes), budget, threads)]


def run_worker(name: str, threads: int) -> list[list[float]]:
    command = [sys.executable, __file__, *sys.argv[1:], "--worker", name]
    return json.loads(subprocess.check_output(command, env=os.environ | {"LAZIX_THREADS": str(threads)}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD")
    parser.add_argument("--seconds", type=float, default=0.2, help="timing budget per cell")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    workloads = {w.name: w for w in WORKLOADS}
    if w := workloads.get(options.worker):
        sizes = [w.large, grown(w)][: int(os.environ["LAZIX_THREADS"])]
        print(json.dumps([measure(w, size, options.seconds) for size in sizes]))
        return
    rows = {}
    print(f"{'':18}{'2 threads':>12}{'memcpy':>12}{'10x input':>12}{'memcpy':>12}")
    for name in options.only or workloads:
        alone, shared, larger = np.array(run_worker(name, 1) + run_worker(name, 2))
        rows[name] = [*(alone / shared), *(larger / shared)]
        print(f"{name:18}" + "".join(f"{ratio:12.2f}" for ratio in rows[name]), flush=True)
    means = map(statistics.geometric_mean, zip(*rows.values(), strict=True))
    print(f"{'geomean':18}" + "".join(f"{mean:12.2f}" for mean in means))


if __name__ == "__main__":
    main()
