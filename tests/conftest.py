"""Where the tests find what was built: in LAZIX_BUILD, or else in build/."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def build() -> Path:
    return Path(os.environ.get("LAZIX_BUILD", Path(__file__).parents[1] / "build")).resolve()


@pytest.fixture(scope="session")
def lazix_command(build: Path) -> Path:
    return build / "lazix"
