"""Runs files of conformance cases with each argument against a page that faults, at one end and then at the other."""

import ctypes
import faulthandler
import runpy
import sys
import warnings
from functools import partial
from pathlib import Path

import lazix
import numpy as np
from arguments import fenced

sys.path.insert(0, str(Path(__file__).parents[1] / "cases"))
harness, conformance = __import__("harness"), runpy.run_path(str(Path(sys.path[0], "run.py")))


def fenced_copy(array, at_end):
    """Of an array that owns its memory. The copy is the base of its views."""
    memory = fenced(array.nbytes, at_end)
    buffer = (ctypes.c_char * array.nbytes).from_address(memory.ctypes.data)
    buffer.memory = memory
    copy = np.ndarray(array.shape, array.dtype, buffer, 0, array.strides)
    copy[...] = array
    return copy


def fenced_inputs(maker, number, at_end):
    inputs, copies, moved = maker(np.random.default_rng([0, number])), {}, {}
    for value in inputs.values():
        if not isinstance(value, np.ndarray) or not value.size:
            continue
        base = value if value.base is None else value.base
        if not isinstance(base, np.ndarray) or not base.flags.owndata:
            continue
        copy = copies.setdefault(id(base), fenced_copy(base, at_end))
        offset = value.ctypes.data - base.ctypes.data
        view = np.ndarray(value.shape, value.dtype, copy.ravel("K"), offset, value.strides)
        view.flags.writeable = value.flags.writeable
        moved[id(value)] = view
    return {name: moved.get(id(value), value) for name, value in inputs.items()}


def main(files):
    faulthandler.enable()
    warnings.simplefilter("ignore")
    for file in files:
        runpy.run_path(file)
    for case in harness.CASES:
        compiled = lazix.jit(case.function)
        for number, maker in enumerate(case.makers):
            for at_end in (False, True):
                problem = conformance["check"](case, compiled, partial(fenced_inputs, maker, number, at_end), True)
                assert not problem, f"{case.function.__name__}, inputs {number}: {problem}"
    print(f"{len(harness.CASES)} cases gave no difference")


if __name__ == "__main__":
    main(sys.argv[1:])
