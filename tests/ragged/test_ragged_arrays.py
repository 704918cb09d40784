"""The rules of ragged arrays, one by one."""

import copy
import pickle

import lazix
import ml_dtypes
import numpy as np
import pytest


def pair():
    values = np.arange(100.0).reshape(5, 20)
    return lazix.ragged(values, offsets=np.array([0, 2, 5])), values


def lists(dtype=np.int64):
    return lazix.ragged([np.array(part, dtype) for part in ([1, 2, 3], [], [4], [5, 6])])


both_ways = pytest.mark.parametrize("wrap", [lambda function: function, lazix.jit], ids=["direct", "jit"])


@both_ways
def test_views_pad_to_the_dense_reshape(wrap):
    r, _ = pair()
    padded = wrap(lambda r: r.view(2, -1, 5, 4).view(2, -1, -1, 2, 2).to_padded(-1))(r)
    np.testing.assert_array_equal(padded, r.to_padded(-1).reshape(2, -1, 5, 2, 2), strict=True)
    assert (padded[0, 2] == -1).all() and padded[1, 2, 4, 1, 1] == 99


@pytest.mark.parametrize(
    ("shape", "first", "second"),
    [((-1, -1, 5, -1), (2, 5, 4), (3, 5, 4)), ((2, 4, 5, -1), (4, 5, 2), (4, 5, 3))],
)
def test_a_view_shares_memory(shape, first, second):
    r, values = pair()
    for view in r.view(*shape), r.reshape(shape):
        assert [part.shape for part in view.unbind()] == [first, second]
        view += 1
        view[1][0, 0, 0] = -5
    np.testing.assert_array_equal(values.ravel(), np.where(np.arange(100) == 40, -5, np.arange(100) + 2))


def test_reshape_copies_only_where_it_must():
    r, values = pair()
    swapped = r.swapaxes(1, 2)
    for shape, shares in [((2, 4, 5, -1), True), ((2, 1, 1, -1), False)]:
        for got, part in zip(swapped.reshape(shape), (values[:2], values[2:]), strict=True):
            np.testing.assert_array_equal(got, part.T.reshape(shape[1:]), strict=True)
            assert np.shares_memory(got, values) == shares
    with pytest.raises(ValueError, match="strides of component 0 do not allow"):
        swapped.view(2, 1, 1, -1)


@pytest.mark.parametrize("method", ["view", "reshape"])
@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((2, -2, 20), "invalid shape dimension -2"),
        ((), "empty shape"),
        ((3, -1, 20), "batch size cannot change, from 2 to 3"),
        ((2, 2, 20), "component 1: its number of elements"),
        ((2, -1), "component 0: its number of elements"),
        ((2, -1, -1, -1, -1), "only one"),
    ],
)
def test_invalid_shapes(method, shape, message):
    with pytest.raises(ValueError, match=message):
        getattr(pair()[0], method)(shape)


def test_an_empty_batch():
    r = lazix.ragged(np.ones((0, 3)), offsets=[0])
    assert r.to_padded(0).shape == (0, 0, 3) and r.sum(1).shape == (0, 3) and r.cumsum(1).unbind() == ()
    with pytest.raises(ValueError, match="empty batch"):
        r.view(-1, -1, 3)
    with pytest.raises(ValueError, match="empty batch"):
        lazix.ragged([])


@pytest.mark.parametrize(
    ("offsets", "message"),
    [
        ([0, 3, 2, 5], "decrease: component 1"),
        ([0, 2**62, -(2**62), 5], "decrease: component 1"),
        ([0, 2, 6], "run past the values: the last is 6, but there are 5 rows"),
        ([-1, 2], "negative"),
        (np.zeros(0, np.int64), "empty"),
        ([[0, 5]], "1 dimension"),
    ],
)
def test_bad_offsets_are_refused_before_any_access(offsets, message):
    @lazix.jit
    def clear(values, offsets):
        lazix.ragged(values, offsets)[...] = 0

    values = np.ones(5)
    for call in clear, lazix.ragged:
        with pytest.raises(ValueError, match=message):
            call(values, np.asarray(offsets))
    assert values.all()


def test_offsets_are_checked_again_on_each_call():
    r, _ = pair()
    r.offsets[1] = 1000
    with pytest.raises(ValueError, match="decrease"):
        r.to_padded(0)


def test_values_and_offsets_as_other_libraries_keep_them():
    memory = np.arange(40, dtype=np.float32)
    r = lazix.ragged(memory[::-2], offsets=np.array([3, 3, 5, 9], np.int32))
    assert r.tolist() == [[], [33, 31], [29, 27, 25, 23]] and np.shares_memory(r.values, memory)
    assert r.offsets.tolist() == [0, 0, 2, 6] and r.lengths.tolist() == [0, 2, 4]
    assert (len(r), r.ndim, r.size, r.dtype) == (3, 2, 6, np.float32)
    assert r[::-1].values.tolist() == [29, 27, 25, 23, 33, 31] and not r[::-1].values.flags.writeable
    assert pickle.loads(pickle.dumps(r[:, 1:])).tolist() == [[], [31], [27, 25, 23]]
    assert copy.deepcopy(r).tolist() == r.tolist()


@both_ways
def test_components_that_differ_in_any_axis(wrap):
    a, b = np.arange(6).reshape(2, 3), np.arange(4).reshape(4, 1)
    r = wrap(lambda a, b: lazix.ragged([a, b]))(a, b)
    assert r.shapes.tolist() == [[2, 3], [4, 1]] and r.to_padded(9)[1, :, :2].tolist() == [[n, 9] for n in range(4)]
    assert lazix.ragged(r.values, r.offsets, r.shapes).tolist() == [a.tolist(), b.tolist()]
    assert lazix.from_padded(r.to_padded(), r.shapes).tolist() == r.tolist()
    with pytest.raises(ValueError, match="shape of component 1"):
        lazix.ragged(r.values, r.offsets, [[2, 3], [4, 2]])


@both_ways
def test_padding(wrap):
    r = lists()
    padded = wrap(lambda r: r.to_padded(-1, length=4))(r)
    assert padded.tolist() == [[1, 2, 3, -1], [-1] * 4, [4, -1, -1, -1], [5, 6, -1, -1]]
    unpad = wrap(lambda x, lengths: lazix.from_padded(x, lengths))
    assert unpad(padded, r.lengths).tolist() == r.tolist()
    for lengths in [3, 0, 5, 2], [3, 0, -1, 2]:
        with pytest.raises(ValueError, match="length of component 2"):
            unpad(padded, np.array(lengths))
    with pytest.raises(ValueError, match="component 0 is longer"):
        r.to_padded(0, length=2)
    assert lazix.ragged([np.ones(0)] * 2).to_padded(7, length=1).tolist() == [[7], [7]]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda r: r[np.array([True, False, False, True])], [[1, 2, 3], [5, 6]]),
        (lambda r: r[[0, 3], -1], [3, 6]),
        (lambda r: r[[0, 3], [1, 0]], [2, 5]),
        (lambda r: r[:, : np.array([1, 1, 0, 5])], [[1], [], [], [5, 6]]),
        (lambda r: r[::3, [1, 0, -1]], [[2, 1, 3], [6, 5, 6]]),
        (lambda r: r[r * 0 - 1], [[3, 3, 3], [], [4], [6, 6]]),
        (lambda r: r[-1, ::-1], [6, 5]),
        (
            lambda r: np.concatenate([np.zeros((4, 1), int), r, r[::-1]], 1),
            [[0, 1, 2, 3, 5, 6], [0, 4], [0, 4], [0, 5, 6, 1, 2, 3]],
        ),
        (lambda r: r[::3].mean(1), [2, 5.5]),
        (lambda r: r[::3].min(axis=-1), [1, 5]),
        (lambda r: (r > 3).any(1), [False, False, True, True]),
        (lambda r: np.cumprod(r, axis=1), [[1, 2, 6], [], [4], [5, 30]]),
        (lambda r: r.sum(), 21),
    ],
)
def test_operations(function, expected):
    assert lazix.jit(function)(lists()).tolist() == expected


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda r: r[4], IndexError, "index 4 is out of bounds for axis 0 with size 4"),
        (lambda r: r[[0, 7]], IndexError, "index 7 is out of bounds for axis 0 with size 4"),
        (lambda r: r[:, 0], IndexError, "index 0 is out of bounds for axis 1 of component 1"),
        (lambda r: r[r], IndexError, "axis 1 of component 0"),
        (lambda r: np.arange(6)[r], IndexError, "index 6 is out of bounds"),
        (lambda r: r + r[::-1], ValueError, "axis 1 differ in component 0"),
        (lambda r: r + np.ones(4), ValueError, "axis 1 differ in component 0"),
        (lambda r: r + r[1:], ValueError, "batch sizes are 4 and 3"),
        (lambda r: r.max(1), ValueError, "component 1 is empty"),
        (lambda r: r.sum(0), ValueError, "batch axis"),
        (lambda r: np.sort(r), lazix.UnsupportedError, "does not work on a ragged array"),
    ],
)
def test_errors(function, error, message):
    with pytest.raises(error, match=message):
        lazix.jit(function)(lists())


def test_assignment():
    r = lists()
    copied = r[[0, 0]]
    copied[0][0] = 100
    r[[3, 3], :1] = np.array([[7], [8]])
    r[:, -1:] += 10
    r[0] = [3, 2, 1]
    assert r.tolist() == [[3, 2, 1], [], [14], [8, 16]] and copied.tolist() == [[100, 2, 3], [1, 2, 3]]


def test_a_copy_is_independent_within_a_function():
    @lazix.jit
    def f(r, order):
        first, second = r[order], r[order]
        first[0, 0] = -1
        r[...] = 0
        return first.to_padded(), second.to_padded()

    first, second = f(lists(), np.array([3, 3]))
    assert first.tolist() == [[-1, 6], [5, 6]] and second.tolist() == [[5, 6], [5, 6]]


def test_a_ragged_index_into_a_dense_array():
    @lazix.jit
    def f(table, ids):
        np.add.at(table, ids // 2, ids[..., None] * np.array([1, 10]))
        table[ids[2:3] - 4] = -1
        return table[ids // 2, 1].sum(1)

    table = np.zeros((4, 2), np.int64)
    assert f(table, lists()).tolist() == [99, 0, 90, 150]
    assert table.tolist() == [[-1, -1], [5, 50], [9, 90], [6, 60]]


@pytest.mark.parametrize("dtype", [np.int8, np.float16, ml_dtypes.bfloat16, np.complex64, bool])
def test_types_follow_numpy(dtype):
    r = lists(dtype)
    got = lazix.jit(lambda r: (r.sum(1), r.cumsum(1).values, r[::3].mean(1), r.to_padded(1)[3]))(r)
    wanted = [c.sum() for c in r], np.concatenate([c.cumsum() for c in r]), [r[0].mean(), r[3].mean()]
    for actual, expected in zip(got, (*wanted, np.array([5, 6, 1], dtype)), strict=True):
        np.testing.assert_array_equal(actual, np.array(expected), strict=True)


def test_one_component_does_not_disturb_the_next():
    r = lazix.ragged([np.array([1e30, np.nan]), np.array([1.0, 2.0])])
    assert r.cumsum(1)[1].tolist() == [1, 3] and r.sum(1)[1] == 3


SOURCE = """
def last(r: f32[B, ragged, 2], w: f32[B], k: int):
    r[:, :1] = 0
    return r[:, -k:] * w[:, None, None], r.sum(axis=1), r.swapaxes(1, 2)
"""
VALUES, OFFSETS, WEIGHTS = np.arange(10, dtype=np.float32).reshape(5, 2), np.array([0, 3, 3, 5]), np.float32([1, 2, 3])
EXPECTED = (
    [[[2, 3], [4, 5]], [], [[0, 0], [24, 27]]],
    [[6, 8], [0, 0], [8, 9]],
    [[[0, 2, 4], [0, 3, 5]], [[], []], [[0, 8], [0, 9]]],
)


def test_the_command_line(lazix_cli, tmp_path):
    (tmp_path / "last.lx").write_text(SOURCE)
    for name, array in {"values": VALUES, "offsets": OFFSETS, "w": WEIGHTS, "bad": OFFSETS + 1}.items():
        np.save(tmp_path / name, array)
    lazix_cli("run", "last.lx", "r=values.npy:offsets.npy", "w=w.npy", "k=2", "-o", "out")

    def read(name, *parts):
        return lazix.ragged(
            *(np.load(tmp_path / f"out/{name}{part}.npy") for part in ("", ".offsets", *parts))
        ).tolist()

    assert (read("out0"), np.load(tmp_path / "out/out1.npy").tolist(), read("out2", ".shapes")) == EXPECTED
    assert read("r")[2] == [[0, 0], [8, 9]]
    for given, message in [("values.npy:bad.npy", "run past the values"), ("values.npy", "must be ragged")]:
        assert message in lazix_cli("run", "last.lx", f"r={given}", "w=w.npy", "k=2", "-o", "no", status=1).stderr
    (tmp_path / "dumped.lx").write_text(text := lazix_cli("dump", "last.lx", "--stage", "graph").stdout)
    assert lazix_cli("dump", "dumped.lx", "--stage", "graph").stdout == text


def test_files_and_compiled_libraries(lazix_cli, tmp_path):
    (tmp_path / "last.lx").write_text(SOURCE)
    lazix_cli("compile", "last.lx", "-o", "out", "--cpu", "native")
    assert "const lx_array *r, const lx_array *r_offsets" in (tmp_path / "out/last.h").read_text()
    for path in "last.lx", "out/liblast.so":
        function = lazix.load(tmp_path / path)
        r = lazix.ragged(VALUES.copy(), OFFSETS)
        assert tuple(result.tolist() for result in function(r, WEIGHTS, 2)) == EXPECTED
        assert tuple(result.tolist() for result in function(k=2, w=WEIGHTS, r=r)) == EXPECTED
        assert r[2].tolist() == [[0, 0], [8, 9]]
        with pytest.raises(ValueError, match="'w'"):
            function(r, WEIGHTS[:2], 2)


def spelled_runs(values, starts, lengths, total):
    begins = np.cumsum(lengths) - lengths
    return values[np.repeat(starts - begins, lengths) + np.arange(total[0])]


def test_the_numpy_spelling_builds_no_index_array():
    compiled, values = lazix.jit(spelled_runs), np.arange(100.0)
    for starts, lengths, total in [
        ([60, 0, 3, -50, -20], [40, 0, 17, 30, 35], 122),
        ([7, 50, 9], [0, 1, 0], 45),  # one element, broadcast against the range
        ([7, 50, 9], [20, 1, 0], 1),
    ]:
        arguments = values, np.array(starts), np.array(lengths), np.array([total])
        np.testing.assert_array_equal(compiled(*arguments), spelled_runs(*arguments), strict=True)
        assert "positions" not in compiled.explain(*arguments)
    for start, index in (70, 100), (-101, -101), (2**63 - 5, 2**63 - 5):
        with pytest.raises(IndexError, match=f"index {index} is out of bounds"):
            compiled(values, np.array([start, 0]), np.array([40, 40]), np.array([80]))


@pytest.mark.parametrize("name", ["argmax", "argmin", "var", "std", "count_nonzero", "prod"])
def test_statistics(name):
    parts = [np.random.default_rng(rows).integers(0, 4, (rows, 3)).astype(np.float32) for rows in (5, 1, 30)]
    parts[0][3, 1] = np.nan
    function = getattr(np, name)
    down, across, whole = lazix.jit(lambda r: (function(r, 1), function(r, axis=-1), function(r)))(lazix.ragged(parts))
    np.testing.assert_allclose(down, np.array([function(part, 0) for part in parts]), rtol=1e-5, strict=True)
    np.testing.assert_allclose(across.values, function(np.concatenate(parts), 1), rtol=1e-5, strict=True)
    np.testing.assert_allclose(whole, function(np.concatenate(parts)), rtol=1e-5)


def test_a_view_of_rows_that_are_not_contiguous():
    r, values = pair()
    view = r[:, :, 3:7].swapaxes(1, 2).view(2, 2, 2, -1)
    view.fill(-1)
    assert view[1].shape == (2, 2, 3) and (values < 0).sum(0).tolist() == [0] * 3 + [5] * 4 + [0] * 13
    assert r.sum((0, 1)).tolist() == values.sum(0).tolist()


def test_an_empty_list_has_no_say_in_the_type():
    assert lazix.ragged([[1, 2], []]).dtype == np.int64


@pytest.mark.parametrize(
    "function",
    [
        lambda r, w: (r[:, -2:] * w[:, None])[::-1, 1:].to_padded(0),
        lambda r, w: (r - r.max(1, keepdims=True, initial=0)).sum(1),
        lambda r, w: w[r[[3, 0], -2:] % 4].sum(1),
        lambda r, w: (r + w[:, None])[[3, 0, 0]],
        lambda r, w: lazix.from_padded(r.to_padded(0), r.lengths).sum(1),
    ],
)
def test_fusion_builds_no_index_array(function):
    compiled, arguments = lazix.jit(function), (lists(), np.array([1, 10, 100, 1000]))
    assert "positions" not in compiled.explain(*arguments)
