"""A line or more for each word of the vocabulary. A line that ends in `# close` may round otherwise than NumPy."""
# ruff: noqa: E501

# Tried with every type.
ON_ANY_TYPE = """
x.shape, x.ndim, x.size, x.itemsize, x.nbytes, np.shape(t), np.ndim(t), np.size(t), np.size(t, 1), len(x)
x.item(1), x.item(0, -1), z.item(), s.item()
v[:2].tolist()
np.array(x), np.array(x, copy=None), np.array(v, ndmin=3), np.array([v, w]), np.array([[s, s], [z, s]])
np.array(x, np.float64, copy=False)
np.asarray(x), np.asanyarray(xt), np.asarray(s), np.asarray(xt, order="C"), np.asarray(x, dtype=bool)
np.ascontiguousarray(x), np.ascontiguousarray(xs), np.ascontiguousarray(z), np.asfortranarray(xt), np.asfortranarray(x)
np.copy(xt), xt.copy(), x.copy("F"), s.copy(), np.copy(s)
x.astype(np.complex128), x.astype(bool), x.astype(x.dtype, copy=False), np.astype(x, np.complex64), s.astype("c16")
x.astype(np.float32, casting="safe")
np.zeros_like(x), np.ones_like(xt), np.full_like(x, 3), np.full_like(v, s, shape=(2, k)), np.empty_like(x).shape
np.zeros((k, 3), x.dtype), np.ones(len(x), dtype=x.dtype), np.full(x.shape, u), np.full(k, s), np.empty((k, 0), x.dtype)
np.eye(len(x), dtype=x.dtype), np.eye(3, len(x), n, x.dtype), np.identity(k, x.dtype), np.tri(*x.shape, k=-1, dtype=x.dtype)
np.meshgrid(v, u), np.meshgrid(v, u, w, indexing="ij"), np.meshgrid(v, u, sparse=True), np.meshgrid(v)
x.T, t.mT, np.matrix_transpose(t), t.transpose(1, 2, 0), t.transpose((2, 0, 1)), t.transpose(), np.permute_dims(t), s.T
np.transpose(t, (0, 1))
np.swapaxes(t, 0, -1), t.swapaxes(1, 1), np.moveaxis(t, 0, -1), np.moveaxis(t, (0, 1), (2, 0)), np.rollaxis(t, 2, 1)
np.moveaxis(x, 2, 0)
np.expand_dims(x, 1), np.expand_dims(x, (0, -1)), np.expand_dims(s, 0), x.squeeze(), np.squeeze(x[None], 0)
np.squeeze(x, 0)
np.atleast_1d(s), np.atleast_2d(v, x), np.atleast_3d(z, v, x, t)
np.flip(t), np.flip(t, 1), np.flip(t, (0, 2)), np.flipud(x), np.fliplr(x), np.flip(z)
np.rot90(x), np.rot90(x, k), np.rot90(t, n, (2, 1)), np.rot90(x, 3), np.rot90(x, 4)
np.broadcast_to(u, (k, 3, len(u))), np.broadcast_to(s, 3), np.broadcast_arrays(v[:, None], u, x), np.broadcast_shapes(x.shape, (2, 1, 1))
np.broadcast_to(v, x.shape)
np.lib.stride_tricks.sliding_window_view(x, (k, 3)), np.lib.stride_tricks.sliding_window_view(x, (k, k), (1, 1))
np.lib.stride_tricks.sliding_window_view(x, 1, axis=0)
np.lib.stride_tricks.as_strided(x, (max(len(x) - 1, 0), k, x.shape[1]), (x.strides[0], *x.strides)), xs.strides
np.trim_zeros(v), np.trim_zeros(u, "f"), np.trim_zeros(np.r_[v, 0, 0].astype(v.dtype), "b"), np.trim_zeros(v * 0)
np.trim_zeros(np.pad(x, 1)), np.trim_zeros(np.pad(x, 2), "f", 1), np.trim_zeros(x * 0)
np.fft.fftshift(x), np.fft.ifftshift(t, (1, -1)), np.fft.fftshift(xs, axes=0)
np.einsum("ji", x), np.einsum("ii->i", sq), np.einsum("ii", sq), np.einsum("...j -> j...", t), np.einsum("i...->...", t), np.einsum("", z)
np.einsum("ij,j", x, u, optimize=True), np.einsum("i,j->ij", v, u), np.einsum("...j,...j->...", t, x), np.einsum("i,i,i", v, w, keep)
np.einsum("ii->i", sq)[:] = s; np.einsum("ij->i", x, out=v)
np.einsum("bij,i->jb", t, v), np.einsum("iij->j", sq[:, :, None] * u)
np.einsum("ii", x)
np.einsum("ij->ik", x)
np.einsum("ij,i", x)
x.flags.c_contiguous, xt.flags["C_CONTIGUOUS"], xt.flags.f_contiguous, xs.flags.c_contiguous
np.broadcast_arrays(x, y)[0][:1] = s
np.kron(x, y[:2]), np.kron(v, t), np.block([[x, y], [u, u]]), np.block([v, s]), np.block([[t], [t]])
np.unstack(t), np.unstack(x[:, :2], axis=1)
x.reshape(-1), xt.reshape(-1), np.reshape(t, (2, -1)), x.reshape(x.shape[::-1], order="F"), x.reshape(-1, copy=True), s.reshape(1)
xs.reshape(-1, copy=False)
x.reshape(k, -1)
x.ravel(), xt.ravel(), np.ravel(xt, "F"), xs.ravel(), x.flatten(), x.flatten("F"), z.ravel()
xt.flat[1::2] = s; xs.flat[p] = s; xt.flat[p] + zero
r = x.flat[1:3]; r[:] = s; xs.flat[mask.ravel()] = [1, 0]; v.flat = w[:2]; r
np.resize(x, (k, 17)), np.resize(v, 2)
x.view(), x.view(np.uint8), x.view(np.uint8).view(x.dtype)
x[:, : x.shape[1] // 4 * 4].view(np.uint32)
xs.view(np.int16)
x.view(np.uint8)[:, :1] = 1
x.real, x.imag, np.real(s), np.imag(s), np.real(xs), np.imag(xs)
x.real[0] = 1; x.real += x.imag; x.real
x.imag[:1] = 2
np.concatenate([x, y, xs]), np.concatenate((x, xt), 1), np.concat([x, v], axis=None), np.concatenate(t), np.concatenate([v, [1, 0]])
np.concatenate([x, x.T])
np.concatenate([x[row:] for row in range(12)]), np.hstack([x, y[:, k:], xs] * 4)
np.concatenate([x, y], out=t.reshape(2 * len(x), x.shape[1]))
np.append(x, s), np.append(x, y, axis=0), np.append(v, [0, 1]), np.append(0, v)
np.stack([x, y, xs]), np.stack((x, xt), -1), np.stack([s, z]), np.stack([v, w], dtype=np.complex128)
np.stack([v, u])
np.hstack([v, u, s]), np.hstack([x, y]), np.vstack([u, x]), np.dstack([x, y]), np.dstack([v, w]), np.column_stack([v, x, w])
np.r_[0, v, s], np.r_[x, y], np.r_[1:k + 3, v], np.c_[v, w], np.c_[x, v], np.r_[True, v[1:] != v[:-1]]
np.split(t, 2), np.split(x, [1, k, n, 99], axis=1), np.array_split(x, 3), np.hsplit(x, [1]), np.vsplit(x, [k]), np.dsplit(t, [1])
np.split(x, 2)
np.split(v, p[:3])
np.delete(x, 0, 0), np.delete(x, i, 0), np.delete(x, slice(None, None, 2), 1), np.delete(x, n)
np.delete(v, keep), np.delete(v, [])
np.insert(v, 0, s), np.insert(x, len(x), s, axis=0), np.insert(x, 0, v, axis=1), np.insert(v, [0], w), np.insert(x, i, s, 0)
np.insert(v, n, s), np.insert(v, [1, 0, 1], w[:3])
np.insert(v, p[:1], w), np.insert(x, p[:1], y[:2], 0)
np.pad(x, 1, constant_values=np.nan)
np.pad(x, 1), np.pad(x, (k, 0)), np.pad(x, ((0, 1), (k, 3)), constant_values=((1, 0), (s, 1))), np.pad(v, [(1, 2)], constant_values=s)
np.pad(x, (k, 9), "edge"), np.pad(x, (k, 19), "wrap")
np.pad(x, (k, 19), "reflect"), np.pad(x, ((11, k), (0, 0)), mode="symmetric")
np.pad(x, 1, "maximum"), np.pad(x, (0, k), "minimum")
np.pad(x, 1, "mean"), np.pad(v, k, "median") # close
np.pad(x, n)
np.roll(x, 1), np.roll(x, n, 0), np.roll(xs, (k, -11), (0, 1)), np.roll(x, (1, 2), 1), np.roll(t, 1, (1, 2)), np.roll(s, 1)
np.tile(x, 2), np.tile(v, (k, 3)), np.tile(t, (k, 1)), np.tile(s, k), np.tile(x, 0), np.tile(x, 1)
np.repeat(x, 2), np.repeat(xs, k, 0), x.repeat(zero, axis=1), np.repeat(s, 3), np.repeat(v, [2])
np.repeat(x, counts, 0), np.repeat(v, counts), np.repeat(v, keep), np.repeat(v, counts[:1])
np.repeat(v, counts - 1)
np.repeat(u, counts)
np.take(x, i), np.take(x, i, 0), x.take(ij, axis=1), np.take(v, 0), np.take(x, 0, 0), np.take(v, [True, False])
np.take(x, far, 0, mode="wrap"), np.take(x, far, mode="clip")
np.take(v, far)
np.take(x, far[:1] + 30, 1)
np.take(x, far, 0, mode="clip")
np.take(x, i[: len(x)], 0, y[:6])
np.put(xt, i, v); x.put(far, s, mode="wrap"); np.put(xs, far, w[:2], "clip")
np.take_along_axis(x, ij, 1), np.take_along_axis(x, ij[:1], -1), np.take_along_axis(x, i, None)
np.put_along_axis(x, ij, s, 1); np.put_along_axis(xs, ij[:, :1], v[:, None], axis=1)
np.choose(counts % 2, [v, w]), np.choose(mask, t), counts.choose([v, w, s], mode="wrap"), np.choose(counts, [v, 1], mode="clip")
np.choose(counts, [v, w])
np.nonzero(t), x.nonzero(), np.nonzero(v), np.flatnonzero(xt), np.argwhere(x), np.argwhere(z), np.where(x)
np.nonzero(z)
np.count_nonzero(x), np.count_nonzero(t, axis=(0, 2)), np.count_nonzero(x, 1, keepdims=True)
np.where(mask, x, u), np.where(x, 1, y), np.where(flag, s, z), np.where(keep, v, 0.5), np.where(keep, 1, 2)
np.select([mask, ~mask & (x == y)], [x, u], s), np.select([keep], [v])
np.compress(keep, x, 0), x.compress(keep), np.compress(keep[:2], v), np.extract(mask, xt)
np.putmask(xt, mask, v); np.putmask(x, y, s); np.place(xs, mask, u)
np.copyto(x, u); np.copyto(xs, y, where=mask); np.copyto(xt, 1.5, casting="unsafe"); y.fill(s); v.fill(1)
np.copyto(x, 1.5)
x.diagonal(), np.diagonal(t, k, 1, 2), np.diagonal(t, n, 2, 0), np.diag(x, -1), np.diag(v), np.diag(v, n), np.diagflat(x[:2], 1)
np.trace(x), t.trace(1, 1, 2)
np.fill_diagonal(x, s); np.fill_diagonal(sq, u); np.fill_diagonal(xt, [1, 0])
np.tril(x), np.triu(t, k), np.tril(xs, n), np.triu(v)
sq[np.triu_indices_from(sq, 1)], x[np.tril_indices_from(x, -1)], sq[np.diag_indices_from(sq)]
x[np.ix_(i, [0, 0])], x[np.ix_(keep, ij[0])]
x.sum(), np.sum(t, 1), xt.sum(-1, keepdims=True), t.sum((0, 2)), np.sum(x, ()), np.sum(z), x.sum(dtype=np.complex128)
np.sum(x, 0, where=mask, initial=1), np.add.reduce(x), np.add.reduce(t, None), np.sum([s, z]), np.sum(s, 0)
x.sum(1, out=v)
np.sum(x, 2)
x[:3].prod(0), np.prod(x[:2, :2]), np.multiply.reduce(t) # close
x.max(), np.min(xn), np.amax(xn, 0), np.amin(t, (0, 1), keepdims=True), xt.min(1), np.max(t, 0)
x.max(0, initial=1), np.min(x, where=mask, initial=1)
x.max(0)
x.any(), np.all(x), np.any(t, (0, 2)), x.all(0, keepdims=True), np.all(x, where=mask), np.any(xn, 1)
x.argmax(), np.argmin(xn), np.argmax(xn, 0), xt.argmin(1, keepdims=True), np.argmax(t, keepdims=True), np.argmax(z)
x.argmax(0)
x.cumsum(), np.cumsum(t, 1), xt.cumsum(-1), np.cumsum(z), np.cumsum(v, dtype=np.complex128), np.cumsum(v, out=w)
np.cumulative_sum(v, include_initial=True), np.cumulative_sum(x, axis=1), np.cumulative_prod(v[:3], include_initial=True) # close
np.cumprod(x[:3], 0), v[:3].cumprod(), np.nancumprod(vn[:3]), np.nanprod(vn[:3]) # close
x.mean(), np.mean(t, 1), xt.mean((0, 1), keepdims=True), np.mean(x, 0, where=mask), np.mean(xn, 1), np.mean(z) # close
x.var(), np.var(t, 1), np.std(x, 0, ddof=1), xt.std(1, keepdims=True) # close
np.nanmean(xn), np.nanmean(xn, 0), np.nanvar(xn, 1), np.nanstd(xn) # close
np.nansum(xn), np.nansum(xn, 0, keepdims=True), np.nancumsum(xn, 1)
np.nanmax(xn), np.nanmin(xn, 0), np.nanmax(xn, 1, keepdims=True)
np.nanargmax(xn), np.nanargmin(xn, 0)
np.average(x), np.average(x, 0, counts + 1), np.average(x, weights=mask + 1.0) # close
np.ptp(x), np.ptp(t, 1, keepdims=True)
np.linalg.norm(x), np.linalg.norm(x, axis=1, keepdims=True), np.linalg.norm(v, 1), np.linalg.norm(x, np.inf, 0), np.linalg.norm(v, 0) # close
np.diff(x), np.diff(x, 2, 0), np.diff(v, prepend=0), np.diff(x, axis=0, prepend=s, append=y), np.diff(v, 0)
np.ediff1d(x), np.ediff1d(v, s, w)
np.clip(x, y, 1), x.clip(max=u), np.clip(xn, 0, None), np.clip(x, s, z), np.clip(s, 0, 1), np.clip(x, min=-0.5, max=f)
np.clip(x, n, 300), np.clip(x, -(2**40), big), np.clip(v, 1, 0, out=w)
np.round(a), x.round(1), np.around(x, -1), np.round(s)
np.isposinf(a), np.isneginf(a)
np.nan_to_num(a), np.nan_to_num(a, nan=2, posinf=3, neginf=-4), np.nan_to_num(xn, copy=False)
np.isclose(a, b), np.isclose(x, y, 0.5, 0.25), np.allclose(xn, xn, equal_nan=True), np.allclose(x, y)
np.array_equal(x, y), np.array_equal(x, x), np.array_equal(v, u), np.array_equal(x, v), np.array_equal(xn, xn, equal_nan=True)
np.angle(x), np.angle(x, deg=True) # close
np.outer(v, x), np.cross(x[:, :3], y[0, :3])
np.packbits(x), np.packbits(x, 0), np.packbits(t, -1, "little")
np.unpackbits(x), np.unpackbits(np.pad(x, (0, 1)), 1, 43), np.unpackbits(x, 0, n, "little")
np.sort(xn), np.sort(xn, 0), np.sort(t, None), np.sort(a), np.sort(v, kind="stable"), np.sort(xs, stable=True)[:, :k]
np.argsort(xn, stable=True), t.argsort(1, "stable"), np.argsort(a, kind="stable"), np.argsort(x, None, "stable")[:k], np.argsort(z)
np.argsort(a, stable=True)[-k:], np.argsort(xn, None, stable=True)[::-1][:3], np.sort(b)[-3], np.sort(xn, None)[n:], np.sort(x, 0)[-1:]
np.argsort(np.append(x[mask], -0.0), stable=True)[-k:], np.sort(x[mask])[:k], np.sort(np.tile(v, 9))[k], np.argsort(-abs(b.real * 1.0), stable=True)[-20::3]
xn.sort(); xs.sort(0)
np.partition(xn, 0)[:, 0], np.partition(vn, n)[n], np.sort(v[np.argpartition(v, k)[:k]]), np.sort(v[v.argpartition(-k)[-k:]])
v.partition(1); v[:1].sort(); v[2:].sort()
np.partition(v, 99)
np.lexsort((v, w)), np.lexsort(x.T[:3]), np.lexsort(t, axis=0)
np.searchsorted(np.sort(vn), xn), np.sort(v).searchsorted(s, "right"), np.searchsorted(v, u, sorter=np.argsort(v)), np.searchsorted(np.sort(v), f)
np.digitize(xn, np.sort(v)), np.digitize(x, np.sort(v)[::-1], True), np.digitize(s, [0, 1])
np.digitize(x, v)
np.interp(xn, np.arange(len(v)) - 1, v), np.interp(u, [-1, 0.5], [2, 4], left=9, right=f), np.interp(s, [0], [3]) # close
np.median(x), np.median(xn, 0), np.median(t[0, :, None], (0, 2), keepdims=True)
np.nanmedian(xn), np.nanmedian(xn, 0), np.nanmedian(t, (0, 2), keepdims=True)
np.quantile(x, 0.3), np.percentile(xn, [10, 50], 1), np.quantile(x, f, 0, method="lower", keepdims=True), np.percentile(v, 100) # close
np.unique(xn), np.unique(x, True, True, True), np.unique(vn, return_counts=True), np.unique(vn, equal_nan=False)
np.unique(x[:, :2], True, True, True, 0), np.unique(t[:, :2], axis=2)
np.isin(x, v), np.isin(xn, vn, invert=True), np.isin(x, [1, 0]), np.isin(s, x), np.isin(x, s), np.isin(v, a), np.isin(a, v)
np.union1d(x, v), np.intersect1d(x, v), np.intersect1d(u, v, return_indices=True), np.setdiff1d(x, v), np.setxor1d(u, v)
np.bincount(np.append(counts, 1), np.append(v, s), 5), np.bincount([2, 0, 2], weights=[s, z, s])
np.histogram(x, 4), np.histogram(x, k, (-1, 1)), np.histogram(xn, [-1, 0, 0.5, 1]), np.histogram(v, 3, density=True, weights=counts + 1.0) # close
np.histogram2d(np.pad(v, 1), np.pad(w, 1), k), np.histogram2d(v, w, (3, [-1, 0, 1]), [(-1, 1), None], True, counts + 1.0), np.histogram2d(v, counts, [0, 1, 1, 3]) # close
x + y, x * 2, 1 - x, x / y, x // k, x % 3, x**2, -x, +x, abs(x), s + s, z * z, x + f # close
x == y, x != 1, x < u, x <= 0.5, x > n, x >= k, x == big, huge > x, x < -1, x != 300
x & y, x | 1, x ^ k, ~x, x << 1, x >> k
x + 300
x + n
x += y; x -= 1; x *= s; z += 1; v[1:] += v[:-1]; x
x /= 2
x //= k; x %= 3; x **= 2
x &= y; x |= 1; x ^= u; x <<= 1; x >>= k
v += x
np.add(x, 1, out=y), np.multiply(u, s, xt), np.maximum(x, y, out=xs, where=mask), np.add(x, y, dtype=np.complex128)
np.true_divide(x, 2), np.mod(x, 2), np.pow(x, 2), np.atan2(x, y), np.divmod(x, y), np.abs(x), np.fix(x) # close
np.conj(x), x.conj(), x.conjugate()
np.radians(x), np.degrees(x), np.asin(x), np.acos(x), np.atan(x) # close
np.bitwise_not(x), np.bitwise_invert(x), np.bitwise_left_shift(x, 1), np.bitwise_right_shift(x, 1)
int(s), float(z), bool(s), complex(s), bool(v[:1])
bool(x)
sum(v), sum(keep), sum(x, u), sum(v, 0.5), any(v), all(x[:, :1]), sum([x, y], xs)
any(x)
x == None, x != None, k == None
min(s, z[()]), max(v), min(v), max(s, v[0], w[0])
"""

# Tried with pairs of types.
ON_TWO_TYPES = """
np.result_type(v, o) == np.promote_types(v.dtype, o.dtype), np.can_cast(v.dtype, o.dtype), np.can_cast(v.dtype, o.dtype, "same_kind")
v + o, v * o[:1], np.where(keep, v, o), np.concatenate([v, o]), np.maximum(v, o)
v / o, np.hypot(v.real, o.real) # close
a < b, a == b, a >= b
v += o
np.isin(v, o), np.isin(a[::9], o[:9]), np.searchsorted(np.sort(v), o)
np.add.at(v, counts, o * o)
np.maximum.at(v, counts, o)
"""

# Tried once, with float32.
ON_ONE_TYPE = """
np.arange(k), np.arange(len(x)), np.arange(n, k), np.arange(9, n, n), np.arange(n), np.arange(1, 9, k, np.uint8), np.arange(stop=k)
np.arange(counts.sum()), np.arange(p[0], p[1] + 5), np.arange(k, dtype=np.float32), np.arange(0, len(x), 2, dtype=np.int32)
np.arange(f), np.arange(0, 1, 0.1), np.arange(1, n, -f), np.arange(0.5, 7, 0.3, np.float32), np.arange(s, 3), np.arange(0.5, 7, 1.5, int)
np.arange(0, 5, zero)
np.nanquantile(xn, 0.3), np.nanpercentile(xn, 70, 1), np.nanquantile(xn, f, 0, method="higher", keepdims=True) # close
np.nanpercentile(np.pad(xn, 1), [[10, 50]], 1), np.nanquantile(np.pad(counts, 1), [0.2, 1]) # close
np.quantile(np.arange(11), np.float32(0.7), method="lower"), np.nanpercentile(np.arange(11.0), np.float32(70), method="lower")
np.piecewise(x, [x < 0, x > 1], [np.negative, lambda part: part * f, 9]), np.piecewise(v, [v > 0], [lambda part, by: part + by], k), np.piecewise(z, z > 0, [1, s])
np.piecewise(v, [v > 0], [1, 2, 3])
np.piecewise(np.pad(v, 1), np.pad(keep, 1), [np.abs, 1])
np.histogram2d(v, w, [3])
np.tri(n, 2), np.triu_indices(len(x) - 1), np.quantile(counts, [0, 1]), x.max(where=True), x.max(1, out=counts)
np.power(counts, counts - 1, out=counts, where=counts > 0)
np.zeros(k, device=v.device), np.ones_like(v, device="cpu"), [0] * np.prod([k, 2])
r = np.array([[1.5, 0], [0, -2]], np.float32); r = r / r.sum(); [v * e for e in r.ravel() if e], [e for e in range(np.cumsum([1, k])[1])]
np.linspace(0, 1, len(x)), np.linspace(n, f, 7, False), np.linspace(s, 2, 5), np.linspace(v, w, 3, axis=1), np.linspace(0, 9, 4, dtype=int)
np.hanning(len(x)), np.hamming(len(x)), np.hanning(n) # close
np.linspace(0, 1, len(x) + 2, retstep=True)
np.indices(x.shape), np.indices((k, 3), np.int32, True), np.mgrid[: len(x), 1:4], np.ogrid[:k, :3], np.mgrid[0:1:5j]
np.triu_indices(len(x), 1), np.tril_indices(k, 0, 4), np.diag_indices(k, 3)
np.ravel_multi_index((p, p), sq.shape), np.ravel_multi_index((far, p), (3, 4), ("wrap", "clip"), "F"), np.ravel_multi_index((1, 1), (k, 3))
np.ravel_multi_index((far, p), (3, 4))
np.unravel_index(p, t.shape), np.unravel_index(ij, x.shape, order="F"), np.unravel_index(x.argmax(), x.shape)
np.unravel_index(far, (3, 4))
np.bincount(counts), np.bincount(p, minlength=k), np.bincount(keep), np.bincount(counts.astype(np.uint8), minlength=9)
np.bincount(far)
np.zeros(n)
np.zeros((k, counts.sum()), int), x[: counts.sum()], np.full(k, 7), np.ones((), "f4"), np.zeros((2, 3), order="F")
np.full(k, 300, np.uint8)
np.array([k, f, flag]), np.array([[k, 1], [len(x), n]], np.int32), np.array([]), np.array(k), np.array([huge]), np.array([1j, 2])
np.array([v, u])
np.pi * v, np.e + v, np.inf * v, v + np.nan, v[np.newaxis]
np.bool(k), np.bool_(zero), np.int8(n), np.int16(f), np.int32(k), np.int64(s), np.intc(k), np.intp(v), np.int_(k), np.long(k)
np.uint8(k), np.uint16(k), np.uint32([k, 1]), np.uint64(huge), np.uintp(k), np.uint(k), np.complex64(f), np.complex128(s)
np.byte(k), np.short(k), np.ubyte(k), np.ushort(k), np.uintc(k), np.ulong(k), np.csingle(f), np.cdouble(f), v.astype("double")
v.astype(np.longlong), p.astype(np.ulonglong), p.astype("q"), p.astype("intp")
np.float16(f), np.float32(k), np.float64(v), np.half(s), np.single(big), np.double(huge), v.dtype.type(k), np.zeros(k, np.dtype("u2"))
v.astype(ml_dtypes.bfloat16), v.astype(ml_dtypes.float8_e4m3fn), v.astype(ml_dtypes.float8_e5m2), v + float(ml_dtypes.finfo(ml_dtypes.bfloat16).eps)
np.uint8(n)
np.nanmean(x, where=y)
p[0] = np.int64(big)
p[:] = np.float32(big)
p.fill(np.float64(np.nan) * f)
np.array([np.uint64(huge)], np.int64)
p[:2] = np.int64(n); p[[3]] = np.int64(big); p[4] = np.float32(f * 9); x[np.True_], x[np.False_]
v[keep] = t
x[:huge], x[-big:big:big], x[::-big], x[[]], x[()], z[()], z[...], s[None], x[True, True], x[np.array(1), :2]
r = np.zeros((3, 4)); q = r[1]; q[:] = k; r, q, r.T
r = x * 2; r.reshape(-1)[:1] = 1; r
r = np.argsort(v, stable=True); q = r[:2]; r[:1] = 99; v[q]
np.broadcast_to(v, (2, len(v)))[0] = 1
np.iinfo(p.dtype).max, np.iinfo(np.int8).min, np.iinfo(np.uint16).bits, v.dtype.itemsize, v.dtype.kind == "f", v.dtype.name == "float32"
np.finfo(v.dtype).min, np.finfo(np.float16).max, np.finfo(float).eps, np.finfo(v.dtype).tiny, np.finfo(np.float16).smallest_normal
k + n, k - n, k * n, n // k, n % k, k // n, k % n, k / n, k**3, k**n, 2**k, n << k, n >> 1, k & n, k | n, k ^ n, -k, +k, ~k, abs(n)
k < n, k <= f, k == 2, k != 2.0, flag + flag, flag & True, big > huge, huge - big, big * 4 >> 3, (big + big) // 4, huge % 1000
f + k, f * n, k / f, n // f, n % f, f**k, -f, abs(-f), int(f * 10), int(-f), float(k), bool(zero), complex(k, f), operator.index(k)
min(k, n), max(k, n, len(x)), min([f, 0.5]), max(counts.sum(), np.int64(1)), int(min(k, counts.sum())), max(f, -f), float("-inf")
x[range(len(x)), ij[:, 0]], x[range(1, len(x), k)], x[:, range(0)], x[range(len(v[keep]))]
x[range(0, 1, zero)]
x[range(f)]
math.sqrt(k), math.exp(n), math.exp2(f), math.expm1(f), math.log(k), math.log(8, k), math.log2(huge), math.log10(f), math.log1p(f), math.pow(n, k) # close
math.sin(s), math.cos(f), math.tan(f), math.sinh(f), math.cosh(f), math.tanh(f), math.asin(f), math.acos(f), math.atan(n), math.atan2(n, f) # close
math.radians(k), math.degrees(f), math.erf(f), math.hypot(k, f, 1), math.tau * k # close
math.floor(s), math.ceil(f), math.trunc(-f), math.floor(big), math.fabs(n), math.fmod(n, k), math.copysign(k, n), math.isnan(f), math.isinf(s), math.isfinite(k)
math.log(zero)
math.pow(zero, n)
math.pow(n, f)
math.pow(k, 9999)
k // zero
k / zero
k << n
counts ** counts, 2.0 ** counts, counts ** k
counts ** (counts - 1)
"""


def lines_of(text):
    return text.strip().splitlines()
