"""These tests are left out where PyTorch is not installed. `make test-torch` installs it and runs them."""

import importlib.util

import pytest

collect_ignore_glob = [] if importlib.util.find_spec("torch") else ["test_*.py"]


@pytest.fixture(autouse=True)
def fresh_dynamo():
    """A function that Dynamo gave up on would run eagerly, and pass."""
    import torch

    torch._dynamo.reset()
    torch.manual_seed(0)
    with torch._dynamo.config.patch(fail_on_recompile_limit_hit=True):
        yield
