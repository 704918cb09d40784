"""Random arguments, in memory that faults if it is overrun."""

import ctypes
import math
import mmap
from dataclasses import dataclass, replace

import ml_dtypes
import numpy as np

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES = ["bool", *INTEGERS, "float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
COMMON_DTYPES = DTYPES + ["float32", "int64", "int32", "float64"] * 3
SIZES = [0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 8, 9, 17, 33, 70]
MOST_ELEMENTS = 6000
# Some schedules are chosen only for large arrays.
LARGE_SIZES = [1, 2, 3, 3, 4, 6, 8, 16, 16, 33, 64, 64, 100, 257, 1000, 5003, 70_001, 150_000]
MOST_LARGE_ELEMENTS = 600_000
LIBC = ctypes.CDLL(None, use_errno=True)


def dtype_named(name):
    return np.dtype(getattr(ml_dtypes, name) if name == "bfloat16" else name)


def fenced(length, at_end):
    """Bytes between two pages that cannot be touched, against the one or the other."""
    room = -(-length // mmap.PAGESIZE) * mmap.PAGESIZE
    whole = np.frombuffer(mmap.mmap(-1, room + 2 * mmap.PAGESIZE), np.uint8)
    for offset in (0, mmap.PAGESIZE + room):
        assert LIBC.mprotect(ctypes.c_void_p(whole.ctypes.data + offset), ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    start = mmap.PAGESIZE + (room - length if at_end else 0)
    return whole[start : start + length]


@dataclass(frozen=True)
class Array:
    values: np.ndarray
    strides: tuple
    writeable: bool = True

    def place(self, at_end):
        """The array, and all the bytes that it lies in."""
        shape = self.values.shape
        reaches = [stride * (size - 1) for stride, size in zip(self.strides, shape, strict=True)]
        length = sum(map(abs, reaches)) + self.values.itemsize if self.values.size else 0
        memory = fenced(length, at_end)
        offset = -sum(min(reach, 0) for reach in reaches) if length else 0
        array = np.ndarray(shape, self.values.dtype, memory, offset, self.strides)
        array[...] = self.values
        array.flags.writeable = self.writeable
        return array, memory

    def __repr__(self):
        access = "" if self.writeable else ", read-only"
        contents = np.array2string(self.values, threshold=40, separator=",", max_line_width=999).replace("\n", "")
        return f"{self.values.dtype}{list(self.values.shape)}, strides {self.strides}{access}: {contents}"


@dataclass(frozen=True)
class Alias:
    """A view of earlier arguments."""

    source: str


def random_shape(random, large):
    sizes, least, most = (LARGE_SIZES, 30_000, MOST_LARGE_ELEMENTS) if large else (SIZES, 0, MOST_ELEMENTS)
    while True:
        shape = tuple(random.choice(sizes) for _ in range(random.choice([0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4])))
        if least <= math.prod(size or 1 for size in shape) <= most // 4:
            return shape


def random_values(random, shape, name):
    rng, dtype = np.random.default_rng(random.getrandbits(32)), dtype_named(name)
    if name == "bool":
        return np.asarray(rng.random(shape) < random.choice([0, 0.1, 0.5, 0.5, 0.5, 0.9, 1]))
    values = np.asarray(rng.integers(0 if dtype.kind == "u" else -9, 10, shape))
    if dtype.kind == "c":
        values = values + 1j * rng.integers(-3, 4, shape)
    values = np.array(values, dtype)
    if random.random() < 0.15:
        if dtype.kind in "iu":
            extremes = [np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).max // 3]
        else:
            extremes = [np.nan, np.inf, -np.inf, -0.0, 0.1, 1e-7, 60000.0]
        values = np.where(rng.random(shape) < 0.3, rng.choice(np.array(extremes, dtype), shape), values)
    return np.asarray(values, dtype)


def laid_out(random, values):
    """C order half the time. Otherwise axes are permuted, spaced out, reversed, misaligned or broadcast."""
    odd = random.random() < 0.5
    axes = list(range(values.ndim))
    if odd and random.random() < 0.5:
        random.shuffle(axes)
    strides, reach = [0] * values.ndim, values.itemsize + (odd and random.random() < 0.1)
    for axis in reversed(axes):
        step = random.choice([1, 1, 1, -1, 2, -2, 3]) if odd else 1
        strides[axis] = reach * step
        reach *= abs(step) * max(values.shape[axis], 1) + (odd and random.random() < 0.2)
    if odd and axes and random.random() < 0.06:
        strides[random.choice(axes)] = 0
    return Array(values, tuple(strides), writeable=0 not in strides and random.random() < 0.98)


def laid_out_again(random, arguments):
    def again(array):
        return replace(laid_out(random, array.values), writeable=False) if not array.writeable else writeable(array)

    def writeable(array):
        while not (other := laid_out(random, array.values)).writeable:
            pass
        return other

    return {name: again(value) if isinstance(value, Array) else value for name, value in arguments.items()}


def place(arguments, at_end):
    """The values to call with, and the memory of each array."""
    values, memory = {}, {}
    for name, argument in arguments.items():
        if isinstance(argument, Array):
            values[name], memory[name] = argument.place(at_end)
        else:
            values[name] = eval(argument.source, {}, values) if isinstance(argument, Alias) else argument
    return values, memory
