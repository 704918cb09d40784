#!/usr/bin/env python3
"""Time a first call, without the disk cache, of functions of 100 to 10,000 statements. Each result is checked."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import lazix
import numpy as np

# The nth statement of each kind of long function.
STATEMENTS = {
    "arithmetic": "y = y * 3 + {n}",
    "views": "y = y[::-1].reshape(-1, 1).T[0]",
    "gathers": "y = y[i] + {n}",
    "elements": "x[{n} % 64] = x[({n} + 1) % 64] + 1",
    "slices": "x[{n} % 7 :: 7] += {n}",
    "scatters": "x[i] = y + {n}",
    "masks": "y[y % 5 == {n} % 5] += {n}",
    "sums": "y = y + y.sum() % {n}",
    "shifts": "y = np.roll(y, 1) + y",
}


def first_call_seconds(statement: str, count: int) -> float:
    lines = [statement.format(n=n + 1) for n in range(count)]
    source = "\n    ".join(["import numpy as np\ndef f(x, i):", "y = x + 1", *lines, "return y\n"])
    x, i = np.arange(64), np.arange(64) * 5 % 64
    wanted_x, names = x.copy(), {}
    exec(source, names)
    wanted = names["f"](wanted_x, i)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.lx")
        path.write_text(source)
        start = time.process_time()
        result = lazix.load(path)(x, i)
        seconds = time.process_time() - start
    np.testing.assert_array_equal([result, x], [wanted, wanted_x])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=STATEMENTS, default=list(STATEMENTS))
    parser.add_argument("--counts", nargs="+", type=int, default=[100, 1000, 10000])
    options = parser.parse_args()
    os.environ["LAZIX_CACHE"] = "off"
    print("milliseconds" + "".join(f"{count:>10}" for count in options.counts))
    for kind in options.only:
        print(f"{kind:12}", end="")
        for count in options.counts:
            print(f"{first_call_seconds(STATEMENTS[kind], count) * 1e3:10.0f}", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
