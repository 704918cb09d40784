import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = 150


@pytest.mark.parametrize("seed", [1, 2])
def test_random_programs_match_numpy(seed, tmp_path):
    command = [sys.executable, Path(__file__).with_name("run.py"), "--programs", str(PROGRAMS), "--seed", str(seed)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout == f"{PROGRAMS} programs gave no difference\n", done.stderr


X86 = platform.machine() == "x86_64"
HAS_AVX2 = X86 and "avx2" in Path("/proc/cpuinfo").read_text()
SETTINGS = [
    {"LAZIX_THREADS": "2"},
    {"LAZIX_THREADS": "7", "LAZIX_FORCE_THREADS": "1"},
    {"LAZIX_THREADS": "1", "LAZIX_CPU": "x86-64" if X86 else "generic"},
    {"LAZIX_THREADS": "2", "LAZIX_FORCE_THREADS": "1", "LAZIX_CPU": "x86-64-v3" if HAS_AVX2 else ""},
]


@pytest.mark.parametrize("number", range(len(SETTINGS)))
def test_each_schedule_matches_numpy(number, tmp_path):
    command = [sys.executable, Path(__file__).with_name("schedules.py"), "--rounds", "2", "--seed", str(2 * number)]
    environment = os.environ | SETTINGS[number] | {"LAZIX_CACHE": "off", "LAZIX_GUARD_PAGES": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert done.stdout == "no difference\n", done.stderr


def test_indices_into_an_empty_target_are_checked_when_threads_share_it():
    program = """
import lazix, numpy as np

@lazix.jit
def mark(x, i):
    part = x.sum(1)[9:-9]
    part[i] = 1
    return part

mark(np.ones((8, 2), complex), np.zeros(3, np.uint16))
"""
    environment = os.environ | {"LAZIX_FORCE_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=False)
    assert "index 0 is out of bounds for axis 0 with size 0" in done.stderr


def test_conformance_cases_stay_within_their_arrays():
    """`make test-guards` runs them all, for each processor and number of threads."""
    here = Path(__file__).parent
    command = [sys.executable, here / "fenced_cases.py", here / "../cases/basics.py"]
    environment = os.environ | SETTINGS[1] | {"LAZIX_GUARD_PAGES": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.stdout.endswith("cases gave no difference\n"), done.stderr
