"""Whole models with symbolic sizes, as exporters write them, against ONNX Runtime."""

import lazix
import numpy as np
import pytest

MERGE_HEADS = """
merge (float[B, H, S, D] x) => (float[B, S, W] y) <int64[1] zero = {0}, int64[1] two = {2}, int64[1] rest = {-1}> {
    sizes = Shape(x)
    b = Gather(sizes, zero)
    s = Gather(sizes, two)
    wanted = Concat<axis = 0>(b, s, rest)
    t = Transpose<perm = [0, 2, 1, 3]>(x)
    y = Reshape(t, wanted)
}"""
SELECT = """
select (float[N, 3] x, float[N] score) => (float[K, 3] y) <float zero = {0}> {
    keep = Greater(score, zero)
    found = NonZero(keep)
    rows = Transpose(found)
    y = GatherND(x, rows)
}"""
ROTATE = """
rotate (float[T, D] q) => (float[T, D] y)
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] end = {9223372036854775807}> {
    width = Shape<start = 1>(q)
    half = Div(width, two)
    low = Slice(q, zero, half, one)
    high = Slice(q, half, end, one)
    negated = Neg(high)
    y = Concat<axis = -1>(negated, low)
}"""
CAUSAL_MASK = """
mask (int64[B, S] attend) => (float[B, S, S] y) <int64 zero = {0}, int64 one = {1}, int64[1] middle = {1},
                                                 float open = {0}, float shut = {-1000}> {
    sizes = Shape(attend)
    length = Gather(sizes, one)
    columns = Range(zero, length, one)
    rows = Unsqueeze(columns, middle)
    earlier = LessOrEqual(columns, rows)
    used = Cast<to = 9>(attend)
    spread = Unsqueeze(used, middle)
    allowed = And(earlier, spread)
    y = Where(allowed, open, shut)
}"""
EXPAND_AS = """
expand (float[1, M] x, float[N, M] like) => (float[N, M] y) <int64[1] keep = {-1}, int64 minus = {-1}> {
    rows = Shape<end = 1>(like)
    wanted = Concat<axis = 0>(rows, keep)
    count = Shape(wanted)
    ones = ConstantOfShape<value = int64[1] {1}>(count)
    marks = Mul(ones, minus)
    kept = Equal(wanted, marks)
    sizes = Where(kept, ones, wanted)
    y = Expand(x, sizes)
}"""
PUT_ROWS = """
put (float[N, 3] x, int64[K] rows, float[K, 3] v) => (float[N, 3] y) <int64[1] last = {-1}> {
    tuples = Unsqueeze(rows, last)
    y = ScatterND<reduction = "add">(x, tuples, v)
}"""


def floats(*shape):
    return np.random.default_rng(shape).integers(-9, 9, shape).astype(np.float32)


MODELS = {
    "merge_heads": (MERGE_HEADS, lambda n: dict(x=floats(2, n, n + 1, 4))),
    "select": (SELECT, lambda n: dict(x=floats(n, 3), score=floats(n))),
    "rotate": (ROTATE, lambda n: dict(q=floats(3, n))),
    "causal_mask": (CAUSAL_MASK, lambda n: dict(attend=(floats(2, n) > 0).astype(np.int64))),
    "expand_as": (EXPAND_AS, lambda n: dict(x=floats(1, n), like=floats(n + 2, n))),
    "put_rows": (PUT_ROWS, lambda n: dict(x=floats(9, 3), rows=floats(n).astype(np.int64), v=floats(n, 3))),
}


@pytest.mark.parametrize("name", MODELS)
def test_model_matches_onnx_runtime_at_each_size(name, saved, runtime):
    text, make = MODELS[name]
    model, reference = lazix.load(saved(text)), runtime(saved(text))
    for n in (6, 1, 33):
        inputs = make(n)
        np.testing.assert_array_equal(model(**inputs), reference(**make(n))[0], strict=True)
        np.testing.assert_equal(inputs, make(n))


@pytest.mark.parametrize("name", MODELS)
def test_model_compiles_ahead_of_time(name, saved, runtime, lazix_cli, tmp_path):
    text, make = MODELS[name]
    lazix_cli("compile", saved(text), "-o", "out", "--cpu", "native")
    compiled = lazix.load(tmp_path / "out/libmodel.so")
    np.testing.assert_array_equal(compiled(*make(5).values()), runtime(saved(text))(**make(5))[0], strict=True)


@pytest.mark.parametrize("name", ["merge_heads", "rotate", "causal_mask", "expand_as"])
def test_shape_arithmetic_leaves_one_kernel(name, saved):
    text, make = MODELS[name]
    model, before = lazix.load(saved(text)), lazix.kernel_launches()
    model(**make(6))
    assert lazix.kernel_launches() - before == 1


def test_commands_take_a_model(saved, lazix_cli, tmp_path):
    path, x = saved(MERGE_HEADS), floats(2, 3, 4, 5)
    np.save(tmp_path / "x.npy", x)
    lazix_cli("run", path, "x=x.npy", "-o", "out")
    np.testing.assert_array_equal(np.load(tmp_path / "out/out0.npy"), x.transpose(0, 2, 1, 3).reshape(2, 4, 15))
    assert "f32[B, H, S, D]" in lazix_cli("dump", path, "--stage", "optimized").stdout
    assert "kernel" in lazix_cli("explain", path).stdout


def test_axes_given_as_inputs_may_change_between_calls(saved):
    model = lazix.load(saved("g (float[A, B] x, int64[1] axes) => (float[C] y) { y = ReduceSum<keepdims=0>(x, axes) }"))
    for axis in (0, 1, 0, -1):
        np.testing.assert_array_equal(model(floats(3, 4), np.array([axis])), floats(3, 4).sum(axis))


def test_shapes_given_as_inputs_may_change_between_calls(saved):
    model = lazix.load(saved("g (float[A, B] x, int64[N] sizes) => (float[] y) { y = Reshape(x, sizes) }"))
    for sizes, shape in {(4, 3): (4, 3), (-1, 6): (2, 6), (0, 2, -1): (3, 2, 2), (12,): (12,)}.items():
        np.testing.assert_array_equal(model(floats(3, 4), np.array(sizes)), floats(3, 4).reshape(shape), strict=True)
    for sizes in ((5, 2), (-1, 5), (-1, -1), (-2, -6), (2**62, 2**62), (2**62 + 3, 4)):
        with pytest.raises((ValueError, OverflowError)):
            model(floats(3, 4), np.array(sizes))


@pytest.mark.parametrize(
    "opset, node",
    [
        (9, "Slice<starts = [1], ends = [-1], axes = [1]>(x)"),
        (9, 'Pad<pads = [0, 1, 2, 0], mode = "constant", value = 2.5>(x)'),
        (9, "Clip<min = -1.0, max = 2.0>(x)"),
        (11, "Unsqueeze<axes = [-1, 0]>(x)"),
        (11, "ReduceSum<axes = [0]>(x)"),
        (11, "Softmax<axis = 0>(x)"),
    ],
)
def test_older_opsets_keep_their_meaning(opset, node, saved, runtime):
    path = saved(f"g (float[A, B] x) => (float[] y) {{ y = {node} }}", opset)
    np.testing.assert_allclose(lazix.load(path)(floats(3, 4)), runtime(path)(x=floats(3, 4))[0], 1e-5, strict=True)


def test_unsupported_operators_are_listed_in_one_message(saved):
    text = "g (float[2, 2] x) => (float[2, 2] y) { a = MatMul(x, x) b = Neg(a) c = Elu(b) y = MatMul(c, x) }"
    with pytest.raises(lazix.UnsupportedError, match=r"model.onnx: unsupported ONNX operators: MatMul, Elu$"):
        lazix.load(saved(text))


def test_bad_index_names_its_node(saved):
    with pytest.raises(IndexError, match=r"model.onnx:2: index 9 is out of bounds .* size 9 \(ScatterND\)"):
        lazix.load(saved(PUT_ROWS))(floats(9, 3), np.array([0, 9]), floats(2, 3))


def test_inputs_must_fit_their_declarations(saved):
    model = lazix.load(saved(SELECT))
    with pytest.raises(TypeError, match="input 'x' must be f32, not f64"):
        model(np.zeros((2, 3)), floats(2))
    with pytest.raises((TypeError, ValueError), match="score"):
        model(floats(2, 3), floats(3))


def test_outputs_share_no_memory(saved):
    x = floats(4)
    first, second = lazix.load(saved("g (float[N] x) => (float[N] a, float[N] b) { a = Identity(x) b = Identity(x) }"))(
        x
    )
    assert not (np.shares_memory(first, x) or np.shares_memory(first, second))
