#!/usr/bin/env python3
"""Time compiled libraries against the JIT, and a first call with the disk cache against one without.

Each library is compiled from annotations, and never sees the arguments. It and the JIT take turns in one process, and
each keeps its best median. Each first call is the best of several new processes, with the small arguments; it
includes tracing, but not importing lazix.
"""

import argparse
import inspect
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import lazix
import numpy as np
from race import load, median_seconds
from workload import Workload

ROUNDS = 5
PROCESSES = 3
TINY = 8


def arguments(workload: Workload, size: str) -> list[np.ndarray]:
    return list(workload.inputs(np.random.default_rng(0), **getattr(workload, size)).values())


def annotation(large: np.ndarray, small: np.ndarray) -> str:
    """Sizes are symbolic, but for tiny ones that the workload never changes."""
    sizes = [str(a) if a == b <= TINY else f"S{a}_{b}" for a, b in zip(large.shape, small.shape, strict=True)]
    element = "bool" if large.dtype == bool else f"{large.dtype.kind}{8 * large.itemsize}"
    return f"{element}[{', '.join(sizes)}]"


def compile_library(workload: Workload, large: list[np.ndarray], folder: str) -> Path:
    kernel = workload.numpy
    annotations = map(annotation, large, arguments(workload, "small"))
    parameters = ", ".join(map("{}: {}".format, inspect.signature(kernel).parameters, annotations))
    body = inspect.getsource(kernel).split("\n", 1)[1]
    source = Path(folder, "pipeline.lx")
    source.write_text(f"import numpy as np\ndef {workload.name}({parameters}):\n{body}")
    return lazix.load(source).compile(to=folder)


def steady_seconds(workload: Workload, size: str, folder: str) -> tuple[float, float, int]:
    large = arguments(workload, "large")
    values, path = large if size == "large" else arguments(workload, size), compile_library(workload, large, folder)
    steps = [partial(function, *values) for function in (lazix.jit(workload.numpy), lazix.load(path))]
    jit, library = np.min([[median_seconds(step, 0.03) for step in steps] for _ in range(ROUNDS)], axis=0)
    return jit, library, path.stat().st_size


def first_call_seconds(workload: Workload, suite: Path, cache: str) -> float:
    command = [sys.executable, __file__, "--suite", suite, "--only", workload.name, "--first-call"]
    return float(subprocess.check_output(command, env=os.environ | {"LAZIX_CACHE": cache}))


def time_first_call(workload: Workload) -> float:
    values, function = arguments(workload, "small"), lazix.jit(workload.numpy)
    start = time.perf_counter()
    function(*values)
    return time.perf_counter() - start


def compare_libraries(workloads: list[Workload], size: str, folder: str) -> None:
    print(f"{'':18}   JIT us  library us  ratio  size kB")
    ratios = []
    for workload in workloads:
        if workload.numpy.__closure__:
            continue  # its source does not stand alone
        jit, library, length = steady_seconds(workload, size, folder)
        ratios.append(library / jit)
        print(f"{workload.name:18}{jit * 1e6:9.1f}{library * 1e6:12.1f}{ratios[-1]:7.2f}{length / 1e3:9.0f}")
    print(f"library / JIT: geomean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


def compare_first_calls(workloads: list[Workload], suite: Path, folder: str) -> None:
    print(f"{'':18} uncached ms  cached ms  speed-up")
    gains = []
    for workload in workloads:
        first_call_seconds(workload, suite, folder)
        rounds = [[first_call_seconds(workload, suite, cache) for cache in ("off", folder)] for _ in range(PROCESSES)]
        uncached, cached = np.min(rounds, axis=0)
        gains.append(uncached / cached)
        print(f"{workload.name:18}{uncached * 1e3:12.1f}{cached * 1e3:11.1f}{gains[-1]:10.1f}")
    print(f"cached first call: median {statistics.median(gains):.1f}x as fast, worst {min(gains):.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", type=Path, default=Path(__file__).with_name("workloads.py"))
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD")
    parser.add_argument("--size", choices=("large", "small"), default="large")
    parser.add_argument("--part", choices=("libraries", "cache"), help="leave out the other")
    parser.add_argument("--first-call", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    sys.modules.update(dict.fromkeys(("torch", "jax")))  # so that the suite does not take seconds to import them
    workloads = load(options.suite, options.only)
    if options.first_call:
        print(time_first_call(workloads[0]))
        return
    with tempfile.TemporaryDirectory() as folder:
        if options.part != "cache":
            compare_libraries(workloads, options.size, folder)
        if options.part != "libraries":
            compare_first_calls(workloads, options.suite, folder)


if __name__ == "__main__":
    main()
