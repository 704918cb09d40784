"""Builds programs outside the checkout, against an install."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_example(name, prefix, folder, library="lazix::lazix"):
    project = shutil.copytree(EXAMPLES / name, folder / "my project")
    lists = project / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("lazix::lazix", library))
    output("cmake", "-S", project, "-B", project / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", project / "build")
    return project / "build" / name


@pytest.mark.parametrize("library", ["lazix::lazix", "lazix::static"])
def test_jit_host(library, prefix, tmp_path):
    assert output(build_example("jit_host", prefix, tmp_path, library)).endswith("ok\n")


def test_aot_host_needs_only_the_c_library(prefix, tmp_path):
    program = build_example("aot_host", prefix, tmp_path)
    assert output(program).endswith("ok\n")
    needed = [line.split()[-1] for line in output("objdump", "-p", program).splitlines() if "NEEDED" in line]
    assert all(name.startswith(("libc.so", "libm.so", "ld-linux")) for name in needed)


def test_demo_builds_with_pkg_config(prefix, tmp_path):
    folder = next(prefix.rglob("lazix.pc")).parent
    flags = output("pkg-config", "--cflags", "--libs", "lazix", env=os.environ | {"PKG_CONFIG_PATH": str(folder)})
    output("cc", EXAMPLES / "demo/demo.c", *flags.split(), f"-Wl,-rpath,{folder.parent}", "-o", tmp_path / "demo")
    assert "the result is right" in output(tmp_path / "demo")


@pytest.mark.parametrize(("file", "table"), [("liblazix.so", "--dynamic"), ("liblazix.a", "--extern-only")])
def test_only_lx_symbols_are_exported(file, table, prefix):
    names = output("nm", table, "--defined-only", "--just-symbols", next(prefix.rglob(file))).split()
    assert "lx_run" in names
    assert [name for name in names if not name.startswith("lx_") and not name.endswith(":")] == []
