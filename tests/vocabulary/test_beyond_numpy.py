"""What NumPy cannot be the oracle for: lazix's own words, refusals, and how much work is done."""

import math
import re

import lazix
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided


def test_drop_skips_padding_and_keeps_the_last_of_a_repeat():
    x = np.zeros((3, 2))
    lazix.put(x, (np.array([2, -1, 7, 0, 2]), -1), np.arange(1.0, 6), drop=True)
    assert x.tolist() == [[0, 4], [0, 0], [0, 5]]


@pytest.mark.parametrize("kind", [int, np.int32, np.array])
def test_drop_skips_a_single_index(kind):
    x = np.zeros((2, 2))
    for index in (-1, 2, 1):
        lazix.put(x, kind(index), index, drop=True)
    assert x.tolist() == [[0, 0], [1, 1]]


def test_writing_to_the_copy_that_ravel_makes_needs_no_writable_argument():
    @lazix.jit
    def bump(a):
        flat = a.ravel()
        flat += 1
        return flat

    assert bump(np.broadcast_to(np.zeros(1), 4)).tolist() == [1] * 4
    with pytest.raises(ValueError, match="read-only"):
        bump(np.broadcast_to(np.zeros(4), 4))


def test_check_and_erf(tmp_path):
    (tmp_path / "f.lx").write_text(
        "import lazix\ndef f(x):\n    lazix.check(x < 3, 'too {big}')\n    return lazix.erf(x)\n"
    )
    f = lazix.load(tmp_path / "f.lx")
    assert f(np.array([-0.5, 2.0])).tolist() == pytest.approx([math.erf(-0.5), math.erf(2)], rel=1e-15)
    with pytest.raises(ValueError, match=r"f\.lx:3: too \{big\}"):
        f(np.array([0.0, 3.0]))


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda x: np.sort(x, order="name"), lazix.UnsupportedError, "no parameter 'order'"),
        (lambda x: x.astype(">i4"), lazix.UnsupportedError, "byte order"),
        (lambda x: np.where(x, "a", "b"), lazix.UnsupportedError, "strings"),
        (lambda x: np.einsum("ij,kj", x[None], x[None]), lazix.UnsupportedError, "matrix product"),
        (lambda x: as_strided(x, (2,), (8,))[1:].fill(0), lazix.UnsupportedError, "write through"),
        (lambda x: f"{x.sum()}", lazix.UnsupportedError, "format it outside"),
        (lambda x: x.reshape(2, 3).ravel("K"), lazix.UnsupportedError, "'C' and 'F'"),
        (lambda x: np.log(x + 1j), lazix.UnsupportedError, "complex"),
        (lambda x: np.add.at(x, x, 0.5), lazix.UnsupportedError, "cast the values"),
        (lambda x: np.maximum.at(x.astype(np.int8), x, x * 100), lazix.UnsupportedError, "does not fit"),
        (lambda x: as_strided(x, (4,), (16,)), lazix.UnsupportedError, "within"),
        (lambda x: as_strided(x, (2,), (-8,)), lazix.UnsupportedError, "forwards"),
        (lambda x: as_strided(x, (2,), (4,)), lazix.UnsupportedError, "whole elements"),
        (lambda x: x.sum(x[0]), lazix.UnsupportedError, "contents of an array"),
        (lambda x: np.repeat(x, x + 2**61), MemoryError, "too large"),
        (lambda x: np.zeros((x[5] << 40, x[5] << 40)), MemoryError, "unable to allocate"),
        (lambda x: np.bincount(x << 60), MemoryError, "unable to allocate"),
        (lambda x: int(x[5] << 60) * 8, OverflowError, "2\\^62"),
    ],
)
def test_refusals_name_the_cause(function, error, words):
    with pytest.raises(error, match=words):
        lazix.jit(function)(np.arange(6))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.argsort(x)[:, :5],
        lambda x: np.argsort(x)[:, -5:],
        lambda x: np.sort(x)[:, ::-1][:, :5],
        lambda x: np.argpartition(x, -5)[:, -5:],
        lambda x: np.partition(x, -5)[:, -5],
    ],
)
def test_a_top_k_sorts_only_k(function):
    x = np.random.default_rng(0).random((3, 500))
    passes = lazix.jit(function).dump(x, stage="loops", after_each=True)
    assert re.search(r", 5\)*\]$", re.findall(r"= sort .*", passes)[-1])


def test_a_histogram_refuses_a_range_whose_width_overflows():
    with pytest.raises(ValueError, match="too wide"):
        lazix.jit(lambda x: np.histogram(x, 4, (-3e38, 3e38)))(np.float32([-3e38, 0, 3e38]))
