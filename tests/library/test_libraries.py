"""What `lazix compile` writes, used from C and C++."""

import itertools
import platform
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import lazix
import numpy as np
import pytest

HERE = Path(__file__).parent
FILES = ["libpipeline.a", "libpipeline.so", "pipeline.h"]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wno-unused-value", "-I."]
OTHER = "def put(x: i32[N]):\n    return -x\n"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def output(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compile_both(lazix_command, folder, *options):
    shutil.copy(HERE / "pipeline.lx", folder)
    (folder / "other.lx").write_text(OTHER)
    for source in ("pipeline.lx", "other.lx"):
        output(folder, lazix_command, "compile", source, "-o", ".", *options)
    return folder


def link_host(folder, *compiler):
    output(folder, *compiler, *STRICT, HERE / "host.c", "-xnone", "libpipeline.a", "libother.a", "-lm", "-o", "host")
    return folder / "host"


@pytest.fixture(scope="module")
def built(lazix_command, tmp_path_factory):
    return compile_both(lazix_command, tmp_path_factory.mktemp("my libraries"))


@pytest.mark.parametrize("compiler", [("cc", "-std=c99"), ("c++", "-std=c++11", "-xc++"), ("cc", "-static")])
def test_two_archives_link_into_one_program(built, compiler):
    assert output(built, link_host(built, *compiler)) == ""


def test_two_shared_libraries_link_into_one_program(built):
    output(built, "cc", *STRICT, HERE / "host.c", "-L.", "-lpipeline", "-lother", "-Wl,-rpath,$ORIGIN", "-o", "shared")
    assert output(built, "./shared") == ""


def test_a_library_is_small_and_needs_only_libc(built):
    assert all((built / name).stat().st_size < 500_000 for name in FILES)
    needed = re.findall(r"NEEDED +(\S+)", output(built, "objdump", "-p", "libpipeline.so"))
    assert all(name.startswith(("libc.so", "libm.so", "ld-linux")) for name in needed)
    exported = output(built, "nm", "--dynamic", "--defined-only", "--just-symbols", "libpipeline.so").split()
    assert [name for name in exported if not name.startswith("pipeline_")] == ["lazix_library"]


def test_the_header_documents_each_function(built):
    header = (built / "pipeline.h").read_text()
    assert " * The values above a threshold, in order, and how many there are.\n" in header
    assert " *   x: f64[N], written to\n" in header
    assert "lx_status pipeline_above(const lx_array *x, double least, lx_array *result0, lx_array *result1," in header


def test_the_same_input_gives_the_same_bytes(built, lazix_cli, tmp_path):
    lazix_cli("compile", built / "pipeline.lx", "-o", "else/where")
    assert [
        name for name in FILES if (built / name).read_bytes() != (tmp_path / "else/where" / name).read_bytes()
    ] == []


@on_x86
@pytest.mark.parametrize("cpu", ["qemu64", "Haswell"])
def test_code_is_chosen_for_the_processor(built, cpu):
    assert output(built, "qemu-x86_64", "-cpu", cpu, link_host(built, "cc")) == ""


@on_x86
def test_cpu_narrows_the_choice(lazix_cli, tmp_path):
    def widest(*options):
        (tmp_path / "other.lx").write_text(OTHER)
        lazix_cli("compile", "other.lx", "-o", ".", *options)
        kernels = output(tmp_path, "objdump", "-d", "libother.a").rpartition("file format")[0]  # less the runtime
        return max(re.findall("%([xyz])mm", kernels))

    assert [widest(), widest("--cpu", "x86-64-v3"), widest("--cpu", "x86-64")] == ["z", "y", "x"]


@on_x86
def test_a_processor_that_is_too_old_gets_a_message(lazix_cli, tmp_path):
    (tmp_path / "other.lx").write_text(OTHER)
    lazix_cli("compile", "other.lx", "-o", ".", "--cpu", "x86-64-v3")
    (tmp_path / "old.c").write_text(
        '#include "other.h"\n#include <stdio.h>\n'
        "int main(void) { lx_array x = {0}, y = {0}; return !other_put(&x, &y, 0) || puts(other_message()) < 0; }"
    )
    output(tmp_path, "cc", "old.c", "libother.a", "-lm", "-o", "old")
    assert "wider vectors" in output(tmp_path, "qemu-x86_64", "-cpu", "qemu64", "old")


def test_aarch64_runs_under_qemu(lazix_command, tmp_path):
    compile_both(lazix_command, tmp_path, "--arch", "aarch64")
    assert output(tmp_path, "qemu-aarch64", link_host(tmp_path, "aarch64-linux-gnu-gcc", "-static")) == ""
    assert "AArch64" in output(tmp_path, "readelf", "-h", "libpipeline.so")


def test_the_archive_needs_no_tools(built, lazix_cli, tmp_path):
    warning = lazix_cli("compile", built / "other.lx", "-o", ".", env={"PATH": str(tmp_path)}).stderr
    assert "libother.so was not written" in warning
    assert sorted(path.name for path in tmp_path.iterdir()) == ["libother.a", "other.h"]
    assert (tmp_path / "libother.a").read_bytes() == (built / "libother.a").read_bytes()


@pytest.mark.parametrize(("ending", "status"), [("exit 1", 1), ("kill -INT $PPID $$", -signal.SIGINT)])
def test_a_link_that_fails_or_is_interrupted_leaves_the_old_files(lazix_cli, tmp_path, ending, status):
    (tmp_path / "other.lx").write_text(OTHER)
    lazix_cli("compile", "other.lx", "-o", "out", "--cpu", "native")
    before = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    (tmp_path / "other.lx").write_text(OTHER.replace("put", "negate"))
    (tmp_path / "linker").write_text(f'#!/bin/sh\necho half > "$3"\n{ending}\n')
    (tmp_path / "linker").chmod(0o755)
    options = {"env": {"LAZIX_LINKER": "./linker"}, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    lazix_cli("compile", "other.lx", "-o", "out", "--cpu", "native", status=status, **options)
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


@pytest.mark.parametrize(("option", "value"), [("--cpu", "abacus"), ("--arch", "vax")])
def test_an_unknown_target_writes_nothing(built, lazix_cli, tmp_path, option, value):
    done = lazix_cli("compile", built / "other.lx", "-o", "out", option, value, status=None)
    assert done.returncode in (1, 2)
    assert value in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "body", ["x[:, ::2] * y", "x + y[: len(x)]", "x.reshape(len(x) // 7, 7, -1).sum(1)", "x * y.reshape(len(x), -1)"]
)
def test_sizes_that_must_fit_together_still_get_contiguous_code(lazix_cli, tmp_path, body):
    (tmp_path / "f.lx").write_text(f"def f(x: f32[N, M], y: f32[K, L]):\n    return {body}\n")
    assert re.search(r"buffer\[0\].*, 4\]$", lazix_cli("dump", "f.lx", "--stage", "loops").stdout, re.MULTILINE)


def test_rows_of_every_length_give_what_the_jit_gives(lazix_cli, tmp_path):
    source = "def bags(table: f32[V, D], ids: i64[B, K]):\n    return table[ids].sum(1), table.T.copy()\n"
    (tmp_path / "bags.lx").write_text(source)
    lazix_cli("compile", "bags.lx", "-o", ".", "--cpu", "native")
    library, jitted = lazix.load(tmp_path / "libbags.so"), lazix.load(tmp_path / "bags.lx")
    rng = np.random.default_rng(0)
    lengths = [0, 1, 2, 3, 4, 5, 8, 15, 16, 31, 32, 63, 64, 65, 256, 2049]
    for width, count in itertools.product(lengths, repeat=2):
        table, ids = rng.random((300, width), np.float32), rng.integers(-300, 300, (3, count))
        for _ in range(2):  # a second call starts at the version that took the first
            sums, turned = library(table, ids)
            assert np.array_equal(sums, jitted(table, ids)[0])
            assert np.array_equal(turned, table.T)
        assert np.array_equal(library(table[:, 1:], ids[:, ::-1])[1], table[:, 1:].T)
        assert np.array_equal(library(table[:, 1:], ids)[0], jitted(table[:, 1:], ids)[0])
        np.testing.assert_allclose(sums, table[ids].sum(1), rtol=1e-4)


def test_conformance_cases(lazix_command):
    """`make test-libraries` runs them all."""
    output(HERE, sys.executable, "conformance.py", lazix_command, "../cases/basics.py", "--", "--cpu", "native")


def test_an_int_serves_as_a_float(lazix_cli, tmp_path):
    (tmp_path / "scale.lx").write_text("def scale(x: f32[N], by: float, n: int):\n    return x[:n] * by\n")
    lazix_cli("compile", "scale.lx", "-o", ".", "--cpu", "native")
    scale, x = lazix.load(tmp_path / "libscale.so"), np.ones(2, np.float32)
    assert [scale(x, by, 1).tolist() for by in (2, 0.5, 3)] == [[2], [0.5], [3]]
    with pytest.raises(TypeError, match="'n' has type float64"):
        scale(x, 2, 1.0)


def test_a_rewritten_library_is_loaded_anew(lazix_cli, tmp_path):
    loaded = []
    for amount in (1, 2):
        (tmp_path / "3 add-on.lx").write_text(f"def add(x: i64[N]):\n    return x + {amount}\n")
        lazix_cli("compile", "3 add-on.lx", "-o", ".", "--cpu", "native")
        loaded.append(lazix.load(tmp_path / "lib3 add-on.so"))
    assert [add(np.arange(2)).tolist() for add in loaded] == [[1, 2], [2, 3]]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("long lazix_library[8] = {999};", "has ABI version 999"),
        ("int unrelated;", "not a library that lazix compiled"),
    ],
)
def test_another_library_is_refused(tmp_path, source, words):
    (tmp_path / "other.c").write_text(source)
    output(tmp_path, "cc", "-shared", "-fPIC", "other.c", "-o", "libother.so")
    with pytest.raises(ValueError, match=words):
        lazix.load(tmp_path / "libother.so")


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_truncated_library_is_refused(built, tmp_path, kept):
    (tmp_path / "libcut.so").write_bytes((built / "libother.so").read_bytes()[:kept])
    with pytest.raises(OSError, match=r"libcut\.so"):
        lazix.load(tmp_path / "libcut.so")
