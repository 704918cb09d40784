"""Damaged files, and tensors that are kept in other files."""

import os

import lazix
import numpy as np
import onnx
import onnx.parser
import pytest

TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)
ROWS = np.array([3, 0])
REFUSALS = (SyntaxError, lazix.UnsupportedError, OSError)


def look_up():
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 18]> g (int64[K] rows) => (float[K, 3] y) { y = Gather(table, rows) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(TABLE, "table"))
    return model


def with_external_table(folder, **entries):
    model = look_up()
    table = model.graph.initializer[0]
    table.ClearField("raw_data")
    table.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        table.external_data.add(key=key, value=str(value))
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def test_every_truncation_is_refused(tmp_path):
    whole = look_up().SerializeToString()
    for length in range(len(whole)):
        (tmp_path / "cut.onnx").write_bytes(whole[:length])
        with pytest.raises(SyntaxError, match=r"cut\.onnx: .*(damaged|cut short)"):
            lazix.load(tmp_path / "cut.onnx")


def test_a_changed_byte_gives_a_result_or_an_error_that_names_the_file(tmp_path):
    whole, refused = look_up().SerializeToString(), 0
    for at in range(len(whole)):
        (tmp_path / "bent.onnx").write_bytes(whole[:at] + bytes([whole[at] ^ 0x45]) + whole[at + 1 :])
        try:
            lazix.load(tmp_path / "bent.onnx").dump()
        except (*REFUSALS, ValueError, IndexError, TypeError) as error:
            assert "bent.onnx" in str(error)
            refused += 1
    assert refused > len(whole) / 4


def test_the_command_refuses_other_files(lazix_cli, tmp_path):
    (tmp_path / "pointer.onnx").write_text("version 1\noid sha256:0123\nsize 4096\n")
    assert "pointer.onnx: not an ONNX model" in lazix_cli("dump", "pointer.onnx", status=1).stderr


@pytest.mark.parametrize("dims", [(4, 4), (-4, -3), (2**40, 2**40), (1,) * 33])
def test_a_tensor_must_fit_its_shape(dims, saved):
    model = look_up()
    model.graph.initializer[0].dims[:] = dims
    with pytest.raises(SyntaxError, match="tensor 'table' has"):
        lazix.load(saved(model))


def test_deep_nesting_is_refused(tmp_path):
    def field(number, body):
        length, size = b"", len(body)
        while size > 127:
            length, size = length + bytes([size & 127 | 128]), size >> 7
        return bytes([number << 3 | 2]) + length + bytes([size]) + body

    graph = b""
    for _ in range(5000):
        graph = field(1, field(5, field(6, graph)))  # a node, its attribute, and that one's graph
    (tmp_path / "deep.onnx").write_bytes(field(7, graph))
    with pytest.raises(lazix.UnsupportedError, match="nested too deeply"):
        lazix.load(tmp_path / "deep.onnx")


def test_external_data_as_onnx_saves_it(saved, tmp_path):
    path = saved(look_up(), save_as_external_data=True, location="weights.bin", size_threshold=0)
    assert (tmp_path / "weights.bin").exists()
    np.testing.assert_array_equal(lazix.load(path)(ROWS), TABLE[ROWS])


def test_external_data_at_an_offset_in_a_subfolder(tmp_path, monkeypatch):
    with_external_table(tmp_path, location="parts/all.bin", offset=5, length=TABLE.nbytes)
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/all.bin").write_bytes(b"start" + TABLE.tobytes() + b"end")
    monkeypatch.chdir(tmp_path)
    np.testing.assert_array_equal(lazix.load("model.onnx")(ROWS), TABLE[ROWS])


@pytest.mark.parametrize("location", ["../model-2/other.bin", "{other}", "link.bin", "linked/other.bin"])
def test_external_data_stays_in_the_models_folder(location, tmp_path):
    other = tmp_path / "model-2/other.bin"
    other.parent.mkdir()
    other.write_bytes(TABLE.tobytes())
    path = with_external_table(tmp_path / "model", location=location.format(other=other))
    (path.parent / "link.bin").symlink_to(other)
    (path.parent / "linked").symlink_to(other.parent)
    with pytest.raises(SyntaxError, match="outside the model's folder"):
        lazix.load(path)


@pytest.mark.parametrize(
    "entries, message",
    [
        (dict(location="absent.bin"), "cannot read external data 'absent.bin'"),
        (dict(location="pipe"), "not in a plain file"),
        (dict(location="data.bin", offset=1), "cut short"),
        (dict(location="data.bin", length=4), "does not fit its shape"),
        (dict(location="data.bin", offset=-1), "bad offset"),
        (dict(location="data.bin", offset=10**30), "cut short"),
    ],
)
def test_bad_external_data_is_named(entries, message, tmp_path):
    (tmp_path / "data.bin").write_bytes(TABLE.tobytes())
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(REFUSALS, match=message):
        lazix.load(with_external_table(tmp_path, **entries))
