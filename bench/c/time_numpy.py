"""Prints the nanoseconds that NumPy takes for the small assignment of copies.c."""

import timeit

CALLS = 100_000
SETUP = "import numpy as np; x = np.zeros(100); i = np.array([7, 93, 21, 48]); v = np.ones(4)"

print(min(timeit.repeat("x[i] = v", SETUP, number=CALLS, repeat=20)) / CALLS * 1e9)
