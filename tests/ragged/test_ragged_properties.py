"""Random programs on ragged arrays, against a NumPy loop over the components. LAZIX_TEST_TRIALS asks for more."""

import os
import random

import lazix
import numpy as np
import pytest

TRIALS = int(os.environ.get("LAZIX_TEST_TRIALS", 24))
# None is a size that differs between components.
LAYOUTS = [(None,), (None,), (None, 4), (None, 6), (None, 2, 3), (3, None), (None, None), (None, None, 2)]


@lazix.jit
def look_up(table, ids):
    return table[ids]


def batch(rng, layout, count):
    shapes = [[int(rng.choice([0, 1, 2, 3, 5, 21])) if size is None else size for size in layout] for _ in range(count)]
    for number, shape in enumerate(shapes[:2]):  # so that each ragged axis is seen to be one
        shape[:] = [2 + number if size is None else size for size in layout]
    return [rng.integers(-9, 10, shape) for shape in shapes]


def each(function):
    return lambda parts: [function(part) for part in parts]


def along(axis, item):
    return (slice(None),) * axis + (item,)


def random_view(choose, layout):
    """An operation on a ragged array, the same on a list of components, and the layout after it."""
    axis, other = choose.randrange(len(layout)), choose.randrange(len(layout))
    bound = [None, None, -30, -3, -1, 0, 1, 2, 30]
    part = slice(choose.choice(bound), choose.choice(bound), choose.choice([None, None, 1, 2, -1, -3]))
    size = layout[axis] and len(range(layout[axis])[part])
    swapped = list(layout)
    swapped[axis], swapped[other] = swapped[other], swapped[axis]
    rows = choose.choice([slice(None, None, -1), slice(0, 4), slice(None, None, 1)])
    views = [
        (lambda r: r[along(axis + 1, part)], each(lambda c: c[along(axis, part)]), changed(layout, axis, size)),
        (lambda r: r.swapaxes(axis + 1, other + 1), each(lambda c: c.swapaxes(axis, other)), tuple(swapped)),
        (lambda r: r[rows], lambda parts: parts[rows], layout),
        (lambda r: np.flip(r, axis + 1), each(lambda c: np.flip(c, axis)), layout),
        (
            lambda r: r[along(axis + 1, None)],
            each(lambda c: c[along(axis, None)]),
            changed(layout, axis, 1, layout[axis]),
        ),
    ]
    if layout[axis]:
        views += [(lambda r: r[along(axis + 1, -1)], each(lambda c: c[along(axis, -1)]), changed(layout, axis))]
    return choose.choice([views[0], *views])


def changed(layout, axis, *sizes):
    return (*layout[:axis], *sizes, *layout[axis + 1 :])


def random_operation(choose, layout):
    axis = choose.randrange(len(layout))
    order = [1, -1, 0, 1, 0]
    kept = (-1,) * len(layout)
    reduced = changed(layout, axis)
    operations = [
        (lambda r: r[order], lambda parts: [parts[i] for i in order], layout),
        (lambda r: r * 2 - r // 3, each(lambda c: c * 2 - c // 3), layout),
        (
            lambda r: r + np.arange(len(r)).reshape(-1, *[1] * len(layout)),
            lambda parts: [c + i for i, c in enumerate(parts)],
            layout,
        ),
        (
            lambda r: np.where(r > 0, r, r.sum(axis + 1, keepdims=True)),
            each(lambda c: np.where(c > 0, c, c.sum(axis, keepdims=True))),
            layout,
        ),
        (lambda r: r.cumsum(axis + 1), each(lambda c: c.cumsum(axis)), layout),
        (lambda r: r.sum(axis + 1), each(lambda c: c.sum(axis)), reduced),
        (lambda r: r.max(axis + 1, initial=-3), each(lambda c: c.max(axis, initial=-3)), reduced),
        (
            lambda r: np.concatenate([r, -r], axis + 1),
            each(lambda c: np.concatenate([c, -c], axis)),
            changed(layout, axis, layout[axis] and 2 * layout[axis]),
        ),
        (lambda r: np.concatenate([r[:2], r]), lambda parts: parts[:2] + parts, layout),
        (lambda r: r.reshape(-1, *kept, 1), each(lambda c: c[..., None]), (*layout, 1)),
        (
            lambda r: look_up(np.arange(14).reshape(7, 2), r % 7),
            each(lambda c: np.arange(14).reshape(7, 2)[c % 7]),
            (*layout, 2),
        ),
    ]
    if layout[-1] and layout[-1] % 2 == 0:
        half = layout[-1] // 2
        operations += [
            (
                lambda r: r.reshape(*kept, half, -1),
                each(lambda c: c.reshape(*c.shape[:-1], half, 2)),
                (*layout[:-1], half, 2),
            )
        ] * 3
    if layout == (None,):
        operations += [(lambda r: r[r > 0], each(lambda c: c[c > 0]), layout)] * 3
    return choose.choice(operations)


def random_chain(choose, layout, kinds, length):
    steps = []
    while len(steps) < length and None in layout:
        *step, layout = choose.choice(kinds)(choose, layout)
        steps.append(step)
    return steps, layout


def run(steps, side, value):
    for step in steps:
        value = step[side](value)
    return value


def padded(parts, fill):
    out = np.full((len(parts), *np.max([part.shape for part in parts], axis=0)), fill)
    for row, part in zip(out, parts, strict=True):
        row[tuple(map(slice, part.shape))] = part
    return out


def assert_components(got, wanted):
    assert len(got) == len(wanted)
    for component, expected in zip(got, wanted, strict=True):
        np.testing.assert_array_equal(component, expected, strict=True)


@pytest.mark.parametrize("seed", range(TRIALS))
def test_reading(seed):
    choose, rng = random.Random(seed), np.random.default_rng(seed)
    layout = choose.choice(LAYOUTS)
    steps, final = random_chain(choose, layout, [random_view, random_operation], choose.randint(1, 4))
    pads = None in final and choose.random() < 0.4

    def program(r):
        result = run(steps, 0, r)
        return result.to_padded(-99) if pads else result

    compiled = program if seed % 4 == 0 else lazix.jit(program)
    for count in (2, 7, 3):
        parts = batch(rng, layout, count)
        wanted = run(steps, 1, parts)
        assert_components(compiled(lazix.ragged(parts)), padded(wanted, -99) if pads else wanted)


@pytest.mark.parametrize("seed", range(TRIALS // 2))
def test_writing_through_views(seed):
    choose, rng = random.Random(seed), np.random.default_rng(seed)
    layout = choose.choice(LAYOUTS)
    steps, _ = random_chain(choose, layout, [random_view], choose.randint(1, 3))
    way = choose.randrange(4)

    def write(view, batch_axes):
        if way == 0:
            view[...] = 77
        elif way == 1:
            view *= view + 1
        elif way == 2:
            view[view < 0] = 50
        else:
            view[...] = np.flip(view, batch_axes)

    def program(r):
        write(run(steps, 0, r), 1)

    compiled = program if seed % 4 == 0 else lazix.jit(program)
    for count in (2, 6):
        parts = batch(rng, layout, count)
        r = lazix.ragged(parts)
        compiled(r)
        for view in run(steps, 1, parts):
            write(view, 0)
        assert_components(r, parts)


@pytest.mark.parametrize("row", [(), (3,)])
def test_components_longer_than_a_block(row):
    rng = np.random.default_rng(0)
    compiled = lazix.jit(lambda r: (r.sum(1), r.cumsum(1), r[::-1].to_padded(0)))
    for lengths in ([20000, 0, 1, 4095, 4096, 0, 300, 9000], [4096, 4096, 256, 3840, 1], [0, 0], [1]):
        parts = [rng.integers(-9, 10, (length, *row)) for length in lengths]
        totals, running, backward = compiled(lazix.ragged(parts))
        assert_components(totals, [part.sum(0) for part in parts])
        assert_components(running, [part.cumsum(0) for part in parts])
        assert_components(backward, padded(parts[::-1], 0))


def random_shape(choose, layout):
    """Often one that fits: some axes kept, then factors of the other fixed sizes, then one size to infer."""
    kept = choose.randint(0, len(layout))
    rest, factors = int(np.prod([size or 1 for size in layout[kept:]])), []
    while len(factors) < len(layout) - kept or choose.random() < 0.3:
        factors.append(choose.choice([factor for factor in range(1, rest + 1) if rest % factor == 0]))
        rest //= factors[-1]
    return (-1,) * kept + (*factors, -1)


@pytest.mark.parametrize("seed", range(TRIALS // 2))
def test_view_and_reshape(seed):
    choose, rng = random.Random(seed), np.random.default_rng(seed)
    layout = choose.choice(LAYOUTS)
    steps, final = random_chain(choose, layout, [random_view], choose.randint(0, 2))
    shape = random_shape(choose, final)
    r = lazix.ragged(batch(rng, layout, 4))
    viewed, parts = run(steps, 0, r), run(steps, 1, list(r))

    def reshaped(part, **options):
        sizes = [part.shape[axis] if size == -1 else size for axis, size in enumerate(shape[:-1])]
        return part.reshape(*sizes, shape[-1], **options) if part.size else None

    wanted = [reshaped(part) for part in parts]
    results = [viewed.reshape(-1, *shape)]
    try:
        results.append(viewed.view(-1, *shape))
    except ValueError as error:
        assert "strides" in str(error)
    else:
        assert all(np.shares_memory(part, r.values) for part in results[1] if part.size)
        assert all(reshaped(part, copy=False).size for part in parts if part.size)
    for result in results:
        for got, expected in zip(result, wanted, strict=True):
            assert got.size == 0 if expected is None else np.array_equal(got, expected)


def test_short_segments_in_place_and_into_new_arrays():
    @lazix.jit
    def f(out, x, counts):
        out[5 : 5 + counts.sum()] = np.repeat(x, counts)
        return np.repeat(x, counts) + np.arange(counts.sum())

    rng = np.random.default_rng(0)
    for size, most in (3, 3), (40, 3), (3000, 12), (3000, 2):
        x, counts = rng.integers(1, 99, size), rng.integers(0, most, size)
        out, wanted = np.zeros(counts.sum() + 30, np.int64), np.repeat(x, counts)
        np.testing.assert_array_equal(f(out, x, counts), wanted + np.arange(len(wanted)))
        np.testing.assert_array_equal(out, np.pad(wanted, (5, 25)))


def test_arguments_that_share_memory():
    @lazix.jit
    def shift(r, values):
        r[:, 1:] = r[:, :-1]
        values += 100
        return r.sum(1)

    values = np.arange(7)
    assert shift(lazix.ragged(values, [0, 4, 4, 7]), values).tolist() == [403, 0, 313]
    assert values.tolist() == [100, 100, 101, 102, 104, 104, 105]
