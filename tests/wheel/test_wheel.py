"""The package as users get it: built by pip, and used outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
USE = "import lazix, numpy as np; print(lazix.jit(lambda x, i: x[i])(np.arange(5) * 2, np.array([4, 1])))"


def run(folder, *command, status=0):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_a_wheel_stands_alone(tmp_path):
    run(tmp_path, sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
    run(tmp_path, sys.executable, "-m", "venv", "env")
    run(tmp_path, "env/bin/pip", "install", *tmp_path.glob("lazix-*.whl"))
    assert run(tmp_path, "env/bin/python", "-c", USE) == "[8 2]\n"
    (tmp_path / "flip.lx").write_text("def flip(x: f32[N]):\n    return x[::-1].copy()\n")
    run(tmp_path, "env/bin/lazix", "compile", "flip.lx", "-o", "out")
    assert (tmp_path / "out/libflip.so").exists()
    extension = next(tmp_path.rglob("_core.abi3.so"))
    assert "LLVM" not in run(tmp_path, "ldd", extension)
    assert run(tmp_path, "nm", "-Dj", "--defined-only", extension) == "PyInit__core\n"


def test_a_build_without_llvm_names_the_package(tmp_path):
    option = "--config-settings=cmake.define.LAZIX_LLVM_CONFIG=/bin/false"
    assert "llvm-19-dev" in run(tmp_path, sys.executable, "-m", "pip", "wheel", "--no-deps", option, ROOT, status=1)
