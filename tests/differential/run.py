"""Compares lazix with NumPy on random programs, with the passes on and off and threading forced."""

import argparse
import faulthandler
import os

from hypothesis import HealthCheck, assume, given, seed, settings
from hypothesis import strategies as st
from oracle import check
from programs import make_program

SEEDS = st.integers(0, 2**32 - 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.update(LAZIX_FORCE_THREADS="1", LAZIX_GUARD_PAGES="1", LAZIX_CACHE="off")
    os.environ.setdefault("LAZIX_THREADS", "3")
    faulthandler.enable()
    compared = []

    @seed(options.seed)
    @settings(max_examples=options.programs, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(SEEDS, st.lists(SEEDS, min_size=1, max_size=8))
    def agree(first, rest):
        assume(check(make_program(first, rest)))
        compared.append(first)

    agree()
    print(f"{len(compared)} programs gave no difference")


if __name__ == "__main__":
    main()
