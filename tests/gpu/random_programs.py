"""Compares the GPU, or the simulator, with NumPy on the random programs of tests/differential."""

import argparse
import faulthandler
import random
import sys
from pathlib import Path

import lazix
from driver import on_gpu

sys.path.insert(0, str(Path(__file__).parents[1] / "differential"))
from oracle import check
from programs import make_program


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first program")
    options = parser.parse_args()
    faulthandler.enable()
    lazix.set_option("device", "cuda")
    compared = failed = 0
    for seed in range(options.first, options.first + options.programs):
        seeds = random.Random(seed)
        program = make_program(seed, [seeds.getrandbits(32) for _ in range(seeds.randint(1, 8))])
        try:
            compared += check(program, lambda function: on_gpu(lazix.jit(function)))
        except Exception as error:  # whatever it is, it is this program's failure
            failed += 1
            print(f"FAIL program {seed}: {type(error).__name__}: {error}", flush=True)
    print(f"{compared} passed, {failed} failed")
    return failed > 0 or not compared


if __name__ == "__main__":
    sys.exit(main())
