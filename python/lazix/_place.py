"""Finds the place in the user's source that lazix is working on."""

import ast
import functools
import linecache
import os
import sys
import sysconfig
from types import CodeType, FrameType
from typing import NamedTuple

PACKAGE = os.path.dirname(__file__) + os.sep
STANDARD_LIBRARY = sysconfig.get_path("stdlib")


class Place(NamedTuple):
    file: str
    line: int
    text: str | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@functools.lru_cache(maxsize=64)
def _positions(code: CodeType) -> list[tuple[int | None, int | None, int | None, int | None]]:
    return list(code.co_positions())


@functools.lru_cache(maxsize=1024)
def _quoted(expression: str) -> str | None:
    """Of a subscript, messages quote only what is between the brackets."""
    try:
        tree = ast.parse(expression, mode="eval").body if expression.endswith("]") else None
    except (SyntaxError, ValueError):  # a statement, or a file that has changed since it was imported
        tree = None
    return ast.get_source_segment(expression, tree.slice) if isinstance(tree, ast.Subscript) else expression or None


def _is_users(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    is_numpy = str(dict.get(frame.f_globals, "__name__")).startswith("numpy.")
    is_standard = file.startswith(STANDARD_LIBRARY) and "-packages" not in file
    return not (is_numpy or is_standard or file.startswith(PACKAGE))


def current_place() -> Place:
    """The innermost expression that is being evaluated outside lazix, NumPy and the standard library."""
    frame = sys._getframe(1)
    while frame.f_back and not _is_users(frame):
        frame = frame.f_back
    file = frame.f_code.co_filename
    line, last_line, start, end = _positions(frame.f_code)[frame.f_lasti // 2]
    if line is None or line != last_line or start is None:
        return Place(file, frame.f_lineno or 0)
    return Place(file, line, _quoted(linecache.getline(file, line).encode()[start:end].decode(errors="replace")))
