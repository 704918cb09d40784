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


def _until_none(item: Callable[[int], str | None]) -> list[str]:
    return [name for name in itertools.takewhile(lambda name: name is not None, map(item, itertools.count())) if name]


def _results(parameter_count: int, result_count: int) -> tuple[Any, ...]:
    results = tuple((_core.PART_OBJECT, parameter_count + n, ()) for n in range(result_count))
    if len(results) > 1:
        return _core.PART_TUPLE, None, results
    return results[0] if results else (_core.PART_CONSTANT, None, ())


class Loaded(Compiled):
    """A function of a file."""

    def __init__(self, owner: _core.Source | _core.Library, number: int) -> None:
        self._number = number
        self.__name__ = owner.function(number) or ""
        self.parameters = tuple(_until_none(lambda position: owner.parameter(number, position)))

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[str]:
        """The parameter that each argument is for."""
        if len(args) > len(self.parameters):
            raise TypeError(f"{self.__name__}() takes {len(self.parameters)} arguments but {len(args)} were given")
        for name in kwargs:
            if name not in self.parameters[len(args) :]:
                problem = "multiple values for" if name in self.parameters else "an unexpected keyword"
                raise TypeError(f"{self.__name__}() got {problem} argument {name!r}")
        return [*self.parameters[: len(args)], *kwargs]

    def _match(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[dict[str, Any], tuple[Any, ...]]:
        """The example for each parameter that is given, and the call's pattern."""
        names, root = self._bind(args, kwargs), Pattern()
        order = [name for name in self.parameters if name in names]
        examples = {}
        for name, value, pattern in zip(
            names, (*args, *kwargs.values()), call_patterns(root, args, kwargs), strict=True
        ):
            parameter = as_parameter(value, pattern, name)
            if parameter is None:
                raise refusal(f"argument {name} is a {type(value).__name__}", "Pass an array or a number")
            examples[name], pattern = parameter
            pattern.expect_parameter(examples[name], order.index(name))
        return examples, root.describe()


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
