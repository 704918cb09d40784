"""Records what a trace read from Python, as the tree that the extension checks on each call."""

from typing import Any

from . import _core


class Pattern:
    """How one object is fetched from its parent, and what it must be."""

    def __init__(
        self, fetch: int = _core.FETCH_KEY, key: Any = None, path: tuple[Any, ...] = (), is_checked: bool = False
    ) -> None:
        self.is_checked = is_checked  # false for what never changes, which belongs to no call's tree
        self.fetch, self.key = fetch, key
        self.path = path  # names the same object in every trace of a function
        self.test = _core.TEST_NOTHING
        self.expected: Any = None
        self.parameter = -1
        self.is_copy = False  # whether it fetches a copy of an array
        self.children: list[Pattern] = []

    def child(self, fetch: int, key: Any = None) -> "Pattern":
        step = id(key) if fetch == _core.FETCH_KEY else len(self.children) if fetch == _core.FETCH_ITEM else key
        self.children.append(Pattern(fetch, key, (*self.path, fetch, step), self.is_checked))
        return self.children[-1]

    def expect(self, test: int, expected: Any = None) -> "Pattern":
        self.test, self.expected = test, expected
        return self

    def expect_parameter(self, example: object, number: int) -> None:
        self.expect(_core.TEST_PARAMETER, _core.signature(example))
        self.parameter = number

    def describe(self) -> tuple[Any, ...]:
        children = tuple(child.describe() for child in self.children if child._matters())
        return self.fetch, self.key, self.test, self.expected, self.parameter, children

    def _matters(self) -> bool:
        return self.fetch != _core.FETCH_KEY or self.test != _core.TEST_NOTHING or bool(self.children)


def call_patterns(root: Pattern, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Pattern]:
    """Starts a root, and returns the pattern of each positional and then each keyword argument."""
    patterns = [root.child(_core.FETCH_ITEM) for _ in args]
    keywords = root.child(_core.FETCH_KEYWORDS).expect(_core.TEST_KEYS if kwargs else _core.TEST_ABSENT, tuple(kwargs))
    return patterns + [keywords.child(_core.FETCH_ENTRY, key) for key in kwargs]
