"""More whole routines, written with the less common spellings that real code has."""

import numpy as np
from harness import case


def normal(r, *shape, dtype=np.float32):
    return r.standard_normal(shape).astype(dtype)


def eighths(r, *shape, dtype=np.float32):
    """These add up exactly in any order."""
    return (r.integers(-40, 40, shape) / 8).astype(dtype)


def ints(r, limit, *shape, dtype=np.int64):
    return r.integers(0, limit, shape).astype(dtype)


def offsets(*lengths):
    return np.cumsum([0, *lengths])


# Model serving


@case(lambda r: dict(logits=normal(r, 3, 40), seen=ints(r, 41, 3, 9), penalty=1.3, k=5),
      lambda r: dict(logits=normal(r, 1, 7, dtype=np.float16), seen=ints(r, 8, 1, 0), penalty=2.0, k=7))
def penalise_and_keep_top_k(logits, seen, penalty, k):
    batch, vocab = logits.shape
    counts = np.zeros((batch, vocab + 1), np.int32)
    np.add.at(counts, (np.arange(batch)[:, np.newaxis], seen), 1)
    repeated = counts[:, :-1] > 0
    logits[repeated] = np.where(logits > 0, logits / penalty, logits * penalty)[repeated]
    floor = np.partition(logits, -k, axis=-1)[:, -k, None]
    np.putmask(logits, logits < floor, np.finfo(logits.dtype).min)
    return np.argsort(logits, kind="stable")[:, ::-1][:, :k]


@case(lambda r: dict(tokens=ints(r, 4, 60), n=3, ahead=5), lambda r: dict(tokens=ints(r, 99, 9), n=2, ahead=3))
def propose_from_matching_ngram(tokens, n, ahead):
    windows = np.lib.stride_tricks.sliding_window_view(tokens[:-1], n)
    hits = (windows == tokens[-n:]).all(-1)
    start = np.where(hits.any(), len(hits) - 1 - hits[::-1].argmax() + n, len(tokens))
    return tokens[start : start + ahead].copy(), int(hits.sum())


@case(lambda r: dict(cache=normal(r, 6, 4, 2, 8, dtype=np.float16), table=ints(r, 6, 3, 3),
                     lengths=np.array([9, 0, 12])),
      lambda r: dict(cache=normal(r, 2, 1, 1, 4), table=ints(r, 2, 1, 2), lengths=np.array([1])))
def gather_pages(cache, table, lengths):
    longest = int(lengths.max())
    dense = cache[table].reshape(len(table), -1, *cache.shape[2:])[:, :longest]
    valid = np.less.outer(np.arange(longest), lengths).T
    dense = dense * valid[..., None, None]
    return np.repeat(dense, 2, axis=2).swapaxes(1, 2).copy(), np.r_[0, lengths.cumsum()].astype(np.int32)


@case(lambda r: dict(q=normal(r, 5, 2, 8), position=ints(r, 100, 5), base=10000.0), close=True)
def rotate_as_complex(q, position, base):
    frequency = base ** (-np.arange(0, q.shape[-1], 2) / q.shape[-1])
    turn = np.exp(1j * np.outer(position, frequency)).astype(np.complex64)
    first, second = np.split(q, 2, axis=-1)
    return (q.view(np.complex64) * turn[:, None]).view(np.float32), np.concatenate((-second, first), -1)


@case(lambda r: dict(logits=normal(r, 2, 70), allowed=ints(r, 2**31, 2, 3, dtype=np.int32)))
def apply_grammar_bits(logits, allowed):
    bits = np.unpackbits(allowed.view(np.uint8), axis=-1, bitorder="little")[:, : logits.shape[1]]
    logits[~bits.astype(bool)] = -float("inf")
    return np.packbits(bits, axis=1), (allowed[..., None] >> np.arange(32)) & 1


@case(lambda r: dict(w=normal(r, 4, 32), group=8), lambda r: dict(w=normal(r, 32, 3).T, group=16))
def quantise_to_four_bits(w, group):
    blocks = w.reshape(-1, group)
    scale = np.abs(blocks).max(1, keepdims=True) / 7
    codes = (np.clip(np.round(blocks / scale), -8, 7).astype(np.int8) + 8).astype(np.uint8)
    return (codes[:, ::2] | codes[:, 1::2] << 4).reshape(len(w), -1), scale.squeeze(-1).astype("float16")


@case(lambda r: dict(gate=normal(r, 11, 4), capacity=3), lambda r: dict(gate=normal(r, 0, 2), capacity=1))
def route_with_capacity(gate, capacity):
    expert = gate.argmax(-1)
    chosen = np.eye(gate.shape[1], dtype=np.int32)[expert]
    place = ((chosen.cumsum(0) - 1) * chosen).sum(1)
    (kept,) = np.where(place < capacity)
    slots = -np.ones((gate.shape[1], capacity), dtype=np.intp)
    slots[expert[kept], place[kept]] = kept
    return slots


@case(lambda r: dict(table=normal(r, 32, 2), length=9, buckets=32, far=20), close=True)
def relative_position_bias(table, length, buckets, far):
    gap = np.subtract.outer(np.arange(length), np.arange(length))
    half, size = buckets // 2, abs(gap)
    exact = half // 2
    scaled = exact + (np.log(size.clip(1) / exact) / np.log(far / exact) * (half - exact)).astype(int)
    bucket = (gap < 0) * half + np.where(size < exact, size, np.minimum(scaled, half - 1))
    return table[bucket].transpose(2, 0, 1) + np.triu(np.full((length, length), -np.inf), k=1)


# Recommenders


@case(lambda r: dict(table=eighths(r, 20, 3), state=np.ones(20, np.float32), ids=ints(r, 20, 30),
                     grad=eighths(r, 30, 3), rate=0.1), close=True)
def sparse_adagrad(table, state, ids, grad, rate):
    rows, inverse = np.unique(ids, return_inverse=True)
    summed = np.zeros((rows.size, *grad.shape[1:]), grad.dtype)
    np.add.at(summed, inverse, grad)
    state[rows] += np.square(summed).mean(axis=1)
    table[rows] -= rate * summed / (np.sqrt(state[rows, None]) + 1e-8)


@case(lambda r: dict(user=ints(r, 6, 40), time=ints(r, 15, 40), item=ints(r, 9, 40), last=3),
      lambda r: dict(user=ints(r, 6, 1), time=ints(r, 15, 1), item=ints(r, 9, 1), last=2))
def latest_items_of_each_user(user, time, item, last):
    order = np.lexsort((-time, user))
    user, item = user[order], item[order]
    starts = np.flatnonzero(np.diff(user, prepend=-1))
    sizes = np.diff(np.append(starts, user.size))
    rank = np.arange(user.size) - starts.repeat(sizes)
    recent = np.full((len(starts), last), -1)
    recent[np.searchsorted(user[starts], user)[rank < last], rank[rank < last]] = item[rank < last]
    return recent, np.maximum.reduceat(item, starts)


@case(lambda r: dict(ids=ints(r, 2**62, 25), value=normal(r, 25), edges=np.linspace(-1, 1, 5), shards=3,
                     seed=2**63 + 11))
def hash_and_bucket_features(ids, value, edges, shards, seed):
    mixed = ids.astype(np.uint64) ^ np.uint64(seed)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    local, shard = np.divmod(mixed >> 1, shards)
    order = shard.argsort(kind="stable")
    back = np.empty_like(order)
    back[order] = np.arange(order.size)
    return local[order], back, np.bincount(shard.astype(np.intp), minlength=shards), np.digitize(value, edges)


@case(lambda r: dict(scores=normal(r, 4, 12), liked=r.random((4, 12)) < 0.3, k=5), close=True)
def ranking_metrics(scores, liked, k):
    top = np.argpartition(-scores, k - 1, axis=1)[:, :k]
    top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), 1), 1)
    hits = liked[np.arange(len(top))[:, None], top]
    gain = (hits / np.log2(np.arange(2, k + 2))).sum(-1)
    upper, lower = np.triu_indices(k, 1)
    return gain.mean(), hits.any(1).mean(), (hits[:, upper] < hits[:, lower]).sum()


# Graphs


@case(lambda r: dict(indptr=offsets(2, 0, 3, 1, 4), indices=ints(r, 5, 10), frontier=np.array([2, 4, 1]),
                     level=np.array([-1, 0, 0, -1, 0]), depth=1),
      lambda r: dict(indptr=offsets(0, 0), indices=ints(r, 5, 0), frontier=np.array([1]),
                     level=np.array([-1, 0]), depth=1))
def expand_frontier(indptr, indices, frontier, level, depth):
    degree = indptr[frontier + 1] - indptr[frontier]
    edge = np.repeat(indptr[frontier] - degree.cumsum() + degree, degree) + np.arange(degree.sum())
    reached = np.setdiff1d(indices[edge], np.where(level >= 0)[0])
    level[reached] = depth
    return reached


@case(lambda r: dict(edges=ints(r, 7, 2, 25), nodes=7), lambda r: dict(edges=ints(r, 7, 2, 0), nodes=2), close=True)
def normalise_adjacency(edges, nodes):
    edges = edges[:, edges[0] != edges[1]]
    loops = np.tile(np.arange(nodes), (2, 1))
    src, dst = np.unique(np.hstack([edges, edges[::-1], loops]), axis=1)
    scale = np.bincount(dst, minlength=nodes) ** -0.5
    scale[np.isinf(scale)] = 0
    return np.vstack((src, dst)), scale[src] * scale[dst]


@case(lambda r: dict(edges=ints(r, 12, 9, 2), nodes=12))
def label_components(edges, nodes):
    label = np.arange(nodes)
    u, v = edges.T
    for _ in range(4):
        low = np.minimum(label[u], label[v])
        np.minimum.at(label, label[u], low)
        np.minimum.at(label, label[v], low)
        label = label[label]
    return np.unique(label, return_inverse=True)[1]


@case(lambda r: dict(points=eighths(r, 9, 3), faces=ints(r, 9, 14, 3)), close=True)
def mesh_edges_and_normals(points, faces):
    edges = np.sort(faces[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2), axis=1)
    distinct, uses = np.unique(edges, axis=0, return_counts=True)
    corners = points[faces]
    normals = np.zeros_like(points)
    facing = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    np.add.at(normals, faces.ravel(), facing.repeat(3, 0))
    return distinct[uses == 1], normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-6)


# Vision


@case(lambda r: dict(image=ints(r, 256, 7, 9, 3, dtype=np.uint8), height=10, width=4))
def resize_bilinear(image, height, width):
    h, w = image.shape[:2]
    y = np.clip((np.arange(height) + 0.5) * (h / height) - 0.5, 0, h - 1)
    x = np.linspace(0, w - 1, width)
    y0, x0 = np.floor(y).astype(int), x.astype(np.int32)
    y1, x1 = np.minimum(y0 + 1, h - 1), np.minimum(x0 + 1, w - 1)
    down, across = (y - y0).reshape(-1, 1, 1), (x - x0)[None, :, None]
    top = image[np.ix_(y0, x0)] * (1 - across) + image[y0][:, x1] * across
    bottom = image[y1[:, None], x0] * (1 - across) + image.take(y1, 0).take(x1, 1) * across
    return np.rint(top * (1 - down) + bottom * down).astype(image.dtype)


@case(lambda r: dict(image=ints(r, 256, 5, 12, 3, dtype=np.uint8), side=8),
      lambda r: dict(image=ints(r, 256, 9, 2, 3, dtype=np.uint8), side=16))
def letterbox(image, side):
    ratio = min(side / image.shape[0], side / image.shape[1])
    h, w = (max(1, round(size * ratio)) for size in image.shape[:2])
    rows, columns = (np.arange(h) / ratio).astype(int), np.arange(w) * image.shape[1] // w
    canvas = np.full((side, side, 3), 114, dtype=np.uint8)
    top, left = (side - h) // 2, (side - w) // 2
    canvas[top : top + h, left : left + w] = image[rows.clip(max=len(image) - 1)][:, columns]
    return np.ascontiguousarray(canvas[..., ::-1].transpose(2, 0, 1)[None], dtype=np.float32) / 255, ratio


@case(lambda r: dict(x=eighths(r, 2, 3, 6, 7), size=3, stride=2))
def unfold_and_fold(x, size, stride):
    padded = np.pad(x, [(0, 0)] * 2 + [(size // 2,) * 2] * 2)
    patches = np.lib.stride_tricks.sliding_window_view(padded, (size, size), axis=(-2, -1))[:, :, ::stride, ::stride]
    n, c, h, w = patches.shape[:4]
    folded = np.zeros(padded.shape, x.dtype)
    for i in range(size):
        for j in range(size):
            folded[:, :, i : i + stride * h : stride, j : j + stride * w : stride] += patches[..., i, j]
    return patches.transpose(0, 2, 3, 1, 4, 5).reshape(n * h * w, c * size**2), folded, patches.max(axis=(4, 5))


@case(lambda r: dict(image=ints(r, 90, 8, 11, dtype=np.uint8)))
def equalise(image):
    total = np.histogram(image, 256, (0, 256))[0].cumsum()
    least = total[total > 0].min()
    table = np.round((total - least).clip(0) * 255 / max(total[-1] - least, 1)).astype(np.uint8)
    return table[image], np.interp(image.flat[::3], [0, 50, 255], [0, 200, 255])


@case(lambda r: dict(mask=r.random((6, 7)) < 0.2), lambda r: dict(mask=np.ones((1, 3), bool)))
def encode_runs_and_crop(mask):
    flat = np.concatenate(([0], mask.flatten(order="F"), [0]))
    runs = np.nonzero(flat[1:] != flat[:-1])[0] + 1
    runs[1::2] -= runs[::2]
    (top, left), (bottom, right) = np.argwhere(mask).min(0), np.argwhere(mask).max(0) + 1
    return runs, mask[top:bottom, left:right].copy(), np.array([left, top, right, bottom], dtype=np.float32)


@case(lambda r: dict(heat=normal(r, 3, 6, 5), best=4))
def decode_peaks(heat, best):
    padded = np.pad(heat, ((0, 0), (1, 1), (1, 1)), constant_values=-np.inf)
    h, w = heat.shape[1:]
    around = np.max([padded[:, dy : dy + h, dx : dx + w] for dy in range(3) for dx in range(3)], axis=0)
    score = np.where(heat == around, heat, -9).ravel()
    order = score.argsort(kind="stable")[-best:][::-1]
    kind, y, x = np.unravel_index(order, heat.shape)
    ys, xs = np.mgrid[:h, :w]
    return np.c_[x, y, kind], np.column_stack((score[order], xs[y, x] + ys[y, x]))


@case(lambda r: dict(truth=ints(r, 5, 6, 7, dtype=np.uint8), guess=ints(r, 4, 6, 7), classes=4), close=True)
def score_segmentation(truth, guess, classes):
    known = truth < classes
    pair = classes * truth[known].astype(int) + guess[known]
    table = np.bincount(pair, minlength=classes**2).reshape(classes, classes)
    overlap = np.diag(table) / (table.sum(0) + table.sum(1) - table.diagonal())
    np.fill_diagonal(table, 0)
    return np.nanmean(overlap), table


# Science


@case(lambda r: dict(x=r.random((30, 2)) * 4, charge=eighths(r, 30, dtype=np.float64), cells=4), close=True)
def deposit_charge(x, charge, cells):
    cell, fraction = np.divmod(x, 1)
    grid = np.zeros((cells,) * 2)
    for corner in ([0, 0], [0, 1], [1, 0], [1, 1]):
        weight = np.where(corner, fraction, 1 - fraction).prod(1)
        np.add.at(grid, tuple(((cell.astype(int) + corner) % cells).T), charge * weight)
    return grid, sum(np.roll(grid, shift, axis) for shift in (-1, 1) for axis in (0, 1)) - 4 * grid


@case(lambda r: dict(f=eighths(r, 4, 5, 6), wall=r.random((5, 6)) < 0.3))
def stream_and_bounce(f, wall):
    for i, step in enumerate([(0, 1), (1, 0), (0, -1), (-1, 0)]):
        f[i] = np.roll(f[i], step, axis=(0, 1))
    f[:, wall] = f[:, wall][[2, 3, 0, 1]]
    f[[0, 1], :, 0], f[[2, 3], :, -1] = f[[2, 3], :, -1], f[[0, 1], :, 0]


@case(lambda r: dict(series=np.where(r.random((3, 12)) < 0.3, np.nan, eighths(r, 3, 12)), window=3), close=True)
def fill_gaps_and_smooth(series, window):
    source = np.where(~np.isnan(series), np.arange(series.shape[1]), 0)
    np.maximum.accumulate(source, axis=1, out=source)
    filled = np.nan_to_num(np.take_along_axis(series, source, axis=1))
    total = np.cumsum(np.insert(filled, 0, 0, axis=1), axis=1)
    spread = np.median(abs(filled - np.median(filled, axis=1, keepdims=True)), axis=1)
    return (total[:, window:] - total[:, :-window]) / window, spread, np.delete(filled, np.s_[::2], axis=1)


@case(lambda r: dict(x=r.random((12, 3)), box=1.0, cutoff=0.4, k=3), close=True)
def neighbours_in_a_periodic_box(x, box, cutoff, k):
    gap = x[:, None] - x[None]
    gap -= box * np.round(gap / box)
    distance = np.sqrt((gap**2).sum(-1))
    distance[np.diag_indices_from(distance)] = np.inf
    i, j = np.nonzero(np.triu(distance < cutoff))
    force = np.zeros_like(x)
    np.add.at(force, i, gap[i, j])
    np.subtract.at(force, j, gap[i, j])
    return force, distance.argsort(1)[:, :k], np.percentile(distance[i, j], [25, 75])
