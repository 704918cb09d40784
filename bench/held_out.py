"""Workloads of the same families as workloads.py, kept apart so that they show whether its speed-ups are general."""

import numpy as np
from workload import Workload, distinct, f16, f32, installed, u8

torch, jnp = installed("torch"), installed("jax.numpy")
WORKLOADS: list[Workload] = []


def add(**fields):
    WORKLOADS.append(Workload(**fields))


def append_tokens(cache, new, lengths):
    cache[np.arange(len(lengths)), :, lengths] = new


def append_tokens_torch(cache, new, lengths):
    cache[torch.arange(len(lengths)), :, lengths] = new


add(
    name="append_tokens",
    inputs=lambda r, b, s: dict(cache=f16(r, b, 16, s, 96), new=f16(r, b, 16, 96), lengths=r.integers(0, s, b)),
    large=dict(b=1024, s=16),
    small=dict(b=2, s=16),
    least_bytes=lambda b, s: 4 * b * 16 * 96,
    numpy=append_tokens,
    torch=append_tokens_torch,
    mutates=("cache",),
    jax=lambda cache, new, lengths: (cache.at[jnp.arange(len(lengths)), :, lengths].set(new),),
)


def patchify(images):
    n, c, h, w = images.shape
    return images.reshape(n, c, h // 14, 14, w // 14, 14).transpose(0, 2, 4, 3, 5, 1).reshape(n, -1, 14 * 14 * c)


def patchify_torch(images):
    n, c, h, w = images.shape
    return images.view(n, c, h // 14, 14, w // 14, 14).permute(0, 2, 4, 3, 5, 1).reshape(n, -1, 14 * 14 * c)


add(
    name="patchify",
    inputs=lambda r, n, side: dict(images=f32(r, n, 3, side, side)),
    large=dict(n=16, side=224),
    small=dict(n=1, side=28),
    least_bytes=lambda n, side: 24 * n * side * side,
    numpy=patchify,
    torch=patchify_torch,
    jax=patchify,
)


def split_bayer_with(xp, to_float):
    def split_bayer(raw, black):
        planes = xp.stack([raw[0::2, 0::2], raw[0::2, 1::2], raw[1::2, 0::2], raw[1::2, 1::2]])
        return (to_float(planes) - black[:, None, None]) / 1023

    return split_bayer


add(
    name="split_bayer",
    inputs=lambda r, h, w: dict(raw=r.integers(0, 1024, (h, w), dtype=np.int16), black=f32(r, 4)),
    large=dict(h=1520, w=2028),
    small=dict(h=32, w=32),
    least_bytes=lambda h, w: 6 * h * w,
    numpy=split_bayer_with(np, lambda x: x.astype(np.float32)),
    torch=split_bayer_with(torch, lambda x: x.float()),
    jax=split_bayer_with(jnp, lambda x: x.astype(np.float32)),
)


def combine_experts(outputs, slot, gate):
    return (outputs[slot] * gate[:, :, None]).sum(1)


add(
    name="combine_experts",
    inputs=lambda r, t, d: dict(outputs=f32(r, 2 * t, d), slot=r.permutation(2 * t).reshape(t, 2), gate=f32(r, t, 2)),
    large=dict(t=4096, d=512),
    small=dict(t=4, d=64),
    least_bytes=lambda t, d: 12 * t * d,
    numpy=combine_experts,
    torch=combine_experts,
    jax=combine_experts,
)


def crop_cloud(points, labels):
    inside = (points[:, 0] ** 2 + points[:, 1] ** 2 < 1.5) & (points[:, 2] > -1)
    return points[inside], labels[inside]


add(
    name="crop_cloud",
    inputs=lambda r, n: dict(points=f32(r, n, 4), labels=u8(r, n)),
    large=dict(n=1_000_000),
    small=dict(n=200),
    least_bytes=lambda n: n * 17 * 1.45,
    numpy=crop_cloud,
    torch=crop_cloud,
    jax=crop_cloud,
    jax_jit=False,
)


def clear_invalid(depth, confidence):
    depth[(confidence < 60) | (depth > 1.5)] = 0


add(
    name="clear_invalid",
    inputs=lambda r, h, w: dict(depth=f32(r, h, w), confidence=u8(r, h, w)),
    large=dict(h=1536, w=2048),
    small=dict(h=24, w=32),
    least_bytes=lambda h, w: 9 * h * w,
    numpy=clear_invalid,
    torch=clear_invalid,
    mutates=("depth",),
    jax=lambda depth, confidence: (jnp.where((confidence < 60) | (depth > 1.5), 0, depth),),
)


def confusion_matrix(truth, guess):
    return np.bincount(truth * 19 + guess, minlength=361).reshape(19, 19)


add(
    name="confusion_matrix",
    inputs=lambda r, n: dict(truth=r.integers(0, 19, n, dtype=np.int32), guess=r.integers(0, 19, n, dtype=np.int32)),
    large=dict(n=4_000_000),
    small=dict(n=500),
    least_bytes=lambda n: 8 * n,
    numpy=confusion_matrix,
    torch=lambda truth, guess: torch.bincount(truth * 19 + guess, minlength=361).view(19, 19),
    jax=lambda truth, guess: jnp.bincount(truth * 19 + guess, length=361).reshape(19, 19),
)


def update_rows(table, rows, gradient):
    table[rows] -= 0.125 * gradient


add(
    name="update_rows",
    inputs=lambda r, n, k: dict(table=f32(r, n, 48), rows=distinct(r, n, k), gradient=f32(r, k, 48)),
    large=dict(n=400_000, k=50_000),
    small=dict(n=1000, k=8),
    least_bytes=lambda n, k: 12 * 48 * k,
    numpy=update_rows,
    torch=update_rows,
    mutates=("table",),
    jax=lambda table, rows, gradient: (table.at[rows].set(table[rows] - 0.125 * gradient),),
)


def diffuse_with(roll):
    def diffuse(u):
        return u + 0.125 * (roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) - 4 * u)

    return diffuse


add(
    name="diffuse",
    inputs=lambda r, n: dict(u=f32(r, n, n)),
    large=dict(n=1800),
    small=dict(n=32),
    least_bytes=lambda n: 8 * n * n,
    numpy=diffuse_with(np.roll),
    torch=diffuse_with(lambda *a: torch.roll(*a)),
    jax=diffuse_with(lambda *a: jnp.roll(*a)),
)


def resize_nearest(image, rows, columns):
    return image[rows[:, None], columns]


add(
    name="resize_nearest",
    inputs=lambda r, h, w: dict(
        image=u8(r, h, w, 3), rows=np.arange(3 * h // 2) * 2 // 3, columns=np.arange(3 * w // 2) * 2 // 3
    ),
    large=dict(h=720, w=1280),
    small=dict(h=16, w=16),
    least_bytes=lambda h, w: 3 * h * w * 3.25,
    numpy=resize_nearest,
    torch=resize_nearest,
    jax=resize_nearest,
)
