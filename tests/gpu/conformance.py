"""Runs files of conformance cases on the GPU, or on the simulator if that is the driver to be found."""

import argparse
import runpy
import sys
import warnings
from pathlib import Path

import lazix
import numpy as np
from driver import in_workspace, on_gpu

sys.path.insert(0, str(Path(__file__).parents[1] / "cases"))
import harness
import run

REFUSALS = ("needs libdevice", "with deferred errors")


def problem_with(case, seed, errors):
    compiled = lazix.jit(case.function, errors=errors)
    compiled = on_gpu(in_workspace(compiled) if errors == "deferred" else compiled)
    for number, maker in enumerate(case.makers):
        try:
            problem = run.check(case, compiled, lambda m=maker, n=number: m(np.random.default_rng([seed, n])), True)
        except Exception as error:  # whatever it is, it is this case's failure
            problem = f"{type(error).__name__}: {str(error)[:300]}"
        if problem:
            return f"inputs {number}: {problem}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--only", nargs="+", metavar="CASE")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--errors", choices=("raise", "deferred"), default="raise")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    lazix.set_option("device", "cuda")
    for path in options.files:
        runpy.run_path(path)
    outcomes = []
    for case in harness.CASES:
        if options.only and case.function.__name__ not in options.only:
            continue
        problem = problem_with(case, options.seed, options.errors)
        outcomes.append(
            "SKIP" if problem and any(words in problem for words in REFUSALS) else "FAIL" if problem else "PASS"
        )
        if problem:
            print(f"{outcomes[-1]} {case.function.__name__}, {problem}", flush=True)
    print(f"{outcomes.count('PASS')} passed, {outcomes.count('FAIL')} failed, {outcomes.count('SKIP')} skipped")
    return "FAIL" in outcomes or "PASS" not in outcomes


if __name__ == "__main__":
    sys.exit(main())
