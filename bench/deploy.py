#!/usr/bin/env python3
"""Time compiled libraries against the JIT, and a first call with the disk cache against one without.

Each library is compiled from annotations, and never sees the arguments. It and the JIT take turns in one process, and
each keeps its best median. Each first call is the best of several new processes, and includes tracing.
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
TINY = 8


def arguments(workload: Workload, size: str) -> list[np.ndarray]:
    return list(workload.inputs(np.random.default_rng(0), **getattr(workload, size)).values())


def annotation(large: np.ndarray, small: np.ndarray) -> str:
    """Sizes are symbolic, but for tiny ones that the workload never changes."""
    sizes = [str(a) if a == b <= TINY else f"S{a}_{b}" for a, b in zip(large.shape, small.shape, strict=True)]
    element = "bool" if large.dtype == bool else f"{large.dtype.kind}{8 * large.itemsize}"
    return f"{element}[{', '.join(sizes)}]"


def compile_library(workload: Workload, folder: str) -> Path:
    kernel = workload.numpy
    annotations = map(annotation, arguments(workload, "large"), arguments(workload, "small"))
    parameters = ", ".join(map("{}: {}".format, inspect.signature(kernel).parameters, annotations))
    body = inspect.getsource(kernel).split("\n", 1)[1]
    source = Path(folder, "pipeline.lx")
    source.write_text(f"import numpy as np\ndef {workload.name}({parameters}):\n{body}")
    return lazix.load(source).compile(to=folder)


def steady_seconds(workload: Workload, size: str, folder: str) -> tuple[float, float, int]:
    values, path = arguments(workload, size), compile_library(workload, folder)
    steps = [partial(function, *values) for function in (lazix.jit(workload.numpy), lazix.load(path))]
    jit, library = np.min([[median_seconds(step, 0.05) for step in steps] for _ in range(ROUNDS)], axis=0)
    return jit, library, path.stat().st_size


def first_call_seconds(workload: Workload, cache: str) -> float:
    command = [sys.executable, __file__, "--only", workload.name, "--first-call"]
    environment = os.environ | {"LAZIX_CACHE": cache}
    return min(float(subprocess.check_output(command, env=environment)) for _ in range(ROUNDS))


def time_first_call(workload: Workload) -> float:
    values, function = arguments(workload, "small"), lazix.jit(workload.numpy)
    start = time.perf_counter()
    function(*values)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD")
    parser.add_argument("--size", choices=("large", "small"), default="large")
    parser.add_argument("--first-call", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    workloads = load(Path(__file__).with_name("workloads.py"), options.only)
    if options.first_call:
        print(time_first_call(workloads[0]))
        return
    print(f"{'':18}   JIT us  library us  ratio  size kB | uncached ms  cached ms  speed-up")
    ratios, gains = [], []
    with tempfile.TemporaryDirectory() as folder:
        for workload in workloads:
            jit, library, size = steady_seconds(workload, options.size, folder)
            uncached, cached = first_call_seconds(workload, "off"), first_call_seconds(workload, folder)
            ratios.append(library / jit)
            gains.append(uncached / cached)
            print(
                f"{workload.name:18}{jit * 1e6:9.1f}{library * 1e6:12.1f}{ratios[-1]:7.2f}{size / 1e3:9.0f} |"
                f"{uncached * 1e3:12.1f}{cached * 1e3:11.1f}{gains[-1]:10.1f}",
                flush=True,
            )
    print(f"library / JIT: geomean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")
    print(f"cached first call: median {statistics.median(gains):.1f}x as fast, worst {min(gains):.1f}x")


if __name__ == "__main__":
    main()
