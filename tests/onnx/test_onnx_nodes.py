"""The onnx package's own node tests, for every operator that docs/onnx.md lists."""

import importlib
import pkgutil
import re
import warnings
from pathlib import Path

import lazix
import numpy as np
import onnx
import onnx.backend.test.case.node as node_tests
import pytest

MANUAL = (Path(__file__).parents[2] / "docs/onnx.md").read_text()
OPERATORS = re.findall(r"`([A-Z]\w+)`", MANUAL.split("## Operators\n")[1].split("\n\n")[0])
TYPES = "BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 FLOAT16 BFLOAT16 FLOAT DOUBLE FLOAT8E4M3FN FLOAT8E5M2"
TYPE_CODES = {getattr(onnx.TensorProto, name) for name in TYPES.split()}


def is_numeric(model):
    return all(value.type.tensor_type.elem_type in TYPE_CODES for value in (*model.graph.input, *model.graph.output))


def cases_of(operator):
    """The package makes an operator's cases when its module is imported."""
    for module in pkgutil.iter_modules(node_tests.__path__):
        if module.name.replace("_", "") in (operator.lower(), f"{operator.lower()}op"):
            with warnings.catch_warnings(action="ignore"):
                importlib.import_module(f"{node_tests.__name__}.{module.name}")
    return [
        case
        for case in node_tests._NodeTestCases
        if "_expanded" not in case.name and case.model.graph.node[0].op_type == operator and is_numeric(case.model)
    ]


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def check(case, path):
    inputs, outputs = case.data_sets[0]
    results = lazix.load(path)(*map(as_array, inputs))
    for got, want in zip(results if len(outputs) > 1 else [results], map(as_array, outputs), strict=True):
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        if want.dtype.kind in "biu":
            np.testing.assert_array_equal(got, want)
        else:
            np.testing.assert_allclose(got.astype(float), want.astype(float), case.rtol, case.atol)


@pytest.mark.parametrize("operator", OPERATORS)
def test_node_tests_pass(operator, saved):
    cases, failures = cases_of(operator), {}
    for case in cases:
        try:
            check(case, saved(case.model))
        except Exception as error:
            failures[case.name] = repr(error)[:400]
    assert cases
    assert not failures, "\n".join(f"{name}: {why}" for name, why in failures.items())


def test_the_manual_lists_every_operator(saved):
    names = {schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain}
    for name in sorted(names - set(OPERATORS)):
        with pytest.raises(lazix.UnsupportedError, match=f"unsupported ONNX operator: {name}$"):
            lazix.load(saved(f"g (float x) => (float y) {{ y = {name}(x) }}", onnx.defs.onnx_opset_version()))
