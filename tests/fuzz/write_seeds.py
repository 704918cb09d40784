"""Writes first inputs for the text fuzzer, from the tests: DIR/source/* and DIR/graph/*."""

import re
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
PREAMBLE = "import functools, itertools, math, operator, numpy, numpy as xp\n"


def seeds():
    for path in sorted(TESTS.glob("text/*.lx")):
        for case in re.split(r"^# run:.*\n", path.read_text(), flags=re.MULTILINE)[1:]:
            source, _, output = case.partition("# expect:\n")
            yield "graph" if re.search(r"^graph ", source, re.MULTILINE) else "source", source
            if output.startswith("# graph "):
                yield "graph", re.sub(r"^# ?", "", output, flags=re.MULTILINE)
    for body in re.findall(
        r"^def check\w+\(.*\n((?: .*\n|\n)+)", (TESTS / "cli/language.lx").read_text(), re.MULTILINE
    ):
        yield "source", f"{PREAMBLE}def f(x: f32[4, 6]):\n{body}"


for number, (kind, text) in enumerate(seeds()):
    folder = Path(sys.argv[1], kind)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / str(number)).write_text(text)
