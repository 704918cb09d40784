"""Everything that needs a GPU: the conformance cases, random programs, compute-sanitizer and the benchmark."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
CASES = [HERE.parent / "cases" / name for name in ("basics.py", "pitfalls.py", "pipelines.py")]
SCHEDULES = HERE / "schedules.py"
CONFORMANCE = [sys.executable, HERE / "conformance.py"]
RANDOM = [sys.executable, HERE / "random_programs.py"]
CALLS = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--noconftest", HERE / "calls.py"]
BENCHMARK = [sys.executable, HERE.parents[1] / "bench" / "gpu.py"]
FORCED = {"LAZIX_FORCE_THREADS": "1"}  # small arrays then get the schedules of large ones


def cuda_tool(name):
    folders = [os.environ["PATH"], os.environ.get("CUDA_PATH", "/usr/local/cuda") + "/bin"]
    return shutil.which(name, path=os.pathsep.join(folders))


def steps(options):
    """For each its name, its command, and what it adds to the environment."""
    yield "conformance", [*CONFORMANCE, *CASES, SCHEDULES], {}
    yield "forced", [*CONFORMANCE, *CASES], FORCED
    yield "deferred", [*CONFORMANCE, *CASES, SCHEDULES, "--errors", "deferred"], {}
    yield "random", [*RANDOM, "--programs", str(options.programs)], FORCED
    yield "calls", CALLS, {}
    for tool in ("memcheck", "racecheck", "synccheck"):
        # Looking up a host address, or the device of no context, gives an error that lazix expects.
        flags = ["--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"]
        yield tool, [cuda_tool("compute-sanitizer"), *flags, *CONFORMANCE, *CASES, SCHEDULES], {}
    yield "benchmark", [*BENCHMARK, "--megabytes", str(options.megabytes)], {}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="STEP")
    parser.add_argument("--programs", type=int, default=200, help="how many random ones")
    parser.add_argument("--megabytes", type=float, default=400, help="that each benchmark workload moves")
    options = parser.parse_args()
    names = [name for name, _, _ in steps(options)]
    if not set(options.only or ()) <= set(names):
        parser.error(f"the steps are {', '.join(names)}")
    outcomes = {}
    for name, command, variables in steps(options):
        if options.only and name not in options.only:
            continue
        print(f"== {name}", flush=True)
        if command[0] is None:
            outcomes[name] = "NOT RUN: compute-sanitizer is not installed"
            continue
        status = subprocess.run(command, env=os.environ | {"LAZIX_CACHE": "off"} | variables, check=False).returncode
        outcomes[name] = "FAILED" if status else "passed"
    print("==", *(f"{name}: {outcome}" for name, outcome in outcomes.items()), sep="\n")
    return "FAILED" in outcomes.values()


if __name__ == "__main__":
    sys.exit(main())
