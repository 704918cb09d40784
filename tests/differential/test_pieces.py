"""A part of a concatenation is never read outside its source, even when it has to be stored."""

import lazix
import numpy as np
import pytest
from arguments import Array
from oracle import check
from programs import Program

COSTLY = "v0 = a0 // 3 // 2 // 2 // 2 + a0 % 5"


@pytest.mark.parametrize("at_end", [False, True])
@pytest.mark.parametrize(
    "statements",
    [
        ["v1 = np.concatenate([a0, a0, a0[::-1]])", "a0[::3] = 1", "v2 = v1[2 * len(a0) + 1 :] * 2"],
        ["v1 = np.concatenate([a0, a0, a0[::-1]])", "a0[::3] = 1", "v2 = v1[len(a0) :] * 2"],
        [COSTLY, "v1 = np.concatenate([v0, a0])", "v2 = np.concatenate([v0, -a0]) + v1[::-1]"],
        ["v0 = a0 * 2", "a0[0] = np.concatenate([v0, a0]).sum()", "v2 = np.concatenate([v0, a0])"],
    ],
)
def test_pieces_stay_within_their_sources(statements, at_end):
    arguments = {"a0": Array(np.arange(3000), (8,))}
    try:
        assert check(Program([arguments], statements, ["v2"], at_end))
    finally:
        lazix.set_option("passes", "on")
