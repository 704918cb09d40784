"""The random ragged programs, on the GPU, or on the simulator if that is the driver to be found."""

import argparse
import random
import sys
from pathlib import Path

import lazix
import numpy as np
from driver import to_gpu

sys.path.insert(0, str(Path(__file__).parents[1] / "ragged"))
from test_ragged_properties import LAYOUTS, assert_components, batch, random_chain, random_operation, random_view, run


def ragged_on_gpu(parts):
    r = lazix.ragged(parts)
    return lazix.ragged(*map(to_gpu, (r.values, r.offsets, r.shapes)[: 2 if r.shapes.shape[1] == 1 else 3]))


def on_host(result):
    return [part.numpy() for part in result] if isinstance(result, lazix.Ragged) else result.numpy()


def check_chain(seed):
    choose, rng = random.Random(seed), np.random.default_rng(seed)
    layout = choose.choice([layout for layout in LAYOUTS if None not in layout[1:] or layout == (None, None)])
    steps, _ = random_chain(choose, layout, [random_view, random_operation], choose.randint(1, 3))
    parts = batch(rng, layout, 5)
    assert_components(on_host(lazix.jit(lambda r: run(steps, 0, r))(ragged_on_gpu(parts))), run(steps, 1, parts))


def check_long_components():
    parts = [np.arange(length) % 7 for length in (9000, 0, 1, 4095, 300)]
    r = ragged_on_gpu(parts)
    assert_components(on_host(r.sum(1)), [part.sum() for part in parts])
    assert_components(on_host(r.cumsum(1)), [part.cumsum() for part in parts])
    r[:, -2:] = -1
    assert r.to_padded(0).numpy()[:, :2].tolist() == [[0, 1], [0, 0], [-1, 0], [0, 1], [0, 1]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=8)
    check_long_components()
    for number in range(parser.parse_args().count):
        print(number, flush=True)
        check_chain(number)
