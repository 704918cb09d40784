"""Reading and writing .npy files."""

import io
import pickle
import resource

import numpy as np
import pytest

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
MATRIX = np.arange(12).reshape(3, 4)


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


BAD_FILES = {
    "empty": (b"", "empty"),
    "cut in the header": (saved(MATRIX)[:40], "truncated"),
    "cut in the data": (saved(MATRIX)[:-1], "truncated"),
    "text": (b"1, 2, 3\n4, 5, 6\n", "not a .npy file"),
    "pickle": (pickle.dumps(MATRIX), "pickle"),
    "objects": (saved(np.array([{}, 1], object)), "pickled"),
    "archive": (saved(MATRIX, np.savez), ".npz"),
    "records": (saved(np.zeros(2, "i4,f4")), "records"),
    "strings": (saved(np.array(["a"])), "not bools"),
    "version": (saved(MATRIX).replace(b"NUMPY\x01", b"NUMPY\x09"), "version"),
    "negative size": (saved(MATRIX).replace(b"(3, 4)", b"(3,-4)"), "damaged"),
    "huge shape": (saved(MATRIX).replace(b"(3, 4), }" + b" " * 30, b"(%d, %d), } " % (10**15, 10**14)), "too large"),
    "rank 33": (saved(np.zeros((1,) * 33)), "32 axes"),
}


@pytest.fixture
def run(lazix_cli, tmp_path):
    def run(body, contents, **options):
        (tmp_path / "f.lx").write_text(f"def f(x):\n    {body}\n")
        (tmp_path / "x.npy").write_bytes(contents)
        done = lazix_cli("run", "f.lx", "x=x.npy", "-o", "out", **options)
        assert (tmp_path / "x.npy").read_bytes() == contents
        return done.stderr if done.returncode else {path.name: np.load(path) for path in (tmp_path / "out").iterdir()}

    return run


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", TYPES)
def test_every_type_in_either_byte_order(code, order, run):
    x = (MATRIX * (1 + 2j if "c" in code else 1)).astype(code)
    np.testing.assert_array_equal(run("return x", saved(x.astype(order + code)))["out0.npy"], x, strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version(version, run):
    contents = saved(MATRIX, lambda file, array: np.lib.format.write_array(file, array, version))
    np.testing.assert_array_equal(run("return x", contents)["out0.npy"], MATRIX)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,) * 32])
def test_odd_shapes(shape, run):
    x = np.full(shape, 7.0)
    np.testing.assert_array_equal(run("return x", saved(x))["out0.npy"], x, strict=True)


def test_fortran_order_keeps_its_strides(run):
    x = np.asfortranarray(MATRIX)
    files = run("x.T.reshape(-1, copy=False)[1] = -1", saved(x))
    x[1, 0] = -1
    np.testing.assert_array_equal(files["x.npy"], x)
    assert files["x.npy"].flags.f_contiguous


def test_views_with_any_strides_are_saved(run):
    files = run("return x[::-1, ::2], np.broadcast_to(x[0], (2, 4))", saved(MATRIX))
    np.testing.assert_array_equal(files["out0.npy"], MATRIX[::-1, ::2])
    np.testing.assert_array_equal(files["out1.npy"], [MATRIX[0]] * 2)


@pytest.mark.parametrize("what", BAD_FILES)
def test_bad_file_is_named_with_the_cause(what, run):
    contents, cause = BAD_FILES[what]
    message = run("return x", contents, status=1)
    assert "x.npy" in message
    assert cause in message


def test_no_output_appears_unless_all_can_be_written(run, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2)

    (tmp_path / "out").mkdir()
    (tmp_path / "out/out0.npy").write_text("earlier")
    assert "out1.npy" in run("return x, np.zeros(10**6)", saved(MATRIX), status=1, preexec_fn=small_disk)
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {"out0.npy": "earlier"}


def test_large_file_is_mapped_and_not_read(lazix_cli, tmp_path):
    (tmp_path / "f.lx").write_text("def f(x):\n    return x[[-1, 0]]\n")
    sparse = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.uint8, (1 << 35,))
    sparse[-1] = 9
    sparse.flush()
    lazix_cli("run", "f.lx", "x=x.npy", "-o", "out")
    assert np.load(tmp_path / "out/out0.npy").tolist() == [9, 0]
