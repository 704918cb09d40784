"""A compiled function never gives a stale result, and refuses what it cannot do again on each call."""

import dataclasses
import enum
import math
import operator
import random
import time
import types
import typing

import lazix
import numpy as np
import pytest
from checks import agree, ramp

SCALE = 2
TABLE = ramp(6)
SETTINGS = {"shift": 1, "order": [1, 0]}
OPTIONS = types.SimpleNamespace(axis=0)
LOG = []


def helper(x):
    return x * SCALE


def test_code_that_is_replaced():
    def function(x):
        return x + 1

    compiled = lazix.jit(function)
    assert compiled(np.zeros(1)) == 1
    function.__code__ = (lambda x: x + 2).__code__
    assert compiled(np.zeros(1)) == 2


def test_an_enum_is_refused_only_if_its_methods_read_a_variable():
    class Plain(enum.Enum):
        TWO = 2

        def doubled(self):
            return int(np.float32(2 * self.value))

    class Scaled(enum.Enum):
        TWO = 2

        @property
        def scaled(self):
            return SCALE * self.value

    assert lazix.jit(lambda x, mode: x + mode.doubled())(np.zeros(1), Plain.TWO) == 4
    with pytest.raises(lazix.UnsupportedError, match="Scaled reads SCALE"):
        lazix.jit(lambda x: x + Scaled.TWO.scaled)(np.zeros(1))


def test_globals_that_change(monkeypatch):
    compiled = lazix.jit(lambda x: helper(x)[SETTINGS["order"]].sum(OPTIONS.axis) + TABLE[SETTINGS["shift"]])
    for change in [
        lambda: None,
        lambda: monkeypatch.setitem(globals(), "SCALE", 3),
        lambda: monkeypatch.setitem(globals(), "SCALE", 0.5),
        lambda: monkeypatch.setitem(globals(), "TABLE", ramp(9, dtype=np.float64) + 1),
        lambda: TABLE.fill(4),
        lambda: monkeypatch.setitem(SETTINGS, "order", [0, 0, 1]),
        lambda: SETTINGS["order"].append(1),
        lambda: monkeypatch.setattr(OPTIONS, "axis", 1),
        lambda: monkeypatch.setitem(globals(), "helper", lambda x: -x),
    ]:
        change()
        agree(compiled, ramp(2, 3))


@pytest.mark.parametrize("reach", [lambda model: type(model), lambda model: model.__class__])
def test_a_class_that_is_reached_through_its_object(reach):
    class Model:
        shift = 1

        def apply(self, x):
            return x + reach(self).shift + isinstance(self, Model)

    compiled = lazix.jit(Model().apply)
    for Model.shift in (1, 2, 3):
        agree(compiled, ramp(3))


def test_globals_that_methods_read(monkeypatch):
    class Row(typing.NamedTuple):
        values: np.ndarray

        def scaled(self):
            return self.values * SCALE

    @dataclasses.dataclass(frozen=True)
    class Shift:
        by: int = dataclasses.field(default_factory=lambda: SCALE)

        @property
        def twice(self):
            return self.by * SCALE

    compiled = lazix.jit(lambda row, shift: row.scaled() + Row(row.values).scaled() + shift.twice + Shift().twice)
    for scale in (2, 3, 4):
        monkeypatch.setitem(globals(), "SCALE", scale)
        agree(compiled, Row(ramp(3)), Shift(scale + 1))


def test_a_captured_counter_does_not_compile_for_each_value():
    compiled = lazix.jit(lambda x: x + step)
    for step in range(20):  # noqa: B007
        agree(compiled, ramp(3))
    assert compiled.versions <= 2


def test_captured_arrays_are_written_in_place():
    counts = np.zeros(3, int)
    compiled = lazix.jit(lambda i: np.add.at(counts, i, 1))
    compiled(np.array([0, 0, 2]))
    compiled(np.array([1, 2]))
    assert counts.tolist() == [2, 1, 2]


def test_numbers_are_run_time_values():
    compiled = lazix.jit(lambda x, n, scale: x[n : n + 3] * math.sqrt(scale))
    for n in range(12):
        agree(compiled, ramp(10), n, n / 3)
    assert compiled.versions == 1


@pytest.mark.parametrize("name", ["cos", "exp", "fabs", "sqrt"])
def test_floats_stay_run_time_values_in_the_math_module(name):
    function = getattr(math, name)
    compiled = lazix.jit(lambda number: function(number))
    for number in (0.5, 2.0, 0.0, -1.0, 1000.0, math.inf, -math.inf, math.nan):
        try:
            wanted = function(number)
        except (ValueError, OverflowError) as error:
            with pytest.raises(type(error)):
                compiled(number)
        else:
            assert compiled(number) == pytest.approx(wanted, rel=1e-15, nan_ok=True)
    assert compiled.versions == 1


def test_sizes_and_numbers_stay_run_time_values_in_pythons_functions():
    @lazix.jit
    def loss(scores, labels, step):
        picked = scores[range(len(scores)), labels]
        return picked * math.pow(2, -step), sum(labels), max(labels), any(labels), math.log(step) > 0

    for size in range(20, 60):
        agree(loss, ramp(size, 3), np.arange(size) % 3, size)
    assert loss.versions <= 3


def test_a_logarithm_that_becomes_an_int_is_pythons():
    levels = lazix.jit(lambda n, base: (int(math.log(n, base)), np.arange(math.ceil(math.log(n) / math.log(base)))))
    for base, power in [(2, 29), (3, 5), (5, 3), (6, 3), (7, 7), (10, 3), (11, 7), (13, 5)]:
        agree(levels, base**power, base)


def test_known_scalars_are_formatted():
    agree(lambda n, scale: f"{n} {scale} {n!r}", np.int8(3), np.float32(0.5))


def test_a_loop_whose_length_is_a_logarithm():
    def doubling(x, angle):
        for step in range(int(np.ceil(np.log2(len(x))))):
            x[2**step :] += x[: -(2**step)]
        return x if math.cos(angle) > 0 else -x

    compiled = lazix.jit(doubling)
    for size, angle in [(8, 1.0), (9, 1.0), (8, 2.0), (1, 0.0)]:
        agree(compiled, ramp(size), angle)


@pytest.mark.parametrize("kind", [np.int8, np.int32, np.float32])
def test_a_narrow_scalar_may_decide_an_axis_or_a_branch(kind):
    compiled = lazix.jit(lambda x, n: x.sum(int(n)) if n < 1 else -x)
    for number in (0, -1, 1, -2, 0):
        agree(compiled, ramp(2, 3), kind(number))


def test_a_branch_on_a_reduction_of_sizes():
    def f(x):
        is_even = np.all(np.array(x.shape) % 2 == 0)
        return x.reshape(np.prod(x.shape)) if is_even else [x[0] + n for n in range(np.max(x.shape))]

    compiled = lazix.jit(f)
    for shape in [(2, 4), (2, 3), (0, 2), (1, 2)]:
        agree(compiled, ramp(*shape))


def test_only_the_bad_index_is_quoted():
    def write(keys, slots, page):
        keys[slots // page, :, slots % page] = 1

    with pytest.raises(IndexError, match=r"py:\d+: index 2 is out of bounds for axis 0 with size 2 \(slots // page\)$"):
        lazix.jit(write)(ramp(2, 3, 4), np.array([8]), 4)


def test_comparing_with_none():
    agree(lambda x, n: (operator.eq(x, None), x != "auto", operator.eq(n, None)), ramp(3), 2)


@pytest.mark.parametrize("comparison", [operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt])
def test_a_branch_on_a_float_compiles_once_for_each_side(comparison):
    numbers = [
        0.0,
        -0.0,
        5e-324,
        -5e-324,
        1.5,
        -1.5,
        1.5000000000000002,
        -2.0,
        math.inf,
        -math.inf,
        math.nan,
        -math.nan,
    ]
    for limit in (0.0, 1.5, -1.5, -math.inf, math.nan):
        compiled = lazix.jit(lambda number, limit=limit: "yes" if comparison(number, limit) else "no")
        for number in numbers:
            agree(compiled, number)
        assert compiled.versions <= 2


def test_a_function_that_stays_on_its_general_version_earns_a_special_one():
    compiled = lazix.jit(lambda x: x.sum(1))
    for columns in range(2, 6):
        compiled(np.ones((40_000, columns), np.float32))
    before, x = compiled.versions, np.ones((40_000, 6), np.float32)
    for _ in range(1100):
        result = compiled(x)
    assert compiled.versions == before + 1
    assert (result == 6).all()


def test_random_sizes_share_a_few_versions():
    compiled, rng = lazix.jit(lambda x, i: x[i] * np.arange(x.shape[1])), np.random.default_rng(0)
    for _ in range(500):
        rows, columns, count = rng.choice([0, 1, 2, 3, *rng.integers(4, 400, 4)], 3)
        agree(compiled, ramp(rows + 1, columns), rng.integers(0, rows + 1, count))
    assert compiled.versions <= 6


def branches_on_contents(x):
    return x if x.sum() > 0 else -x


def hides_the_refusal(x):
    with __import__("contextlib").suppress(Exception): return x if x[0] else -x  # noqa: E701  # fmt: skip


def calls_an_unknown_function(x):
    return np.fft.fft(x)


def multiplies_matrices(x):
    return x @ x


def draws_from_numpy(x):
    return x + np.random.rand()


def draws_from_python(x):
    return x + random.random()


def reads_the_clock(x):
    return x + time.time()


def prints(x):
    print(x)


def loops_over_a_count_of_the_contents(x):
    return [x[n] for n in range((x > 0).sum())]


def loops_for_too_long(x):
    return sum(x[n % 3] for n in range(10**9))


def traps_errors(x):
    return np.errstate(all="raise")


@pytest.mark.parametrize(
    "function",
    [
        branches_on_contents,
        hides_the_refusal,
        calls_an_unknown_function,
        multiplies_matrices,
        draws_from_numpy,
        draws_from_python,
        reads_the_clock,
        prints,
        loops_over_a_count_of_the_contents,
        loops_for_too_long,
        traps_errors,
    ],
)
def test_refusals_point_at_the_line(function):
    with pytest.raises(lazix.UnsupportedError, match=rf"test_state\.py:{function.__code__.co_firstlineno + 1}: "):
        lazix.jit(function)(ramp(3))


def test_changes_to_python_state_are_refused_and_not_made():
    def counts_calls(x):
        global SCALE
        SCALE += 1

    for function in (counts_calls, lambda x: LOG.append(x), lambda x: setattr(OPTIONS, "axis", 1)):
        with pytest.raises(lazix.UnsupportedError, match=r"cannot (change|set)"):
            lazix.jit(function)(ramp(3))
    assert (SCALE, LOG, OPTIONS.axis) == (2, [], 0)


def test_an_argument_that_could_hide_state_is_refused():
    with pytest.raises(lazix.UnsupportedError, match="argument rng is a Generator"):
        lazix.jit(lambda x, rng: x + rng.random())(ramp(3), np.random.default_rng())
