"""Random programs. Each statement is run by NumPy as it is written, so that the next can fit the shapes."""

import contextlib
from dataclasses import dataclass
from random import Random

import numpy as np
from arguments import (
    COMMON_DTYPES,
    INTEGERS,
    MOST_ELEMENTS,
    MOST_LARGE_ELEMENTS,
    Alias,
    laid_out,
    laid_out_again,
    place,
    random_shape,
    random_values,
)
from oracle import ERRORS, UnspecifiedError, execute, require

MOST_ARGUMENTS = 14


@dataclass
class Program:
    layouts: list  # the same arguments, laid out in different ways
    statements: list
    results: list
    at_end: bool

    @property
    def arguments(self):
        return self.layouts[0]


def spelled(dtype):
    return dtype if dtype == "bfloat16" else f"np.{dtype}"


class Writer:
    """Methods give the source of an expression or a statement, and add the arguments that it needs."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.arguments, self.variables, self.statements, self.pool = {}, {}, [], []
        self.large = self.chance(0.03)
        self.most_elements = MOST_LARGE_ELEMENTS if self.large else MOST_ELEMENTS
        first = self.array(random_shape(self.random, self.large))
        self.pool.append(first)
        if self.chance(0.3):
            views = ["[...]", ".T"] + ["[::-1]", "[1:]", "[::2]", "[..., ::-1]"] * bool(self.variables[first].ndim)
            self.pool.append(self.argument(Alias(first + self.pick(*views))))
        if self.chance(0.5):
            self.pool.append(self.array(self.variables[first].shape))

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def argument(self, argument):
        name = f"a{len(self.arguments)}"
        self.arguments[name] = argument
        if isinstance(argument, Alias):
            self.variables[name] = eval(argument.source, {}, self.variables)
        else:
            self.variables[name] = place({name: argument}, True)[0][name]
        return name

    def array(self, shape, dtype=None):
        values = random_values(self.random, shape, dtype or self.pick(*COMMON_DTYPES))
        return self.argument(laid_out(self.random, values))

    def number(self, value):
        """A literal, or an argument."""
        return self.argument(value) if self.chance(0.3) else f"({value})"

    def position(self, size):
        return self.random.randrange(-size, size) if size and self.chance(0.98) else self.pick(size, -size - 1)

    def positions(self, size, shape):
        dtype = self.pick("int64", "int64", "int32", *INTEGERS)
        rng = np.random.default_rng(self.random.getrandbits(32))
        limit = min(max(size, 1), np.iinfo(dtype).max)
        values = np.asarray(rng.integers(-limit if dtype[0] == "i" and self.chance(0.4) else 0, limit, shape), dtype)
        if values.size and self.chance(0.04):
            values.flat[self.random.randrange(values.size)] = self.pick(limit, np.iinfo(dtype).max // 2)
        if values.size and self.chance(0.1):
            return str(values.tolist())
        name = self.argument(laid_out(self.random, values))
        return f"copied({name} % {size})" if 0 < size < 100 and self.chance(0.15) else f"copied({name})"

    def mask(self, x, start, count):
        shape = self.variables[x].shape[start : start + count]
        if count == self.variables[x].ndim and self.chance(0.5):
            return f"({x} {self.pick('>', '<=', '!=', '==')} {self.number(self.pick(0, 1, 3))})"
        return f"copied({self.array(shape if self.chance(0.97) else (*shape[:-1], shape[-1] + 1), 'bool')})"

    def slice(self, size):
        bounds = [self.number(self.random.randint(-size - 1, size + 1)) if self.chance(0.3) else "" for _ in range(2)]
        return ":".join([*bounds, self.number(self.pick(-1, -1, 2, -2, 3, 1)) if self.chance(0.35) else ""])

    def subscript(self, x, advanced):
        shape, items, axis = self.variables[x].shape, [], 0
        common = self.pick((0,), (1,), (2,), (3,), (5,), (19,), (40,), (2, 3), (3, 1), ())
        if self.large and shape and self.chance(0.7):
            common = (1 + self.most_elements // 4 * min(shape) // max(self.variables[x].size, 1),)
        while axis < len(shape) and (not items or self.chance(0.8)):
            kind = self.pick("slice", "slice", "slice", "slice", "int", "other", *["array"] * 5 * advanced)
            if kind == "other":
                items.append(self.pick("None", "None", "None", *["True", "False"] * advanced))
                if "..." not in items and self.chance(0.5):
                    items[-1], axis = "...", self.random.randint(axis, len(shape) - 1)
                continue
            count = 1
            if kind == "array" and self.chance(0.3):
                count = self.pick(1, len(shape) - axis, self.random.randint(1, len(shape) - axis))
                items.append(self.mask(x, axis, count))
            elif kind == "array":
                items.append(self.positions(shape[axis], self.broadcastable(common)))
            else:
                items.append(self.slice(shape[axis]) if kind == "slice" else self.number(self.position(shape[axis])))
            axis += count
        return ", ".join(items) or "..."

    def broadcastable(self, shape):
        if self.chance(0.6):
            return shape
        return tuple(self.pick(size, size, 1) for size in shape[self.random.randint(0, len(shape)) :])

    def operand(self, shape, dtype=None):
        """Something that broadcasts to a shape: by preference a part of what the program has already."""
        if self.chance(0.2):
            return self.number(self.pick(0, 1, 2, -3, 7, 2.0, 0.5, True, 300))
        for name in self.random.sample(self.pool, len(self.pool)) if self.chance(0.7) else ():
            have = self.variables[name].shape
            if shape and len(have) == len(shape) and all(map(int.__ge__, have, shape)):
                cuts = [self.pick(f":{n}", f"{m - n}:") if m > n else ":" for m, n in zip(have, shape, strict=True)]
                return f"{name}{self.pick('', '', '[::-1]', '[..., ::-1]')}[{', '.join(cuts)}]"
        return self.array(self.broadcastable(shape), dtype if self.chance(0.7) else None)

    def axis(self, x, or_none=False):
        rank = self.variables[x].ndim
        return None if or_none and self.chance(0.25) else self.position(rank)

    def value_of(self, expression):
        scope = dict(self.variables)
        execute(f"value = np.asarray({expression})", scope)
        return scope["value"]

    def view(self, x):
        shape = self.variables[x].shape
        order = self.random.sample(range(len(shape)), len(shape))
        return self.pick(
            *[lambda: f"{x}[{self.subscript(x, False)}]"] * 6,
            lambda: f"{x}.T",
            lambda: f"{x}.transpose({order})",
            lambda: f"np.{self.pick('swapaxes', 'moveaxis')}({x}, {self.axis(x)}, {self.axis(x)})",
            lambda: f"np.flip({x}, {self.axis(x, True)})",
            lambda: f"np.expand_dims({x}, {self.position(len(shape) + 1)})",
            lambda: f"np.broadcast_to({x}, (2, *{x}.shape))",
            lambda: f"{x}.{self.pick('ravel()', 'reshape(-1)', 'squeeze()', 'real', 'diagonal()')}",
            lambda: f"{x}.reshape({[shape[axis] for axis in order]})",
            lambda: f"{x}.reshape({self.pick('-1, 2', '2, -1', '-1, 3', '1, -1', f'len({x}), -1')})",
            lambda: f"{x}.reshape(*{x}.shape[:-1], -1, {self.number(self.pick(1, 2, 3))})",
            lambda: f"np.lib.stride_tricks.sliding_window_view({x}, {self.number(2)}, {self.axis(x)})",
        )()

    def gather(self, x):
        array, axis = self.variables[x], self.axis(x)
        size = array.shape[axis]
        along = tuple(self.pick(1, 3, 20) if n == axis % array.ndim else s for n, s in enumerate(array.shape))
        mode = self.pick("raise", "wrap", "clip")
        return self.pick(
            *[lambda: f"{x}[{self.subscript(x, True)}]"] * 10,
            lambda: (
                f"np.take(filled({x}), np.asarray({self.positions(size, (4,))}).astype(np.int8), {axis}, mode={mode!r})"
            ),
            lambda: f"np.take_along_axis({x}, np.asarray({self.positions(size, along)}), {axis})",
            lambda: f"np.repeat({x}, {self.number(self.pick(0, 1, 2, 3))}, {self.axis(x, True)})",
            lambda: f"np.repeat({x}, {self.array((size,), 'int32')} % 3, {axis})",
            lambda: f"np.compress({self.array((size,), 'bool')}, {x}, {axis})",
            lambda: self.pick(f"np.nonzero({x})[-1]", f"np.argwhere({x})", f"np.flatnonzero({x})"),
        )()

    def layout(self, x):
        array = self.variables[x]
        widths = [(self.pick(0, 1, 2, 5), self.pick(0, 1, 3)) for _ in array.shape] or 1
        triangles = ["tril", "triu"] * (array.ndim > 1)
        mode = self.pick("constant", "edge", "reflect", "symmetric", "wrap")
        return self.pick(
            lambda: f"{x}.{self.pick('copy()', 'flatten()')}",
            lambda: f"np.{self.pick('zeros_like', 'ones_like', 'ascontiguousarray', *triangles)}({x})",
            lambda: f"np.roll({x}, {self.number(self.random.randint(-7, 7))}, {self.axis(x, True)})",
            lambda: f"np.pad({x}, {widths}, {mode!r})",
            lambda: f"np.tile({x}, {self.pick(2, (2, 1), (1, 3))})",
            lambda: f"np.concatenate([{x}, {self.pick(*self.pool)}, {x}[::-1]], {self.axis(x)})",
            lambda: f"np.stack([{x}, {self.operand(array.shape, array.dtype.name)}], {self.axis(x)})",
        )()

    def arithmetic(self, x):
        array, dtype = self.variables[x], spelled(self.pick(*COMMON_DTYPES))
        y = self.operand(array.shape, array.dtype.name)
        x, y = (y, x) if self.chance(0.2) and y[0] == "a" else (x, y)
        return self.pick(
            f"{x} {self.pick('+', '-')} {y}",
            f"{x} {self.pick('+', '-', '&', '|', '^', '<<', '>>')} {y}",
            f"{x} {self.pick('<', '>=', '==', '!=')} {y}",
            f"real({x}) {self.pick('*', '*', '/', '//', '%')} real({y})",
            f"np.{self.pick('minimum', 'maximum')}(ordered({x}), ordered({y}))",
            f"np.{self.pick('negative', 'abs', 'sign', 'floor', 'rint', 'isnan', 'logical_not', 'sqrt')}(real({x}))",
            f"np.where({x} > 1, {x}, {y})",
            f"np.asarray(castable({x}, {dtype})).astype({dtype})",
        )

    def reduction(self, x):
        axis, keep = self.axis(x, True), self.pick("", "", ", keepdims=True")
        return self.pick(
            f"summable({x}).sum({axis}{keep})",
            f"ordered({x}).{self.pick('min', 'max', 'argmin', 'argmax')}({axis}{keep})",
            f"np.{self.pick('any', 'all', 'count_nonzero')}({x}, {axis}{keep})",
            f"summable({x}).cumsum({axis})",
            f"np.maximum.accumulate(ordered({x}), {self.axis(x)})",
            f"np.diff({x}, axis={self.axis(x)})",
            f"np.{self.pick('sort', 'argsort')}(ordered(real({x})), {axis}, kind='stable'){self.pick('', '[..., :2]')}",
            f"np.unique(summable(real({x})), return_inverse=True, return_counts=True)[{self.pick(0, 1, 2)}]",
            f"np.searchsorted(np.sort(summable(real({x})), None), real({self.pick(*self.pool)}))",
            f"np.bincount(np.ravel({x} > 0) * 2, minlength={self.pick(0, 5)})",
        )

    def write(self, x):
        index = self.subscript(x, self.chance(0.6))
        try:
            shape = self.value_of(f"{x}[{index}]").shape
        except IndexError:
            return f"{x}[{index}] = 1"
        is_masked = any(self.value_of(f"np.index_exp[{index}][{n}]").dtype == bool for n in range(self.items(index)))
        value = self.operand(shape, self.variables[x].dtype.name)
        if self.chance(0.25):
            value = f"{x if self.large else self.pick(x, x, *self.pool)}[{index}] {self.pick('+', '-')} {value}"
        with contextlib.suppress(*ERRORS):
            require(self.value_of(value).ndim <= len(shape))
        value = f"castable(copied({value}), {x}.dtype)"
        if not is_masked and self.chance(0.05):
            return f"{x}[{index}] = np.asarray({value})[None]"
        return self.pick(
            *[f"{x}[{index}] = {value}"] * 6,
            f"{x}[{index}] {self.pick('+=', '+=', '-=', '^=')} {value}",
            f"real({x})[{index}] *= {value}",
            f"np.add.at(summable(writeable({x})), np.s_[{index}], summable(np.asarray({value}).astype({x}.dtype)))",
            f"np.maximum.at(ordered(writeable({x})), np.s_[{index}], ordered(np.asarray({value}).astype({x}.dtype)))",
        )

    def items(self, index):
        return int(self.value_of(f"len(np.index_exp[{index}])"))

    def statement(self, name):
        x = self.pool[-1] if self.chance(0.5) else self.pick(*self.pool)
        if self.chance(0.35):
            return self.write(x)
        kind = self.pick(*[self.view] * 3, *[self.gather] * 2, *[self.arithmetic] * 2, self.layout, self.reduction)
        return f"{name} = {kind(x)}"

    def extend(self, seed):
        """Adds a statement, if one can be found. False if it raises, which ends the program."""
        self.random, name = Random(seed), f"v{len(self.statements)}"
        for _ in range(8):
            before, statement = dict(self.arguments), None
            try:
                statement = self.statement(name)
                execute(statement, self.variables)
            except ERRORS as error:
                if statement and self.chance(0.2 if isinstance(error, IndexError) else 0.03):
                    self.statements.append(statement)
                    return False
            except UnspecifiedError:
                pass
            else:
                made = self.variables.get(name)
                if np.size(made) <= self.most_elements and np.ndim(made) <= 6 and len(self.arguments) <= MOST_ARGUMENTS:
                    self.statements.append(statement)
                    self.pool += [name] * isinstance(made, np.ndarray)
                    return True
            self.arguments = before
            self.variables.pop(name, None)
        return True


def make_program(seed, statement_seeds):
    writer, random = Writer(seed), Random(seed + 1)
    all(map(writer.extend, statement_seeds))
    made = [name for name in writer.variables if name[0] == "v"]
    results = [name for name in made if name == made[-1] or random.random() < 0.35]
    # Several layouts use up the specialised versions, and so reach the general one.
    others = [laid_out_again(random, writer.arguments) for _ in range(3 if random.random() < 0.1 else 0)]
    return Program([writer.arguments, *others], writer.statements, results, at_end=random.random() < 0.7)
