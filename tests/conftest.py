"""Where the tests find what was built: in LAZIX_BUILD, or else in build/."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest


@pytest.fixture(scope="session")
def build() -> Path:
    return Path(os.environ.get("LAZIX_BUILD", Path(__file__).parents[1] / "build")).resolve()


@pytest.fixture(scope="session")
def lazix_command(build: Path) -> Path:
    return build / "lazix"


@pytest.fixture
def lazix_cli(lazix_command: Path, tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs the command in the test's own folder, and checks its exit status unless that is None."""

    def run(*words: object, status: int | None = 0, **options: Any) -> subprocess.CompletedProcess[str]:
        command = [str(word) for word in (lazix_command, *words)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False, **options)
        assert status is None or done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def prefix(build: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An install, moved after it was made."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "first"], check=True, capture_output=True)
    return (folder / "first").rename(folder / "moved")
