"""What NumPy makes of a program, allowing for the departures in docs/semantics.md, and whether lazix agrees.

Programs call the functions in MARKS where NumPy needs help. lazix is given them with those calls taken out."""

import ast
import warnings

import lazix
import ml_dtypes
import numpy as np
from arguments import place

ERRORS = (IndexError, ValueError, TypeError, OverflowError, ZeroDivisionError)
# A reshape that is a view only in NumPy's choice of layout, and a rank that depends on data, as after squeeze.
ALLOWED_REFUSALS = ("whether this reshape is a view", "decides what is compiled")


class UnspecifiedError(Exception):
    """More than one outcome would be right."""


def require(condition):
    if not condition:
        raise UnspecifiedError


def is_inexact(value):
    return np.asarray(value).dtype.kind in "fcV"


def copied(value):
    """An operand of a write: read before anything is written, and in C order."""
    return value.copy() if isinstance(value, np.ndarray) else value


def ordered(value):
    """An operand of a comparison that picks: 0.0 and -0.0 are equal, so either may be picked."""
    if is_inexact(value):
        wide = np.asarray(value).astype(complex)
        require(not any((np.signbit(part) & (part == 0)).any() for part in (wide.real, wide.imag)))
    return value


def summable(value):
    """An operand of a sum that is exact in any order."""
    if is_inexact(value):
        wide = np.asarray(ordered(value)).astype(complex)
        limit = 2 ** ml_dtypes.finfo(np.asarray(value).dtype).nmant / 2
        require((wide == np.rint(wide)).all() and np.abs(wide).sum() < limit)
    return value


def real(value):
    """An operand of a product or quotient, which for complex numbers is not exact."""
    require(np.asarray(value).dtype.kind != "c")
    return value


def filled(array):
    """The source of a take. If it is empty, NumPy may not look at the indices."""
    require(array.size)
    return array


def writeable(array):
    """The target of ufunc.at, which NumPy writes to even if it is read-only."""
    require(array.flags.writeable)
    return array


def castable(value, dtype):
    """A float that is out of an integer type's range may become any value."""
    if is_inexact(value) and np.dtype(dtype).kind in "iu":
        wide = np.asarray(value).astype(complex).real
        require(((wide >= max(np.iinfo(dtype).min, -(2**30))) & (wide <= min(np.iinfo(dtype).max, 2**30))).all())
    return value


MARKS = {mark.__name__: mark for mark in (copied, ordered, summable, real, filled, writeable, castable)}
NAMES = {"np": np, "bfloat16": ml_dtypes.bfloat16}


class Unmark(ast.NodeTransformer):
    def visit_Call(self, node):
        self.generic_visit(node)
        return node.args[0] if getattr(node.func, "id", None) in MARKS else node


def execute(statement, variables):
    with warnings.catch_warnings(action="ignore"):
        exec(statement, NAMES | MARKS, variables)


def source_of(program):
    body = "".join(f"    {line}\n" for line in (*program.statements, f"return [{', '.join(program.results)}]"))
    return ast.unparse(Unmark().visit(ast.parse(f"def program({', '.join(program.arguments)}):\n{body}")))


def difference(got, want):
    if type(got) is not type(want):
        return f"is a {type(got).__name__}, NumPy gives a {type(want).__name__}"
    got, want = np.asarray(got), np.asarray(want)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"is {got.dtype}{list(got.shape)}, NumPy gives {want.dtype}{list(want.shape)}"
    with warnings.catch_warnings(action="ignore"):
        same = got == want
        if is_inexact(want):
            a, b = (np.stack([wide.real, wide.imag]) for wide in (got.astype(complex), want.astype(complex)))
            same = (((a == b) & (np.signbit(a) == np.signbit(b))) | (np.isnan(a) & np.isnan(b))).all(axis=0)
    if np.all(same):
        return None
    at = tuple(map(int, np.argwhere(~same)[0]))
    return f"differs at {list(at)}: {got[at]}, NumPy gives {want[at]}"


def state_of(values, memory):
    """Each array, and the bytes between its elements."""
    state = {}
    for name, block in memory.items():
        array, gaps = values[name], block.copy()
        if array.size:
            offset = array.ctypes.data - block.ctypes.data
            np.ndarray(array.shape, array.dtype, gaps, offset, array.strides)[...] = 0
        state[name], state[f"the gaps in {name}"] = array.copy(), gaps
    return state


def state_difference(got, want):
    return next((f"{name} {problem}" for name in want if (problem := difference(got[name], want[name]))), None)


def viewed(result, memory):
    return [name for name, block in memory.items() if np.may_share_memory(result, block)]


def disagreement(compiled, program, arguments, at_end):
    """How the compiled function departs from NumPy on these arguments, or None."""
    variables, wanted_memory = place(arguments, at_end)
    originals, error = dict(variables), None
    states = [state_of(originals, wanted_memory)]
    try:
        for statement in program.statements:
            execute(statement, variables)
            states.append(state_of(originals, wanted_memory))
    except ERRORS as raised:
        error = raised
    values, memory = place(arguments, at_end)
    try:
        results = compiled(*values.values())
    except ERRORS as raised:
        if isinstance(raised, lazix.UnsupportedError):
            require(not any(refusal in str(raised) for refusal in ALLOWED_REFUSALS))
        if not any(isinstance(error, kind) and isinstance(raised, kind) for kind in ERRORS):
            return f"raises {raised!r}, NumPy {'raises ' + repr(error) if error else 'does not'}"
        left = state_of(values, memory)
        return "an error left a statement half written" if all(state_difference(left, s) for s in states) else None
    if error:
        return f"no error, NumPy raises {error!r}"
    for name, got in zip(program.results, results, strict=True):
        if problem := difference(got, variables[name]):
            return f"{name} {problem}"
        if viewed(got, memory) != viewed(variables[name], wanted_memory):
            return f"{name} is a view of {viewed(got, memory)}, in NumPy of {viewed(variables[name], wanted_memory)}"
    return state_difference(state_of(values, memory), states[-1])


def check(program, jit=lazix.jit):
    """Raises AssertionError if lazix and NumPy differ. Says whether the outcome was specified, and so compared."""
    source, scope = source_of(program), dict(NAMES)
    exec(source, scope)
    try:
        for passes, layouts in (("on", program.layouts), ("off", program.layouts[:1])):
            lazix.set_option("passes", passes)
            compiled = jit(scope["program"])
            for arguments in layouts:
                if problem := disagreement(compiled, program, arguments, at_end=(passes == "on") == program.at_end):
                    listing = "".join(f"\n# {name}: {value!r}" for name, value in arguments.items())
                    raise AssertionError(f"with the passes {passes}: {problem}\n{source}{listing}")
    except UnspecifiedError:
        return False
    return True
