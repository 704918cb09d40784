"""Runs conformance cases through compiled libraries: `conformance.py LAZIX FILE... [-- OPTION...]`.

Each case is annotated with the types and ranks of its inputs and with symbolic sizes, and given to `lazix compile` with
the options. A case that branches on a size or a number cannot be annotated so, and is compiled for its inputs instead.
"""

import inspect
import re
import runpy
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import lazix
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "cases"))
import harness
import run

NAMES = {"bfloat16": "bf16", "float8_e4m3fn": "f8e4m3fn", "float8_e5m2": "f8e5m2", "bool": "bool"}


def annotation(name, value):
    if not isinstance(value, np.ndarray | np.generic):
        return "u64" if type(value) is int and value >= 2**63 else type(value).__name__
    element = NAMES.get(value.dtype.name, f"{value.dtype.kind}{8 * value.itemsize}")
    return f"{element}[{', '.join(f'{name.upper()}_{axis}' for axis in range(value.ndim)) or '()'}]"


def annotated(function, inputs):
    body = re.split(r"^def .*?\):\n", inspect.getsource(function), maxsplit=1, flags=re.MULTILINE | re.DOTALL)[1]
    parameters = [
        f"{name}: {annotation(name, inputs[name])}" if name in inputs else str(parameter)
        for name, parameter in inspect.signature(function).parameters.items()
    ]
    return f"import numpy as np\n\ndef {function.__name__}({', '.join(parameters)}):\n{body}"


class Door:
    def __init__(self, command, folder):
        self.command, self.folder = command, folder
        self.libraries = {}
        self.refusals = []

    def compile(self, source):
        path = self.folder / f"case{len(self.libraries)}.lx"
        path.write_text(source)
        done = subprocess.run([*self.command, path, "-o", self.folder], capture_output=True, text=True, check=False)
        assert done.returncode in (0, 1), f"exit status {done.returncode}: {done.stderr}"
        return done.stderr.strip() if done.returncode else lazix.load(self.folder / f"lib{path.stem}.so")

    def call(self, function, /, **inputs):
        source = annotated(function, inputs)
        if source not in self.libraries:
            self.libraries[source] = self.compile(source)
        library = self.libraries[source]
        if isinstance(library, str):
            self.refusals.append(library)
            library = lazix.load(lazix.jit(function).compile(**inputs, to=self.folder, cpu="native"))
        return library(**inputs)


def check_case(case, door):
    door.refusals.clear()
    for number, maker in enumerate(case.makers):

        def make(maker=maker, number=number):
            return maker(np.random.default_rng([0, number]))

        try:
            problem = run.check(case, partial(door.call, case.function), make, shares=True)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        if problem:
            print(f"FAIL {case.function.__name__}, inputs {number}: {problem}", flush=True)
            return "failed"
    if door.refusals:
        print(f"from examples: {case.function.__name__}: {door.refusals[0]}", flush=True)
    return "passed from examples" if door.refusals else "passed"


def main(command, files, options):
    warnings.simplefilter("ignore")
    for file in files:
        runpy.run_path(file)
    with tempfile.TemporaryDirectory() as folder:
        door = Door([command, "compile", *options], Path(folder))
        outcomes = Counter(check_case(case, door) for case in harness.CASES)
    print(dict(outcomes))
    return bool(outcomes["failed"])


if __name__ == "__main__":
    words = sys.argv[2:]
    split = words.index("--") if "--" in words else len(words)
    sys.exit(main(sys.argv[1], words[:split], words[split + 1 :]))
