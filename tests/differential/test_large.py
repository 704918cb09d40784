"""What only large inputs reach: scatters through private tables, and sums taken across rows."""

import lazix
import numpy as np
import pytest

COUNT = 131_072


@pytest.mark.parametrize("place", [0, COUNT // 2, COUNT - 200, COUNT - 1])
@pytest.mark.parametrize("argument", [1, 2, 3])
def test_the_first_bad_index_is_reported_and_nothing_is_written(place, argument):
    values = [np.zeros((9, 7)), *np.ones((3, COUNT), np.int64), np.ones(5)]
    values[argument][-1] = 77
    values[argument][place] = -99
    with pytest.raises(IndexError, match="index -99 is out of bounds"):
        add(*values)
    assert not values[0].any()


@lazix.jit
def add(x, i, j, k, weights):
    np.add.at(x, (i, j), weights[k])


def test_float_sums_do_not_depend_on_strides():
    x = np.random.default_rng(0).standard_normal((40, 4100), np.float32)
    np.testing.assert_array_equal(*(lazix.jit(lambda x: x.sum(1))(y) for y in (x, np.asfortranarray(x))))


@pytest.mark.parametrize("by_column", [False, True])
def test_a_scatter_rounds_alike_in_every_version(by_column):
    def total(i, v):
        x = np.zeros((9, len(v)))
        np.add.at(x, (i.T, np.arange(len(v))) if by_column else (i, 0), v.T if by_column else v)
        return x

    generator, seasoned = np.random.default_rng(0), lazix.jit(total)
    i, v = generator.integers(0, 9, (9, COUNT)), generator.standard_normal((9, COUNT))
    for part in np.s_[:2], np.s_[:3, ::2], np.s_[:, :30_000], np.s_[:5, ::-3], np.s_[:1]:
        np.testing.assert_array_equal(seasoned(i[part], v[part]), lazix.jit(total)(i[part], v[part]))


@pytest.mark.parametrize("size", [1, 2])
@pytest.mark.parametrize("function", [lambda x, i: x[i], lambda x, i: np.add.at(x, i, 1)])
def test_narrow_indices_into_a_short_axis_are_checked(function, size):
    i = np.zeros(COUNT, np.int32)
    i[5000] = size
    with pytest.raises(IndexError, match=f"index {size} is out of bounds"):
        lazix.jit(function)(np.zeros(size), i)


def multiply_at(x):
    product = np.ones(2, x.dtype)
    np.multiply.at(product, np.zeros(x.size, np.int32), x.ravel())
    return product


@pytest.mark.parametrize(
    "product", [np.prod, lambda x: x.prod(0), lambda x: x.prod((0, 2)), lambda x: x[x > 0].prod(), multiply_at]
)
def test_float_products_are_taken_in_order(product):
    x = 1 + np.random.default_rng(0).standard_normal((300, 4, 80), np.float32) / 100
    np.testing.assert_array_equal(lazix.jit(lambda x: product(x))(x), product(x))
    x[:150], x[150:] = 1e-30, 1e30
    assert np.isfinite(lazix.jit(lambda x: product(x))(x)).all()
