"""Every NumPy function that can be traced gives NumPy's values, dtype and shape."""

import ml_dtypes
import numpy as np
import pytest
from agreement import assert_agrees, assert_same, sample

import tensmith as ts

EXACT = """
x + y * 2 - 1
-x // y, x % y, divmod(x, 3), abs(x), +x
x ** 2, 2 * x > y, (x > 0) & ~(y < 1) ^ (x == y)
np.where(x > 0, x, 0), np.where(x > y, 1, 2.5), np.where([True, False] * 3, x, v)
np.clip(x, -1, 2), x.clip(min=y), np.clip(x, None, 1), np.maximum(x, v)
x.sum(), x.sum(0), np.sum(x, axis=(0, 1), keepdims=True), x.sum(1, np.float64)
np.sum(x, where=y > 0), np.max(x, axis=1, where=y > 0, initial=-9), x[:, :3].prod(1)
x.min(0), np.amax(x), x.argmax(), np.argmin(x, 1, keepdims=True), np.ptp(x, 0)
(x > 0).any(1), np.all(x), np.count_nonzero(x, axis=0)
np.add.reduce(x), np.maximum.reduce(x, 1), np.add.accumulate(x, 1), np.subtract.outer(v, x)
x.cumsum(), np.cumsum(x, 0), np.cumprod(x[:3], 0)
np.diff(x), np.diff(x, 2, axis=0), np.diff(v, prepend=0), np.diff(x > 0)
x @ y.T, x @ v, np.dot(v, v), x.dot(y.T), np.dot(2, x), np.dot(x, t.mT), np.inner(x, y), np.vdot(x, y)
np.outer(v, x), np.tensordot(t, x, 2), np.tensordot(t, x, ([1], [0])), np.vecdot(x, y), np.cross(x[:, :3], y[:, 3:])
np.einsum('ij,kj->ik', x, y), np.einsum('ij,ij->i', x, y), np.einsum('ij->', x), np.einsum('ji', x)
np.einsum('...ij,j,ik->k...', t, v, y), np.einsum('bij,bkj->bik', t, t), np.einsum('i,j', v, v)
x.T, t.transpose(2, 0, 1), np.swapaxes(t, 0, -1), np.moveaxis(t, 0, 2), t.mT
x.reshape(3, -1), x.reshape((8, 3), order='F'), x.T.ravel(), x.flatten(), x[None].squeeze(), np.expand_dims(x, 1)
np.flip(x), np.fliplr(x), np.flipud(x), np.broadcast_to(v, (2, 6)), np.broadcast_arrays(x, v), np.atleast_2d(v)
x[1], x[1, 2], x[..., ::-2], x[None, 1:3, None], x[-1, ...], t[:, 1, 5:0:-3], x[5:], list(x)
x[i], x[:, i], x[[0, 3]], x[i, i], t[i % 2, :, i], t[:, i, 2], t[1, ..., i[:, None]], x[np.arange(3), i]
x[1:][np.arange(3), i]
np.take(x, i), x.take(i, 1), np.take(v, i * 5, mode='wrap'), np.take(v, i * 5, mode='clip')
np.take_along_axis(x[:3], i[:, None], 1)
np.concatenate([x, y], 1), np.stack((x, y), -1), np.vstack([x, v]), np.hstack([v, 1])
np.column_stack([v, v]), np.append(x, v)
np.split(x, 3, axis=1), np.array_split(v, 4), np.split(x, [1, 3])
np.roll(x, 2), np.roll(x, -1, 1), np.roll(x, (1, 8), (0, 1)), np.roll(v, 0)
np.tile(v, 2), np.tile(x, (2, 1, 3)), np.repeat(x, 2), x.repeat(3, 0), np.repeat(v, [0, 1, 2, 0, 1, 3])
np.pad(x, 1), np.pad(x, ((0, 2), (1, 0)), constant_values=7), np.pad(x, 2, 'edge')
np.pad(v, (0, 3), 'reflect'), np.pad(x, 1, 'wrap')
np.triu(x), np.tril(t, -1), np.diagonal(x, 1), np.trace(x), np.meshgrid(v, i)
np.zeros_like(x), np.ones_like(v, dtype=bool), np.full_like(x, 3), np.zeros(x.shape) + x, np.full(3, v[0])
np.eye(6) * v
np.asarray(x), np.array([v[0], 2]), np.array(x, dtype=np.int8), np.ascontiguousarray(x.T), x.astype(float), x.copy()
np.select([x > 2, x > 0], [x, y], -1), np.polyval([1, 0, 2], x), np.heaviside(x, 0.5), np.fabs(x), np.isclose(x, y)
np.round(x), np.round(x, 1), np.round(x * 9, -1), np.floor(x), np.sign(x), x.real, x.imag
np.nansum(np.where(y > 0, x, np.nan)), np.nan_to_num(x / y), np.isposinf(x / y)
np.nanmax(x / y, 1), np.nanmin(x)
x[[True, False, True, True]], x[np.eye(4, 6, dtype=bool)], x[[]], (x > 0) ** 2, np.sum([x, y], 0), x.copy('F')
np.lib.stride_tricks.sliding_window_view(x, (2, 3)), np.convolve(v, i), np.convolve([1, 2, 3, 4], v, 'same')
np.convolve(v, v[:2], 'valid'), np.diag(v, 1), np.diag(v, -2), np.diag(x), np.hsplit(x, 2), np.vsplit(x, [1])
np.trapezoid(x), np.trapezoid(x, v), np.trapezoid(x, y, axis=0)
x.shape, x.ndim, x.size, len(x), np.shape(x), x.nbytes, isinstance(x, np.ndarray), isinstance(x.sum(), np.generic)
x * np.float32(2), np.float64(2) * x, x + [1, 2, 3, 4, 5, 6], np.add(x, y, dtype=np.float64), x + True
""".strip().splitlines()

ROUNDED = """
np.exp(x), np.log(abs(x) + 1), np.sqrt(abs(x)), np.tanh(x), np.arctan2(x, y), np.hypot(x, y), abs(x) ** 1.5
np.sin(np.radians(x)), np.degrees(x), np.sinc(x), np.logaddexp(x, y), np.float_power(abs(x), y)
x.mean(), x.var(0), np.std(x, 1, ddof=1), np.mean(x, dtype=np.float64), np.nanmean(x / (x != 0), 0)
np.nanstd(np.where(y > 0, x, np.nan)), np.average(x), np.average(x, 1, v * v + 1), np.average(x, weights=y * y)
np.linalg.norm(x), np.linalg.norm(x, axis=1, keepdims=True)
np.linalg.norm(v, 1), np.linalg.norm(v, np.inf), np.linalg.norm(v, 3)
""".strip().splitlines()


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("expression", EXACT + ROUNDED)
def test_matches_numpy(expression, dtype):
    function = eval(f"lambda x, y, v, t, i: ({expression})", {"np": np})
    arrays = [
        sample(4, 6, dtype=dtype),
        sample(4, 6, dtype=dtype, seed=1),
        sample(6, dtype=dtype),
        sample(2, 4, 6, dtype=dtype),
    ]
    assert_agrees(function, *arrays, np.array([2, -1, 0]), rtol=1e-5 if expression in ROUNDED else 0)


def test_composites_match_their_formulas_inside_and_outside_a_jitted_function():
    def composites(x, w):
        return ts.softmax(x), ts.logsumexp(x, 0), ts.layer_norm(x, w, w), ts.rms_norm(x, eps=0.5), ts.silu(x)

    x, w = sample(5, 9), sample(9)
    centred = x - x.mean(1, keepdims=True)
    expected = (
        np.exp(x) / np.exp(x).sum(1, keepdims=True),
        np.log(np.exp(x).sum(0)),
        centred / np.sqrt(x.var(1, keepdims=True) + 1e-5) * w + w,
        x / np.sqrt((x * x).mean(1, keepdims=True) + 0.5),
        x / (1 + np.exp(-x)),
    )
    assert_same(composites(x, w), expected, 1e-12)
    assert_same(ts.jit(composites)(x, w), expected, 1e-12)


def test_scipys_erf_is_traced():
    special = pytest.importorskip("scipy.special")
    assert_agrees(lambda x: special.erf(x) + special.expit(x), sample(40, dtype=np.float32), rtol=1e-6)


def test_bfloat16_is_that_of_ml_dtypes():
    x = sample(33, dtype=ml_dtypes.bfloat16)
    assert_same(ts.jit(lambda x: x * x + x)(x), x * x + x)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16, np.float32, np.float64])
def test_extremes_are_found_among_special_values(dtype):
    tiny, most = ml_dtypes.finfo(dtype).smallest_subnormal, ml_dtypes.finfo(dtype).max
    specials = np.array([0.0, -0.0, tiny, -tiny, 1, most, -most, np.inf, -np.inf, np.nan], dtype)
    triples = specials[np.indices((10, 10, 10)).reshape(3, -1).T]
    x = np.repeat(triples, 7, axis=1)

    def extremes(x):
        return x.argmax(1), x.argmin(1), x.max(1), x.min(1)

    for ours, theirs in zip(ts.jit(extremes)(x), extremes(x.astype(float)), strict=True):
        np.testing.assert_array_equal(ours.astype(float), theirs)


@pytest.mark.parametrize("length", [1, 255, 256, 65535, 65536])
def test_positions_reach_both_ends_of_a_row_of_bytes(length):
    x = np.zeros((3, length), np.int8)
    x[1, -1] = x[2, length // 2 :] = 1
    assert ts.jit(lambda x: x.argmax(1))(x).tolist() == [0, length - 1, length // 2]
