#!/usr/bin/env python3
"""Time the whole routines of tests/cases/pipelines.py at real sizes, beside NumPy.

Results are checked first. Arguments that a routine changes are put back between calls, outside the timing."""

import argparse
import importlib
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lazix
import numpy as np
from race import summarize

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/cases"))
cases, conformance = importlib.import_module("pipelines"), importlib.import_module("run")
Inputs = dict[str, Any]


def sizes(r: np.random.Generator, limit: int, count: int) -> list[int]:
    return r.integers(0, limit, count).tolist()


def splice_inputs(r: np.random.Generator) -> Inputs:
    small = cases.splice_inputs(r, 8, 1024, 0.3, np.float16)
    return small | dict(table=np.tile(small["table"], 128), patches=np.tile(small["patches"], 128))


def routed_inputs(r: np.random.Generator) -> Inputs:
    return cases.routed_inputs(r, 8192, 2, 64, 64) | dict(x=cases.normal(r, 8192, 512, dtype=np.float16))


def mesh_inputs(r: np.random.Generator) -> Inputs:
    cells = cases.i32(np.arange(60_000)[:, None] + [0, 1, 251, 250])
    return dict(cells=cells, local=r.random((60_000, 4, 4)), nodes=60_251, fixed=np.arange(250))


def sampling_inputs(r: np.random.Generator) -> Inputs:
    return cases.sampling_inputs(r, [50] * 32, [0.9] * 32, 32_000)


REAL_SIZES: dict[str, Callable[[np.random.Generator], Inputs]] = {
    "prepare_decode_step": lambda r: cases.step_inputs(r, sizes(r, 64, 256), 16),
    "sample_top_k_top_p": sampling_inputs,
    "accept_draft_tokens": lambda r: cases.draft_inputs(r, sizes(r, 5, 32), 32_000),
    "group_tokens_by_expert": routed_inputs,
    "advance_beams": lambda r: cases.beam_inputs(r, 8, 4, 32_000, 3, 0.25),
    "describe_packed_documents": lambda r: dict(tokens=cases.ints(r, 200, 4, 1024, dtype=np.int64), eos=0, window=256),
    "splice_image_features": splice_inputs,
    "pad_recent_history": lambda r: cases.jagged_inputs(r, sizes(r, 100, 2048), 64, 50),
    "reorder_sparse_features": lambda r: cases.feature_inputs(r, 26, 4096, 20, r.permutation(26)),
    "average_four_bit_rows": lambda r: cases.packed_inputs(r, 200_000, 32, sizes(r, 40, 2048)),
    "attend_over_neighbours": lambda r: cases.attention_inputs(r, 20_000, 200_000, 4),
    "induce_subgraph": lambda r: cases.subgraph_inputs(r, 200_000, 2_000_000, 100_000),
    "reverse_compressed_graph": lambda r: cases.csr_inputs(r, sizes(r, 20, 100_000), 100_000),
    "label_anchor_boxes": lambda r: cases.anchor_inputs(r, 20, 50_000),
    "thin_cloud_by_voxel": lambda r: cases.cloud_inputs(r, 300_000, 0.1),
    "swap_image_patches": lambda r: cases.swap_inputs(r, 64, 224, 224, 100, 120, 60),
    "collapse_frame_labels": lambda r: dict(
        scores=cases.normal(r, 800, 32, 128), frames=cases.ints(r, 800, 32), blank=0
    ),
    "smooth_alignment": lambda r: dict(weights=cases.normal(r, 16, 64, 1500), heads=np.arange(6), frames=1200, width=7),
    "replay_by_priority": lambda r: cases.priority_inputs(r, 1_000_000, 800_000, 512, 512),
    "relabel_with_later_goals": lambda r: cases.goal_inputs(r, 10_000, 50, 4096, 0.8),
    "assemble_stiffness": mesh_inputs,
    "pair_particles_in_events": lambda r: cases.event_inputs(r, sizes(r, 8, 100_000)),
    "fill_ghost_cells": lambda r: cases.tile_inputs(r, 64, 128, 128, 2),
}


def call_times(function: Callable[..., Any], inputs: Inputs, budget: float) -> list[float]:
    saved = {name: value.copy() for name, value in inputs.items() if isinstance(value, np.ndarray)}
    values, times, deadline = tuple(inputs.values()), [], None
    while len(times) < 5 or time.perf_counter() < deadline:
        start = time.perf_counter()
        function(*values)
        times.append(time.perf_counter() - start)
        if deadline is None:
            saved = {name: value for name, value in saved.items() if not np.array_equal(value, inputs[name])}
            deadline = time.perf_counter() + budget
        for name, value in saved.items():
            inputs[name][...] = value
    return times


def measure(case: Any, make: Callable[[np.random.Generator], Inputs], budget: float) -> tuple[float, float, float]:
    """NumPy's time, lazix's, and that of lazix's first call."""

    def inputs() -> Inputs:
        made = make(np.random.default_rng(0))
        return {name: made[name] for name in case.function.__code__.co_varnames[: len(made)]}

    if problem := conformance.check(case, lazix.jit(case.function), inputs, shares=False):
        sys.exit(f"{case.function.__name__}: {problem}")
    first, *rest = call_times(lazix.jit(case.function), inputs(), budget)
    return statistics.median(call_times(case.function, inputs(), budget)), statistics.median(rest), first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=("large", "small"), default="large")
    parser.add_argument("--only", nargs="+", metavar="ROUTINE")
    parser.add_argument("--seconds", type=float, default=0.3, help="timing budget per cell")
    options = parser.parse_args()
    os.environ["LAZIX_CACHE"] = "off"
    print(f"{'microseconds':28}{'numpy':>11}{'lazix':>11}{'ratio':>8}{'first call, ms':>16}")
    speedups, firsts = {}, []
    for case in conformance.harness.CASES:
        name = case.function.__name__
        if not options.only or name in options.only:
            make = REAL_SIZES[name] if options.size == "large" else case.makers[0]
            numpy, compiled, first = measure(case, make, options.seconds)
            speedups[name] = numpy / compiled
            firsts.append(first)
            print(f"{name:28}{numpy * 1e6:11.1f}{compiled * 1e6:11.1f}{speedups[name]:8.2f}{first * 1e3:16.0f}")
    print(f"median first call, lazix: {statistics.median(firsts) * 1e3:.0f} ms")
    summarize(speedups, "NumPy")


if __name__ == "__main__":
    main()
