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
