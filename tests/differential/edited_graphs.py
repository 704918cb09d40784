"""Edits dumped graphs at random, and runs them between guard pages. Any outcome will do but a crash or an internal
error."""

import argparse
import faulthandler
import os
import random
import re
import tempfile
from pathlib import Path

import lazix
import numpy as np
from arguments import Array


def assigns(x, i):
    x[i, 1:] = x[::-1][: len(i), :-1] * 2
    x[x > 20] = 0
    return x[1:, ::2]


def joins(x, i):
    return np.concatenate([x.T.reshape(-1)[2:], np.roll(i, 1), np.pad(x[0], 2)])[::-1]


def selects(x, i):
    chosen = x[x % 3 == 0]
    return np.sort(chosen)[:3], np.cumsum(x, 0).sum(1), np.searchsorted(chosen, i), np.argsort(i)[i]


def repeats(x, i):
    np.add.at(x, (i, i[::-1]), 1)
    return np.repeat(x[: len(i)], i, axis=0), np.add.reduceat(x, i), x[i[1] : i[2] + 3]


def ragged(x, i):
    rows = lazix.from_padded(x[: len(i)], i)
    return (rows[:, ::-1] + 1).to_padded(0), rows.cumsum(1).sum(1), rows[[2, 0], -2:].sum(1)


FUNCTIONS = [assigns, joins, selects, repeats, ragged]
NUMBERS = ["0", "1", "2", "3", "7", "-1", "-9", "1000", "100000", str(2**61)]
SIZES = ["x.shape[0]", "x.shape[1]", "i.shape[0]", "(x.shape[0] * 900)", "(i.shape[0] - 4)", "i0", "i1"]
FLAGS = [("gather", "exact"), ("gather", "optional"), ("put", "exact"), ("put", "unique"), ("put", "drop")]


def arguments(step=1, at_end=True):
    x, i = np.arange(30.0).reshape(6, 5), np.array([3, 0, 2, 1])
    return Array(x, (40 * step, 8 * step)).place(at_end)[0], Array(i, (8 * step,)).place(at_end)[0]


def edited(text, chance):
    """The text with one change to the code of one line."""
    lines = text.splitlines()
    at = chance.randrange(1, len(lines))
    code, quote, message = lines[at].partition('"')
    pattern, choices = chance.choice(
        [
            (r"(?<![%\w\[@])\d+", NUMBERS),
            (r"[xi]\.shape\[\d\]|\bi\d\b", SIZES + NUMBERS),
            (r"(?<=.)%\d+", [f"%{number}" for number in range(at)]),
            (r" [-+] |//| % ", [" + ", " - ", " * ", " // ", " % "]),
            (r"\b(min|max|value|counted)\(", ["min(", "max(", "value(", "counted("]),
            (r" : ", [f", {word} : " for kind, word in FLAGS if kind in code] or [" : "]),
            (r"^.* = check.*", ["#"]),
        ]
    )
    found = list(re.finditer(pattern, code))
    if found:
        start, end = chance.choice(found).span()
        lines[at] = code[:start] + chance.choice(choices) + code[end:] + quote + message
    return edited(text, chance) if lines == text.splitlines() else "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.update(LAZIX_GUARD_PAGES="1", LAZIX_CACHE="off")
    faulthandler.enable()
    dumps = [lazix.jit(f).dump(*arguments(), stage=stage) for f in FUNCTIONS for stage in ("graph", "optimized")]
    path = Path(tempfile.mkdtemp(), "edited.graph")
    print(f"each graph is written to {path}", flush=True)
    refused = 0
    for seed in range(options.seed, options.seed + options.graphs):
        chance = random.Random(seed)
        text = chance.choice(dumps)
        for _ in range(chance.choice([1, 1, 1, 2])):
            text = edited(text, chance)
        path.write_text(f"# seed {seed}\n{text}")
        try:
            function = lazix.load(path)
            for step in chance.choice([[1], [1], [1], [1, -1, 2]]):
                results = function(*arguments(step, at_end=seed % 2))
                for result in results if isinstance(results, tuple) else [results]:
                    np.copy(result) if np.size(result) < 1 << 20 else None
        except (SyntaxError, ValueError, IndexError, TypeError, MemoryError, NotImplementedError):
            refused += 1
    path.unlink()
    path.parent.rmdir()
    print(f"{options.graphs - refused} graphs ran, and {refused} were refused")


if __name__ == "__main__":
    main()
