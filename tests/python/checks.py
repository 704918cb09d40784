"""Compares a compiled function with the plain one."""

import copy
import dataclasses

import lazix
import numpy as np


def ramp(*shape, dtype=np.float32):
    return (np.arange(np.prod(shape, dtype=int)) * 7 % 23 - 5).reshape(shape).astype(dtype)


def assert_same(got, want):
    assert type(got) is type(want)
    if dataclasses.is_dataclass(want):
        assert_same(vars(got), vars(want))
    elif isinstance(want, dict):
        assert list(got) == list(want)
        assert_same(list(got.values()), list(want.values()))
    elif isinstance(want, tuple | list):
        for pair in zip(got, want, strict=True):
            assert_same(*pair)
    elif isinstance(want, np.ndarray | np.generic):
        np.testing.assert_array_equal(got, want, strict=True)
    else:
        assert got == want or (got != got and want != want)


def agree(function, *args, **kwargs):
    """Calls a function, compiled (unless it is already) and plain. Results and arguments must end up the same."""
    compiled = function if isinstance(function, lazix.Jitted) else lazix.jit(function)
    plain_args, plain_kwargs = copy.deepcopy((args, kwargs))
    assert_same(compiled(*args, **kwargs), compiled.__wrapped__(*plain_args, **plain_kwargs))
    assert_same((args, kwargs), (plain_args, plain_kwargs))
    return compiled
