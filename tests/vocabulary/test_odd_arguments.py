"""Each word, given arguments of any kind, raises an ordinary error or computes something. It never crashes."""

import contextlib
import os
import random

import lazix
import numpy as np
import pytest
from lazix._builder import Builder
from lazix._place import Place
from outcomes import ERRORS
from table import rows

TRIES = 400 if os.environ.get("LAZIX_EXHAUSTIVE") else 3
ARGUMENTS = [
    np.ones((2, 3), np.float32),
    np.arange(3),
    np.ones(2, bool),
    np.array(1),
    np.zeros((0, 2), np.uint64),
    1,
    0.5,
]
LITERALS = [
    None,
    ...,
    True,
    0,
    1,
    -1,
    2,
    40,
    2**63 - 1,
    -(2**63),
    2**64 - 1,
    1.5,
    1j,
    "",
    "right",
    np.int8,
    slice(1, None),
]
LITERALS += [(), [], (0, 1), [[1], [2]], [[]], (None,), (1,) * 33, np.ones((1,) * 32), np.uint8(3)]


def try_word(name, signature, choices):
    builder = Builder("odd")
    handles = [builder.graph.parameter(f"a{number}", value) for number, value in enumerate(ARGUMENTS)]
    handles += [builder.graph.group(lazix._core.LX_KIND_LIST, (handle, handle)) for handle in handles[:2]]
    builder.locate(Place("odd", 1, None))

    def choose():
        return choices.choice(handles) if choices.random() < 0.55 else builder.lower(choices.choice(LITERALS))

    parameters = [item for item in signature.split(", ") if item not in ("", "*")]
    keywords = tuple(item.partition("=")[0] for item in parameters if "=" in item and choices.random() < 0.3)
    count = sum("=" not in item for item in parameters) + len(keywords)
    with contextlib.suppress(*ERRORS, MemoryError):
        result = builder.graph.call(name, tuple(choose() for _ in range(count)), keywords)
        builder.lift(result, lambda handle, *_: builder.graph.evaluate(handle))
        return True
    return False


@pytest.mark.parametrize("part", range(4))
def test_odd_arguments_are_survived(part):
    tries = [(*row, random.Random(f"{row[0]} {number}")) for row in rows()[part::4] for number in range(TRIES)]
    assert {try_word(*one) for one in tries} == {True, False}
