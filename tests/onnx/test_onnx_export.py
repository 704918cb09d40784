"""Exported models pass ONNX's checker, and give NumPy's results in ONNX Runtime and when imported again."""

import runpy
import sys
import warnings
from pathlib import Path

import lazix
import ml_dtypes
import numpy as np
import onnx
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_state

CASE_FOLDER = Path(__file__).parents[1] / "cases"
sys.path.insert(0, str(CASE_FOLDER))
conformance = runpy.run_path(str(CASE_FOLDER / "run.py"))
ERRORS, as_tuple, difference = (conformance[name] for name in ("ERRORS", "as_tuple", "difference"))
RUN_FAILURES = (runtime_state.Fail, runtime_state.InvalidArgument, runtime_state.RuntimeException)


def conformance_cases():
    registered = conformance["harness"].CASES
    start = len(registered)
    for name in ("basics", "pipelines", "pitfalls"):
        runpy.run_path(str(CASE_FOLDER / f"{name}.py"))
    found, registered[start:] = registered[start:], []
    return {case.function.__name__: case for case in found}


CASES = conformance_cases()
# The cases that ONNX cannot express, and what the refusal names.
REFUSED = {}


def are_tensors(inputs):
    """Whether the inputs can be ONNX's: apart in memory, and of types that ONNX Runtime exchanges with NumPy."""
    return conformance["fits_in_files"](inputs) and not any(map(np.iscomplexobj, inputs.values()))


def contiguous(inputs):
    return {name: value.copy() if isinstance(value, np.ndarray) else value for name, value in inputs.items()}


def round_trip(function, inputs, runtime, close=False):
    arguments = contiguous(inputs)
    try:
        with warnings.catch_warnings(action="ignore"):
            results = as_tuple(function(**arguments))
    except ERRORS:
        results = None
    try:
        data = lazix.jit(function).export(**contiguous(inputs))
    except ERRORS as error:
        if results is None and not isinstance(error, lazix.UnsupportedError):
            return
        raise
    model = onnx.load_from_string(data)
    onnx.checker.check_model(model, full_check=True)
    feed = {value.name: np.asarray(inputs[value.name], order="C") for value in model.graph.input}
    if results is None:
        with pytest.raises(RUN_FAILURES):
            runtime(data)(**feed)
        return
    names = [value.name for value in model.graph.output]
    assigned = [name for name in inputs if f"{name}_out" in names]
    assert names == [f"{name}_out" for name in assigned] + [f"out{n}" for n in range(len(results))]
    expected = [arguments[name] for name in assigned] + list(results)
    for name, got, want in zip(names, runtime(data)(**feed), expected, strict=True):
        assert not (problem := difference(got, want, close)), f"{name} {problem}"
    for name in inputs.keys() - assigned:
        np.testing.assert_equal(arguments[name], inputs[name])


@pytest.mark.parametrize("name", CASES)
def test_conformance_case_round_trips(name, runtime):
    case = CASES[name]
    usable = list(filter(are_tensors, (make(np.random.default_rng([0, n])) for n, make in enumerate(case.makers))))
    if not usable:
        pytest.skip("its arguments cannot be ONNX tensors")
    if name in REFUSED:
        with pytest.raises(lazix.UnsupportedError, match=f"ONNX cannot express {REFUSED[name]}"):
            lazix.jit(case.function).export(**contiguous(usable[0]))
        return
    for inputs in usable:
        round_trip(case.function, inputs, runtime, case.close)


PROGRAM = """
def update(x: f64[N, 4], mask: bool[N], idx: i64[K], v: f64[K]):
    mask[idx] = True
    x[idx, 0] = 5.5
    x[::-1, 1:][idx, 1] = v
    np.add.at(x, (idx, -1), v)
    x[mask, 1] *= 2
    return x[::-2].T, x[~mask]
"""


@pytest.fixture
def exported(lazix_cli, tmp_path):
    (tmp_path / "update.lx").write_text(PROGRAM)
    lazix_cli("export", "update.lx", "-o", "update.onnx")
    return tmp_path / "update.onnx"


def test_sizes_keep_their_names(exported):
    onnx.checker.check_model(exported, full_check=True)
    graph = onnx.load(exported).graph
    sizes = {v.name: [d.dim_param or d.dim_value for d in v.type.tensor_type.shape.dim] for v in graph.input}
    assert sizes == {"x": ["N", 4], "mask": ["N"], "idx": ["K"], "v": ["K"]}
    assert [value.name for value in graph.output] == ["x_out", "mask_out", "out0", "out1"]


@pytest.mark.parametrize("n, k", [(1, 1), (5, 0), (3, 40), (700, 90000)])
def test_one_model_serves_every_size_and_the_last_duplicate_wins(n, k, exported, runtime):
    rng = np.random.default_rng(n)
    inputs = dict(
        x=rng.random((n, 4)), mask=np.zeros(n, bool), idx=rng.integers(-n, n, k), v=rng.integers(0, 99, k) / 1
    )
    arguments = contiguous(inputs)
    results = lazix.load(exported.with_suffix(".lx"))(**arguments)
    for outputs in (runtime(exported)(**inputs), lazix.load(exported)(**inputs)):
        for got, want in zip(outputs, (arguments["x"], arguments["mask"], *results), strict=True):
            assert not difference(got, want, close=True)


def test_captured_arrays_are_stored_in_the_model(runtime, tmp_path):
    table, scale = np.arange(10.0), 3
    lazix.jit(lambda rows: table[rows] * scale).export(np.array([1]), to=tmp_path / "model.onnx")
    np.testing.assert_array_equal(runtime(tmp_path / "model.onnx")(rows=np.array([-1, 2]))[0], [27, 6])


def test_a_python_number_is_an_input_of_rank_0(runtime):
    model = lazix.jit(lambda x, n: x[:n]).export(np.arange(5), 2)
    np.testing.assert_array_equal(runtime(model)(x=np.arange(5), n=np.array(-1))[0], [0, 1, 2, 3])


def test_a_branch_on_a_size_is_checked(runtime):
    model = lazix.jit(lambda x: x + 1 if len(x) > 3 else x - 1).export(np.arange(5))
    with pytest.raises(RUN_FAILURES, match="exported for other sizes"):
        runtime(model)(x=np.arange(2))


@pytest.mark.parametrize("n, step", [(0, 1), (1, 2), (1, -1), (3, -1)])
def test_views_with_an_axis_of_at_most_one_element(n, step, runtime):
    def touch(x, step):
        x[:, 1:2] += 1
        x[-1:][:-2:step] = 7
        return x[1:, 1:2], x[-1:][:-2:step] + 1

    round_trip(touch, dict(x=np.arange(n * n).reshape(n, n), step=step), runtime)
    round_trip(touch, dict(x=np.arange(2 * n).reshape(2, n), step=step), runtime)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_narrow_floats_are_moved(dtype, runtime):
    def move(x, i):
        y = x.astype(dtype)
        y[i] = y[:2]
        return [z.astype(np.float32) for z in (y[::-1].T, np.concatenate([y, y]), np.pad(y, 1), y[i, i], y[i[0] < x])]

    round_trip(move, dict(x=np.arange(9, dtype=np.float32).reshape(3, 3) * 1.3, i=np.array([2, 2])), runtime)


def test_what_onnx_lacks_is_refused_by_name(lazix_cli, tmp_path):
    (tmp_path / "f.lx").write_text("def f(z: c64[N]):\n    return z * z\n")
    message = lazix_cli("export", "f.lx", "-o", "f.onnx", status=1).stderr
    assert message.startswith("f.lx:2: ONNX cannot express multiply on complex numbers")
    assert not (tmp_path / "f.onnx").exists()


EDGES = [0, -0.0, 1, -1, 2, -7, 3, 63, 64, 127, -128, 0.5, -2.5, 1e-9, 2**31 - 1, -(2**31), 2**53 + 1, 2**63 - 1]
EDGES += [-(2**63), np.inf, -np.inf, np.nan]
EXACT = """add subtract multiply divide floor_divide remainder fmod less less_equal equal not_equal bitwise_and
    bitwise_xor left_shift right_shift negative absolute sign invert floor ceil trunc rint isnan isinf
    logical_xor""".split()
CLOSE = "maximum minimum sqrt exp expm1 log log2 log1p sin cos tan tanh sinh cosh".split()
CLOSE += "arcsin arccos arctan arctan2 hypot".split()


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "uint64", "f2", "f4", "f8"]
)
def test_elementwise_functions_keep_numpys_edge_cases(dtype, runtime):
    with warnings.catch_warnings(action="ignore"):
        x = np.array([np.array(v).astype(dtype) for v in EDGES if np.dtype(dtype).kind == "f" or type(v) is int])
    for names in (EXACT, CLOSE):
        ufuncs = [u for u in (getattr(np, name) for name in names) if accepts(u, x.dtype)]

        def apply_all(a, b, ufuncs=tuple(ufuncs)):
            return [u(*(a, b)[: u.nin]) for u in ufuncs]

        round_trip(apply_all, dict(a=x[:, None], b=x), runtime, close=names is CLOSE)


def accepts(ufunc, dtype):
    try:
        return bool(ufunc.resolve_dtypes((dtype,) * ufunc.nin + (None,)))
    except TypeError:
        return False


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "uint64", "f2", "f4", "f8"])
def test_reductions_sorts_and_scatters_in_each_type(dtype, runtime):
    def combine(x, i):
        added, largest = x.copy(), x.copy()
        np.add.at(added, i, x[0])
        np.maximum.at(largest, i, x[-1])
        reduced = x.sum(1), x.max(0), x.min(), x.any(1), x.argmax(1), x.cumsum(0), np.maximum.accumulate(x, 1)
        return (
            *reduced,
            x[:2].prod(0),
            np.sort(x, 0),
            np.argsort(x, kind="stable"),
            np.pad(x, 1, "edge"),
            added,
            largest,
        )

    x = np.random.default_rng(0).integers(-9, 9, (5, 7)) + (2**60 if dtype.endswith("int64") else 0)
    round_trip(combine, dict(x=x.astype(dtype), i=np.array([1, -1, 1, 4])), runtime)


def test_updates_of_one_place_are_not_left_to_threads(runtime):
    """ONNX Runtime shares the items of a ScatterND among threads, which loses sums."""

    def add(x, i, v):
        np.add.at(x, i, v)
        np.add.at(x, (i, i), 1)
        return np.add.reduceat(v, i)

    x, i, v = np.zeros((4, 8)), np.arange(1000) % 4, np.ones((1000, 8))
    round_trip(add, {"x": x, "i": i, "v": v}, runtime)
    operators = [node.op_type for node in onnx.load_from_string(lazix.jit(add).export(x, i, v)).graph.node]
    assert "ScatterND" not in operators and "ScatterElements" in operators
