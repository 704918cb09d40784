"""The operations that lazix writes out as formulas: narrow floats, complex numbers and elementary functions."""

import platform

import lazix
import ml_dtypes
import numpy as np
import pytest

NARROW = [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
MOST_ULPS = 4

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def every_value(dtype):
    size = np.dtype(dtype).itemsize
    return np.arange(256**size).astype(f"u{size}").view(dtype)


def samples(dtype, count=40_000):
    """Random bits, numbers of ordinary size, neighbours of 1 and of multiples of pi / 2, and the edges."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    edges = [0, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, np.log(info.max), np.log(info.tiny)]
    ordinary = rng.standard_normal(count) * 10.0 ** rng.uniform(-4, 3, count)
    near_one = 1 + rng.standard_normal(count) * 10.0 ** rng.uniform(-9, 0, count)
    turns = np.floor(10.0 ** rng.uniform(0, 9, count)) * np.pi / 2
    bits = np.frombuffer(rng.bytes(count * info.dtype.itemsize), dtype)
    return np.concatenate([edges, np.negative(edges), ordinary, near_one, turns, bits], dtype=dtype)


def assert_same_bits(got, wanted):
    """But that any NaN will do for another."""
    assert got.dtype == wanted.dtype
    bits = f"u{got.dtype.itemsize}"
    wrong = np.flatnonzero((got.view(bits) != wanted.view(bits)) & ~((got != got) & (wanted != wanted)))
    assert not len(wrong), (wrong[:5], got[wrong[:5]], wanted[wrong[:5]])


def assert_near(got, wanted):
    assert got.dtype == wanted.dtype
    finite = np.isfinite(wanted)
    np.testing.assert_array_equal(got[~finite], wanted[~finite])
    unit = np.spacing(np.minimum(np.abs(wanted[finite]), np.finfo(got.dtype).max / 2))
    assert np.max(np.abs(got[finite] - wanted[finite]) / unit) <= MOST_ULPS


@pytest.fixture(params=["native", "oldest"])
def processor(request):
    """The oldest processors have no instructions for narrow floats."""
    oldest = "x86-64" if platform.machine() == "x86_64" else "generic"
    lazix.set_option("cpu", "" if request.param == "native" else oldest)
    yield
    lazix.set_option("cpu", "")


@pytest.mark.parametrize("dtype", NARROW)
def test_casts_round_as_numpy_does(dtype, processor):
    x = every_value(dtype)
    exact = np.unique(x.astype(np.float32))
    ties = exact[:-1] / 2 + exact[1:] / 2
    single = np.concatenate([samples(np.float32), ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    double = np.concatenate([samples(np.float64), np.nextafter(ties.astype(np.float64), np.inf)])
    whole = np.concatenate([np.arange(-70000, 70000), np.random.default_rng(0).integers(-(2**63), 2**63, 10000)])

    def casts(x, single, double, whole):
        return x.astype(np.float32), x.astype(np.float64), *(wide.astype(dtype) for wide in (single, double, whole))

    for got, wanted in zip(lazix.jit(casts)(x, single, double, whole), casts(x, single, double, whole), strict=True):
        assert_same_bits(got, wanted)


@pytest.mark.parametrize("dtype", NARROW[:2])
def test_narrow_floats_round_after_each_operation(dtype, processor):
    x = every_value(dtype)
    y = np.random.default_rng(0).permutation(x)

    def f(x, y):
        return x + y, x * y - x, x / y, np.sqrt(x), -x, abs(x), np.floor(x), x < y, x == y, x // y, x % y

    for got, wanted in zip(lazix.jit(f)(x, y), f(x, y), strict=True):
        assert_same_bits(got, wanted)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("name", "exp exp2 expm1 log log2 log10 log1p sin cos tan tanh sinh cosh".split())
def test_elementary_functions(name, dtype):
    function, x = getattr(np, name), every_value(dtype) if dtype is np.float16 else samples(dtype)
    got, wanted = lazix.jit(function)(x), function(x.astype(np.longdouble)).astype(dtype)
    assert_near(got, wanted)
    assert_same_bits(got[x == 0], wanted[x == 0])


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_numbers(dtype):
    rng = np.random.default_rng(0)
    reach = np.log10(np.finfo(dtype).max) * 0.45
    a, b = (rng.standard_normal((2, 20000, 2)) * 10 ** rng.uniform(-reach, reach, (2, 20000, 2)) @ [1, 1j]).astype(
        dtype
    )
    small = (rng.uniform(-20, 20, (20000, 2)) @ [1, 1j]).astype(dtype)

    def f(a, b, small):
        return a + b, a - b, -a, a < b, a == a, np.maximum(a, b), a * b, a / b, abs(a), np.exp(small)

    got, wanted = lazix.jit(f)(a, b, small), f(a, b, small)
    for exact, expected in zip(got[:6], wanted, strict=False):
        np.testing.assert_array_equal(exact, expected, strict=True)
    for near, expected in zip(got[6:], wanted[6:], strict=True):
        assert_near(near, expected)


def test_complex_division_at_the_edges():
    parts = [0.0, -0.0, 1.0, -2.0, np.inf, np.nan, 1e300, 1e-300]
    numbers = np.array([complex(real, imaginary) for real in parts for imaginary in parts])
    got, wanted = lazix.jit(np.divide)(numbers[:, None], numbers), numbers[:, None] / numbers
    np.testing.assert_allclose(got.view(np.float64), wanted.view(np.float64), rtol=1e-15)
