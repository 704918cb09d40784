"""Random programs give the same results when exported, in ONNX Runtime and imported again.

LAZIX_ONNX_PROGRAMS sets how many are tried.
"""

import importlib
import os
import sys
from pathlib import Path
from random import Random

import lazix
import numpy as np
import onnx
import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "differential"))
arguments, oracle, programs = map(importlib.import_module, ("arguments", "oracle", "programs"))
PROGRAMS = int(os.environ.get("LAZIX_ONNX_PROGRAMS", 100))


def inputs_of(program):
    values = arguments.place(program.layouts[0], at_end=False)[0]
    return {name: value.copy() if isinstance(value, np.ndarray) else value for name, value in values.items()}


def export(program):
    """The model and NumPy's variables after the program, or None if it fails or ONNX has no one answer for it."""
    variables, scope = inputs_of(program), dict(oracle.NAMES)
    exec(oracle.source_of(program), scope)
    try:
        for statement in program.statements:
            oracle.execute(statement, variables)
    except (*oracle.ERRORS, oracle.UnspecifiedError):
        return None
    try:
        return onnx.load_from_string(lazix.jit(scope["program"]).export(**inputs_of(program))), variables
    except lazix.UnsupportedError as error:
        assert any(refusal in str(error) for refusal in ("ONNX cannot express", *oracle.ALLOWED_REFUSALS))
        return None


def compare(program, saved, runtime):
    """Returns how many runtimes were compared."""
    if not (exported := export(program)):
        return 0
    model, variables = exported
    onnx.checker.check_model(model, full_check=True)
    inputs = inputs_of(program)
    feed = {value.name: np.asarray(inputs[value.name]) for value in model.graph.input}
    names = [value.name.removesuffix("_out") for value in model.graph.output if value.name.endswith("_out")]
    expected = {name: np.asarray(variables[name]) for name in (*names, *program.results)}
    outcomes = {}
    if all(np.asarray(value).dtype.kind in "biuf" for value in variables.values()):
        outcomes["ONNX Runtime"] = runtime(saved(model))(**feed)
    if all(node.op_type != "Scan" for node in model.graph.node):
        results = lazix.load(saved(model))(**feed)
        outcomes["lazix"] = results if isinstance(results, tuple) else [results]
    for who, results in outcomes.items():
        for (name, want), got in zip(expected.items(), results, strict=True):
            assert not (problem := oracle.difference(got, want)), f"in {who}, {name} {problem}"
    return len(outcomes)


@pytest.mark.parametrize("part", range(2))
def test_random_programs_round_trip(part, saved, runtime):
    compared, failures = 0, []
    for seed in range(part, PROGRAMS, 2):
        random = Random(seed)
        program = programs.make_program(seed, [random.getrandbits(32) for _ in range(random.randint(1, 5))])
        try:
            compared += compare(program, saved, runtime)
        except Exception as error:
            failures.append(f"seed {seed}: {error!r:.300}\n{oracle.source_of(program)}")
    assert not failures, "\n".join(failures)
    assert compared > PROGRAMS / 4
