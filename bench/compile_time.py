#!/usr/bin/env python3
"""Time a first call, with an empty disk cache, of functions of 100 to 10,000 statements. Each result is checked."""

import argparse
import os
import resource
import signal
import tempfile
import time
import traceback
from pathlib import Path

import lazix
import numpy as np

# The nth statement of each kind of long function. `z` is a list, and `a1`, `a2` and so on are further arguments.
STATEMENTS = {
    "arithmetic": "y = y * 3 + {n}",
    "wheres": "y = np.where(y % 7 > {n} % 7, y + {n}, x)",
    "views": "y = y[::-1].reshape(-1, 1).T[0]",
    "crops": "y = y[1:] if {n} % 2 else np.concatenate([y, x[:1]])",
    "gathers": "y = y[i] + {n}",
    "lookups": "y = x[y % len(x)] + {n}",
    "elements": "x[{n} % 64] = x[({n} + 1) % 64] + 1",
    "cells": "x[{n} % len(x)] = y[{n} * 7 % len(x)]",
    "slices": "x[{n} % 7 :: 7] += {n}",
    "windows": "x[{n} : {n} + 40] += 1",
    "stencils": "x[1:-1] = (x[:-2] + x[2:]) // 2 + {n}",
    "scatters": "x[i] = y + {n}",
    "histograms": "np.add.at(y, (i + {n}) % len(y), x)",
    "masks": "y[y % 5 == {n} % 5] += {n}",
    "filters": "y = y + y[y % 5 == {n} % 5].size",
    "shrinks": "y = y[y != {n} * 3]",
    "sums": "y = y + y.sum() % {n}",
    "scans": "y = np.cumsum(y) % {n}",
    "sorts": "y = np.sort(y * 7 % {n})",
    "shifts": "y = np.roll(y, 1) + y",
    "pads": "y = np.pad(y, 1)[2:] + {n}",
    "appends": "y = np.append(y, x[{n} % 64])",
    "outputs": "z.append(y * {n})",
    "stacks": "z.append(y * {n})",
    "parts": "z.append(x[{n} % 50 :] + {n})",
    "selections": "z.append(x[x % 64 == {n} % 64] + {n})",
    "arguments": "y = y + a{n}",
    "updates": "a{n} += y",
    "joins": "z.append(a{n}[1:])",
}
RETURNED = {"outputs": "tuple(z)", "stacks": "np.stack(z)"} | dict.fromkeys(
    ["parts", "selections", "joins"], "np.concatenate(z)"
)
# Layouts for three calls, the last of which needs the general version.
TO_GENERAL = [1, -1, 2]


def long_function(kind: str, count: int, size: int) -> tuple[str, list[np.ndarray]]:
    """The source of a function `f`, and arguments for it."""
    further = range(1, count + 1) if "a{n}" in STATEMENTS[kind] else []
    header = "import numpy as np\ndef f(" + ", ".join(["x", "i", *(f"a{n}" for n in further)]) + "):"
    lines = [STATEMENTS[kind].format(n=n + 1) for n in range(count)]
    source = "\n    ".join([header, "y, z = x + 1, []", *lines, f"return {RETURNED.get(kind, 'y')}\n"])
    arguments = [np.arange(size), np.arange(size) * 5 % size]
    return source, arguments + [np.arange(size + (n % 50 if kind == "joins" else 0)) + n for n in further]


def spaced(array: np.ndarray, step: int) -> np.ndarray:
    """A copy whose elements are `step` apart in memory."""
    copy = np.empty(len(array) * abs(step), array.dtype)[::step]
    copy[:] = array
    return copy


def last_call_seconds(kind: str, count: int, size: int, steps: list[int], traced: bool = False) -> float:
    """Calls a long function once with each layout, and checks what it does."""
    source, arguments = long_function(kind, count, size)
    with tempfile.TemporaryDirectory() as folder:
        path, names = Path(folder, "long.lx"), {}
        path.write_text(source)
        exec(compile(source, path, "exec"), names)
        wanted_arguments = [argument.copy() for argument in arguments]
        wanted, function = names["f"](*wanted_arguments), None
        for step in steps:
            given = [spaced(argument, step) for argument in arguments]
            start = time.process_time()
            function = function or (lazix.jit(names["f"]) if traced else lazix.load(path))
            result = function(*given)
            seconds = time.process_time() - start
            np.testing.assert_array_equal(result, wanted)
            np.testing.assert_array_equal(np.concatenate(given), np.concatenate(wanted_arguments))
    return seconds


def print_first_call(kind: str, count: int, options: argparse.Namespace) -> bool:
    """Uses a process of its own, so that the peak of memory is this call's. Returns whether the call finished."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    signal.setitimer(signal.ITIMER_PROF, options.limit)
    try:
        with tempfile.TemporaryDirectory() as os.environ["LAZIX_CACHE"]:
            steps = TO_GENERAL if options.general else [1]
            seconds = last_call_seconds(kind, count, options.size, steps, options.traced)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(f"{seconds * 1e3:9.0f} ms {megabytes:4} MB", end="", flush=True)
    except Exception:
        traceback.print_exc(limit=0)
        os._exit(1)
    os._exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=STATEMENTS, default=list(STATEMENTS))
    parser.add_argument("--counts", nargs="+", type=int, default=[100, 1000, 10000])
    parser.add_argument("--size", type=int, default=64, help="of the arguments")
    parser.add_argument("--traced", action="store_true", help="use lazix.jit in place of a .lx file")
    parser.add_argument("--general", action="store_true", help="time the version for any sizes and strides")
    parser.add_argument("--limit", type=float, default=120, help="seconds of processor time for one call")
    options = parser.parse_args()
    print("statements  " + "".join(f"{count:>20}" for count in options.counts))
    for kind in options.only:
        print(f"{kind:12}", end="", flush=True)
        print("" if all(print_first_call(kind, count, options) for count in options.counts) else "  did not finish")


if __name__ == "__main__":
    main()
