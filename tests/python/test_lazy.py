"""lazix.asarray."""

import lazix
import numpy as np
import pytest
from checks import assert_same, ramp


def views_see_later_writes(x):
    row, flat, before = x[1], x.reshape(-1), x + 0
    x[:, 0] = -1
    flat[5] += 10
    row *= 2
    return x, row, flat, before


def a_reshape_that_copies_does_not(x):
    flat = x.T.reshape(-1)
    x[...] = 0
    return x, flat


def masks_and_numpy_operands(x):
    kept = x[x > np.arange(4)]
    return kept * len(kept), np.concatenate([np.ones(2, np.float32), kept]), 2 - x, np.ones(4) + x


def functions_that_write(x):
    np.add.at(x, ([0, 0], [1, 1]), 1)
    np.multiply(x[0], 2, out=x[2])
    left, right = np.split(x, 2, axis=1)
    right[...] = left
    return x, right


def writes_however_they_are_spelt(x):
    np.cumsum(x[0], 0, None, x[1])
    np.copyto(src=x[0], dst=x[2], where=x[2] > 0)
    x[0, 0] = np.nan
    np.nan_to_num(x, copy=False)
    x.clip(-2, 9, x)
    x.T[3].flat = [1, 2]
    return (x,)


def views_of_any_argument(x):
    _, row = np.atleast_2d(x[0], x[1])
    row[0, :2] = 7
    start = np.zeros_like(x, int, shape=())
    tail = x[start:]
    start += 1
    tail[:, -1] = 8
    return x, tail


def a_long_loop(x):
    for step in range(150):
        x[step % 3] += 1
    return (x,)


def functions_outside_the_vocabulary(x):
    return x @ x.T, np.median(x, axis=0)


@pytest.mark.parametrize(
    "function",
    [
        views_see_later_writes,
        a_reshape_that_copies_does_not,
        masks_and_numpy_operands,
        functions_that_write,
        writes_however_they_are_spelt,
        views_of_any_argument,
        a_long_loop,
        functions_outside_the_vocabulary,
    ],
)
def test_results_are_numpys(function):
    assert_same(tuple(map(np.asarray, function(lazix.asarray(ramp(3, 4))))), function(ramp(3, 4)))


def test_nothing_runs_until_it_is_read():
    before = lazix.kernel_launches()
    y = (lazix.asarray(ramp(900, 400)) * 2 + 1)[::-1].T
    assert (y.shape, y.dtype, y.ndim, lazix.kernel_launches()) == ((400, 900), np.float32, 2, before)
    assert str(y) == str((ramp(900, 400) * 2 + 1)[::-1].T)
    assert lazix.kernel_launches() == before + 1


def test_later_changes_to_the_operands_do_not_show():
    x, i = ramp(5), np.array([4, 0])
    y = lazix.asarray(x)[i] + x[:2]
    x[...], i[...] = 0, 1
    assert_same(y.numpy(), ramp(5)[[4, 0]] + ramp(5)[:2])


def test_changing_what_was_read_does_not_show():
    x = lazix.asarray(ramp(5))
    x.numpy()[0] = x[1:].numpy()[0] = 99
    assert_same(x.numpy(), ramp(5))


def test_a_bad_index_is_reported_with_its_line():
    with pytest.raises(IndexError, match=r"test_lazy\.py:\d+: index 9 is out of bounds"):
        lazix.asarray(ramp(5))[np.array([9])].numpy()


def test_a_numpy_array_is_written_at_once():
    total = ramp(5)
    total += lazix.asarray(ramp(5)) * 2
    assert_same(total, ramp(5) * 3)


def test_a_write_that_would_be_lost_is_refused():
    with pytest.raises(lazix.UnsupportedError, match="memory"):
        np.fmax.at(lazix.asarray(ramp(5)), [0], 9)


def test_numbers():
    x = lazix.asarray([1, 2, 3])
    assert (int(x.sum()), float(x.mean()), bool(x[0]), x[1].item(), x.tolist()) == (6, 2.0, True, 2, [1, 2, 3])
