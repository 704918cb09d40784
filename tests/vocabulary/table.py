"""The rows of the vocabulary table. Run as a script, this rewrites the lists in docs/vocabulary.md."""

import itertools
import re
from pathlib import Path

from lazix import _core

PAGE = Path(__file__).parents[2] / "docs" / "vocabulary.md"
MARK = "<!-- The rest is written by `make refresh`. -->\n"
# Each heading, after the first row under it.
HEADINGS = {
    "operator.getitem": "Python's operators and built-in functions",
    "math.sqrt": "Python's math module",
    "ndarray.shape": "Attributes, types and constants",
    "np.array": "New arrays, copies and casts",
    "np.transpose": "Axes",
    "np.reshape": "Reshaping and reinterpreting",
    "np.concatenate": "Joining and splitting",
    "np.pad": "Padding and repeating",
    "np.take": "Reading and writing at positions",
    "np.nonzero": "Masks",
    "np.diagonal": "Diagonals and triangles",
    "np.einsum": "Einstein sums",
    "np.negative": "Ufuncs",
    "np.sum": "Reductions and scans",
    "np.clip": "Other elementwise functions",
    "np.mean": "Statistics and differences",
    "np.sort": "Order",
    "np.unique": "Sets and counts",
    "lazix.ragged": "Ragged arrays",
}


def rows():
    return list(itertools.takewhile(bool, map(_core.word_at, itertools.count())))


def spelling(name):
    return re.sub(r"^ndarray\.", "a.", name).replace(".__getitem__", "[key]")


def page():
    """Names that take the same parameters share a line."""
    sections = {}
    for name, signature in rows():
        lines = sections.setdefault(HEADINGS[name], {}) if name in HEADINGS else list(sections.values())[-1]
        takes = {_core.LX_WORD_ATTRIBUTE: "an attribute"}.get(_core.word_kind(name), f"`{signature}`")
        lines.setdefault(takes, []).append(f"`{spelling(name)}`")
    text = PAGE.read_text().partition(MARK)[0] + MARK
    for heading, lines in sections.items():
        text += f"\n## {heading}\n\n| Names | Parameters |\n| --- | --- |\n"
        text += "".join(f"| {' '.join(names)} | {takes} |\n" for takes, names in lines.items())
    return text


if __name__ == "__main__":
    PAGE.write_text(page())
