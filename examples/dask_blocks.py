"""Runs a compiled function over the blocks of a Dask array, on worker processes.

The function travels as a pickle, with the arrays that it captures. Each worker compiles it for its own processor."""

import dask.array as da
import lazix
import numpy as np
from dask.distributed import Client, LocalCluster

GAMMA = (np.linspace(0, 1, 256) ** 2.2).astype(np.float32)


@lazix.jit
def to_linear_planes(frames: np.ndarray) -> np.ndarray:
    """BGR bytes, channels last, to linear RGB, channels first."""
    return GAMMA[frames[..., ::-1]].transpose(0, 3, 1, 2).copy()


def main() -> None:
    frames = np.random.default_rng(0).integers(0, 256, (64, 48, 48, 3), np.uint8)
    blocks = da.from_array(frames, chunks=(4, -1, -1, -1))
    planes = blocks.map_blocks(to_linear_planes, chunks=(4, 3, 48, 48), dtype=np.float32)
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster):
        np.testing.assert_array_equal(planes.compute(), GAMMA[frames[..., ::-1]].transpose(0, 3, 1, 2))
        print(f"{planes.npartitions} blocks on {len(cluster.workers)} workers match NumPy")


if __name__ == "__main__":
    main()
