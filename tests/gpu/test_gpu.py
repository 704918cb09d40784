"""The GPU back end without a GPU: on the simulator, and through ptxas where the CUDA toolkit is installed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from check import BENCHMARK, CALLS, CASES, CONFORMANCE, FORCED, RANDOM, SCHEDULES, cuda_tool

ROOT = Path(__file__).parents[2]
needs_toolkit = pytest.mark.skipif(not cuda_tool("ptxas"), reason="the CUDA toolkit is not installed")
SOURCE = """
def update(x: f32[N, D], i: i64[K], scale: float):
    x[i] *= scale
    return x[x > 4], x.T[::-1], len(i)
"""


@pytest.fixture
def simulated(build):
    return os.environ | {"LD_LIBRARY_PATH": str(build / "simulator"), "LAZIX_CACHE": "off"}


def run(command, environment):
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def assemble(loaded):
    """Each module that the simulator has loaded."""
    if not cuda_tool("ptxas"):
        pytest.skip("it ran on the simulator, but there is no CUDA toolkit to assemble it with")
    for module in set(loaded.read_text().split("\0")[:-1]):
        loaded.write_text(module)
        for architecture in ("sm_80", "sm_90"):
            flags = ["-arch", architecture, "--warn-on-spills", "--warning-as-error", "-o", loaded.with_name("cubin")]
            run([cuda_tool("ptxas"), *flags, loaded], os.environ)


@pytest.mark.parametrize("file", [*CASES, SCHEDULES], ids=lambda file: file.name)
def test_cases_pass_and_assemble_without_spills(file, simulated, tmp_path):
    output = run([*CONFORMANCE, file], simulated | {"SIMULATOR_PTX": tmp_path / "all"})
    assemble(tmp_path / "all")
    assert " 0 skipped" in output


@pytest.mark.parametrize(
    ("command", "variables"),
    [
        pytest.param([*CONFORMANCE, CASES[1]], FORCED, id="forced"),
        pytest.param([*CONFORMANCE, CASES[1], "--errors", "deferred"], {}, id="deferred"),
        pytest.param([*RANDOM, "--programs", "25"], FORCED, id="random"),
        pytest.param(CALLS, {}, id="calls"),
        pytest.param(
            [*BENCHMARK, "--megabytes", "0.01", "--batch", "1", "--peers", "--only", "mark", "rotary"],
            {},
            id="benchmark",
        ),
    ],
)
def test_steps_of_the_gpu_check(command, variables, simulated):
    run(command, simulated | variables)


def test_ragged_programs(simulated, tmp_path):
    run([sys.executable, ROOT / "tests/gpu/ragged_programs.py"], simulated | {"SIMULATOR_PTX": tmp_path / "all"})
    assemble(tmp_path / "all")


@pytest.fixture
def update(tmp_path):
    (tmp_path / "update.lx").write_text(SOURCE)
    np.save(tmp_path / "x.npy", np.arange(6, dtype=np.float32).reshape(2, 3).T)
    np.save(tmp_path / "i.npy", np.array([2, 1, 2]))
    return "run", "update.lx", "x=x.npy", "i=i.npy", "scale=2.0"


def test_the_command_copies_in_and_out(update, lazix_cli, simulated, tmp_path):
    lazix_cli(*update, "-o", "cpu")
    lazix_cli(*update, "-o", "gpu", "--device", "cuda", env=simulated | {"SIMULATOR_PTX": tmp_path / "ptx"})
    assert ".entry" in (tmp_path / "ptx").read_text()
    assert ".target sm_80" in lazix_cli("dump", "update.lx", "--stage", "ptx").stdout
    for name in ("x.npy", "out0.npy", "out1.npy", "out2.npy"):
        assert np.array_equal(np.load(tmp_path / "gpu" / name), np.load(tmp_path / "cpu" / name))


def test_the_error_says_what_is_missing(update, lazix_cli, simulated):
    command = *update, "-o", "out", "--device", "cuda"
    assert "found no GPU" in lazix_cli(*command, status=1, env=simulated | {"CUDA_VISIBLE_DEVICES": ""}).stderr
    if "libcuda.so.1" not in run(["/sbin/ldconfig", "-p"], os.environ):
        assert "no NVIDIA driver" in lazix_cli(*command, status=1, env=simulated | {"LD_LIBRARY_PATH": ""}).stderr


def test_a_c_program_needs_only_the_driver(update, lazix_cli, simulated, build, tmp_path):
    lazix_cli("compile", "update.lx", "--target", "cuda", "-o", ".")
    program, driver = tmp_path / "host", build / "simulator" / "libcuda.so"
    run(["cc", "-I", tmp_path, ROOT / "tests/gpu/host.c", tmp_path / "libupdate.a", driver, "-o", program], os.environ)
    run([program], simulated | {"SIMULATOR_PTX": tmp_path / "all"})
    assemble(tmp_path / "all")


@needs_toolkit
def test_the_drivers_declarations_are_nvidias(tmp_path):
    include = Path(cuda_tool("ptxas")).resolve().parents[1] / "include"
    ours = (ROOT / "src/runtime/cuda_driver.h").read_text().replace("\\\n", " ")
    theirs = run(["cc", "-E", "-P", include / "cuda.h"], os.environ)
    functions = re.findall(r"X\(\w+, (cu\w+),\s*\(([^)]*)\)", ours)
    assert len(functions) > 20
    for name, parameters in functions:
        assert re.search(rf"CUresult\s+{name}\(([^)]*)\)", theirs)[1].count(",") == parameters.count(","), name
    constants = re.findall(r"X\(([A-Z_]+), (\d+)\)", ours)
    facts = [f"{'CUDA' if name[:5] == 'ERROR' else 'CU'}_{name} == {value}" for name, value in constants]
    facts += ["sizeof(CUmemPoolProps) == sizeof(struct pool_properties)"]
    facts += ["offsetof(CUmemPoolProps, location.id) == offsetof(struct pool_properties, device)"]
    lines = ["#include <cuda.h>", '#include "runtime/cuda_driver.h"', *(f'_Static_assert({f}, "");' for f in facts)]
    (tmp_path / "facts.c").write_text("\n".join(lines))
    run(["cc", "-fsyntax-only", "-I", include, "-I", ROOT / "src", tmp_path / "facts.c"], os.environ)
