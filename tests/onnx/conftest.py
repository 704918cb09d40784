"""Ways to get a model into lazix and into ONNX Runtime."""

import onnx
import onnx.parser
import onnxruntime
import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves a model, or a graph in ONNX's text syntax, and returns its path."""

    def save(model, opset=18, **options):
        if isinstance(model, str):
            model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}]> {model}')
        onnx.save(model, tmp_path / "model.onnx", **options)
        return tmp_path / "model.onnx"

    return save


@pytest.fixture(scope="session")
def runtime():
    """Opens a model in ONNX Runtime, as a function from inputs by name to a list of outputs."""

    def open_model(path):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        return lambda **inputs: session.run(None, inputs)

    return open_model
