"""Runs each file of conformance cases through each door."""

import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("door", ["python", "cli"])
@pytest.mark.parametrize("file", ["basics.py", "pitfalls.py", "pipelines.py", "routines.py"])
def test_cases_match_numpy(file, door, lazix_command):
    command = [sys.executable, HERE / "run.py", HERE / file, "--door", door, "--cli", lazix_command]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
