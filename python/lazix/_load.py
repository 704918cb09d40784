"""`lazix.load`."""

import contextlib
import itertools
import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from . import _core
from ._builder import refusal
from ._compiled import Compiled
from ._foreign import as_parameter
from ._pattern import Pattern, call_patterns
from ._ragged import Ragged, from_packed

Parts = list[tuple[Any, Pattern]]  # of an argument: itself, or the arrays of a ragged one


def _until_none(item: Callable[[int], str | None]) -> list[str]:
    return [name for name in itertools.takewhile(lambda name: name is not None, map(item, itertools.count())) if name]


def _results(parameter_count: int, continues: tuple[bool, ...]) -> tuple[Any, ...]:
    results: list[tuple[Any, ...]] = []
    parts: list[tuple[Any, ...]] = []
    for number, has_more in enumerate(continues):
        parts.append((_core.PART_OBJECT, parameter_count + number, ()))
        if not has_more:
            results.append((_core.PART_CALL, from_packed, tuple(parts)) if len(parts) > 1 else parts[0])
            parts = []
    if len(results) > 1:
        return _core.PART_TUPLE, None, tuple(results)
    return results[0] if results else (_core.PART_CONSTANT, None, ())


def _parts(value: Any, pattern: Pattern) -> Parts:
    if type(value) is not Ragged:
        return [(value, pattern)]
    packed = pattern.expect(_core.TEST_TYPE, Ragged).child(_core.FETCH_CALL, Ragged._packed_parts)
    packed.expect(_core.TEST_LENGTH, tuple)
    return [(part, packed.child(_core.FETCH_ITEM)) for part in value._packed_parts()]


class Loaded(Compiled):
    """A function of a file."""

    def __init__(self, owner: _core.Source | _core.Library, number: int) -> None:
        self._number = number
        self.__name__ = owner.function(number) or ""
        self.parameters = tuple(_until_none(lambda position: owner.parameter(number, position)))

    def _bind(self, positional: int, kwargs: dict[str, Any]) -> list[str]:
        """The parameter that each argument is for."""
        if positional > len(self.parameters):
            raise TypeError(f"{self.__name__}() takes {len(self.parameters)} arguments but {positional} were given")
        for name in kwargs:
            if name not in self.parameters[positional:]:
                problem = "multiple values for" if name in self.parameters else "an unexpected keyword"
                raise TypeError(f"{self.__name__}() got {problem} argument {name!r}")
        return [*self.parameters[:positional], *kwargs]

    def _match(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[dict[str, Any], tuple[Any, ...]]:
        """The examples for each parameter that is given, and the call's pattern."""
        root, values = Pattern(), (*args, *kwargs.values())
        given = zip(values, call_patterns(root, args, kwargs), strict=True)
        parts = self._name_parts([_parts(*pair) for pair in given], len(args), kwargs)
        examples, numbers = {}, itertools.count()
        for name in filter(parts.__contains__, self.parameters):
            found = []
            for value, pattern in parts[name]:
                parameter = as_parameter(value, pattern, name)
                if parameter is None:
                    raise refusal(f"argument {name} is a {type(value).__name__}", "Pass an array or a number")
                parameter[1].expect_parameter(parameter[0], next(numbers))
                found.append(parameter[0])
            examples[name] = tuple(found)
        return examples, root.describe()

    def _name_parts(self, parts: list[Parts], positional: int, kwargs: dict[str, Any]) -> dict[str, Parts]:
        return dict(zip(self._bind(positional, kwargs), parts, strict=True))


class SourceFunction(Loaded):
    """Of a .lx or .onnx file. Where no arguments are given, `dump`, `explain` and `compile` go by its annotations."""

    def __init__(self, text: bytes, file: bytes, number: int, source: _core.Source | None = None) -> None:
        self._origin = text, file, number
        self._source = source or _core.Source(text, file)
        super().__init__(self._source, number)
        self.__doc__ = self._source.comment(number)

    def _plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        examples, pattern = self._match(args, kwargs)
        graph = self._source.build(self._number, tuple(map(examples.get, self.parameters)))
        return _core.Plan(graph, pattern, _results)

    def _standalone_plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        if args or kwargs:
            return self._plan(args, kwargs)
        return _core.Plan(self._source.build(self._number), Pattern().describe(), _results)

    def dump(self, /, *args: Any, stage: str = "optimized", after_each: bool = False, **kwargs: Any) -> str:
        if args or kwargs:
            return super().dump(*args, stage=stage, after_each=after_each, **kwargs)
        return self._standalone_plan((), {}).dump(stage, after_each)

    def _latest_plan(self) -> _core.Plan | None:
        with contextlib.suppress(TypeError, SyntaxError):  # it need not have annotations
            return super()._latest_plan() or self._standalone_plan((), {})
        return None

    def __reduce__(self) -> Any:
        return SourceFunction, self._origin


class LibraryFunction(Loaded):
    """Of a compiled library."""

    def __init__(self, path: bytes, number: int, library: _core.Library | None = None) -> None:
        self._path = path
        self._library = library or _core.Library(path)
        super().__init__(self._library, number)

    def _name_parts(self, parts: list[Parts], positional: int, kwargs: dict[str, Any]) -> dict[str, Parts]:
        """A library has a parameter for each part of a ragged array."""
        leading = [part for argument in parts[:positional] for part in argument]
        self._bind(len(leading), kwargs)
        named = {name: [part] for name, part in zip(self.parameters, leading, strict=False)}
        for name, argument in zip(kwargs, parts[positional:], strict=True):
            following = self.parameters[self.parameters.index(name) :]
            if len(argument) > len(following) or any(other in kwargs for other in following[1 : len(argument)]):
                raise TypeError(f"argument {name!r} of {self.__name__}() is not a ragged array")
            named |= {other: [part] for other, part in zip(following, argument, strict=False)}
        return {name: [self._widened(name, *part) for part in found] for name, found in named.items()}

    def _widened(self, name: str, value: Any, pattern: Pattern) -> tuple[Any, Pattern]:
        """An int serves where the library takes a float, as it does in C."""
        if type(value) is int and self._library.takes_float(self._number, self.parameters.index(name)):
            return float(value), pattern.expect(_core.TEST_TYPE, int).child(_core.FETCH_CALL, float)
        return value, pattern

    def _plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _core.Plan:
        examples, pattern = self._match(args, kwargs)
        if missing := [name for name in self.parameters if name not in examples]:
            raise TypeError(f"{self.__name__}() is missing the argument {missing[0]!r}")
        return self._library.plan(self._number, pattern, _results)

    def _latest_plan(self) -> None:
        return None

    def __reduce__(self) -> Any:
        return LibraryFunction, (self._path, self._number)


def _library_functions(path: bytes) -> list[Loaded]:
    library = _core.Library(path)
    return [LibraryFunction(path, n, library) for n, _ in enumerate(_until_none(library.function))]


def _source_functions(path: bytes) -> list[Loaded]:
    with open(path, "rb") as file:
        text = file.read()
    source = _core.Source(text, path)
    return [SourceFunction(text, path, n, source) for n, _ in enumerate(_until_none(source.function))]


def load(path: str | os.PathLike[str]) -> Any:
    """The function of a .lx, .onnx or .so file, or an object with an attribute for each where there are several."""
    name = os.fsencode(path)
    found = _library_functions(os.path.abspath(name)) if name.endswith(b".so") else _source_functions(name)
    return found[0] if len(found) == 1 else SimpleNamespace(**{function.__name__: function for function in found})
