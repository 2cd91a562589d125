"""The layers, against plain loops and NumPy. The samples are exactly summable, so most results are identical."""

import itertools

import numpy as np
import pytest
from agreement import assert_agrees, assert_same, sample

import tensmith as ts


def taps_of(window, stride, dilation, counts):
    """Each tap of a window, and the pixels that it meets."""
    for tap in itertools.product(*map(range, window)):
        ranges = zip(tap, stride, dilation, counts, strict=True)
        yield tap, tuple(slice(t * d, t * d + (n - 1) * s + 1, s) for t, s, d, n in ranges)


def plain_conv(x, w, stride, padding, dilation, groups):
    x = np.pad(x, [(0, 0), (0, 0), *padding])
    counts = [
        (n - (k - 1) * d - 1) // s + 1 for n, k, s, d in zip(x.shape[2:], w.shape[2:], stride, dilation, strict=True)
    ]
    y = np.zeros((len(x), len(w), *counts), x.dtype)
    for (tap, pixels), o, c in itertools.product(
        taps_of(w.shape[2:], stride, dilation, counts), range(len(w)), range(w.shape[1])
    ):
        y[:, o] += x[:, o // (len(w) // groups) * w.shape[1] + c, *pixels] * w[o, c, *tap]
    return y


def plain_conv_transpose(x, w, stride, padding, dilation, groups, extra):
    whole = [
        (n - 1) * s + (k - 1) * d + 1 + extra
        for n, k, s, d in zip(x.shape[2:], w.shape[2:], stride, dilation, strict=True)
    ]
    y = np.zeros((len(x), w.shape[1] * groups, *whole), x.dtype)
    for (tap, pixels), c, o in itertools.product(
        taps_of(w.shape[2:], stride, dilation, x.shape[2:]), range(len(w)), range(w.shape[1])
    ):
        y[:, c // (len(w) // groups) * w.shape[1] + o, *pixels] += x[:, c] * w[c, o, *tap]
    return y[..., *(slice(before, n - after) for (before, after), n in zip(padding, whole, strict=True))]


def last(x):
    return np.ascontiguousarray(np.moveaxis(x, 1, -1))


def spatial_first(w):
    return np.ascontiguousarray(np.moveaxis(w, (0, 1), (-1, -2)))


# The image, the weight, stride, padding, dilation and groups.
CONVOLUTIONS = [
    ((2, 5, 9, 11), (19, 5, 3, 3), (1, 1), [(1, 1), (1, 1)], (1, 1), 1),
    ((1, 3, 17, 13), (8, 3, 5, 4), (2, 3), [(2, 0), (1, 3)], (1, 1), 1),
    ((1, 6, 11, 8), (10, 3, 3, 2), (2, 1), [(0, 0), (1, 0)], (2, 3), 2),
    ((2, 7, 6, 7), (9, 7, 1, 1), (2, 2), [(0, 0), (0, 0)], (1, 1), 1),
    ((1, 18, 7, 9), (18, 1, 3, 3), (2, 2), [(1, 1), (1, 1)], (1, 1), 18),
    ((1, 3, 9, 9), (6, 1, 8, 7), (1, 1), [(1, 0), (0, 0)], (1, 1), 3),
    ((3, 4, 30), (6, 4, 5), (4,), [(2, 1)], (2,), 1),
    ((1, 2, 4, 5, 6), (3, 2, 2, 3, 2), (1, 2, 1), [(0, 1), (1, 1), (0, 0)], (1, 1, 2), 1),
]


@pytest.mark.parametrize(("image", "filters", "stride", "padding", "dilation", "groups"), CONVOLUTIONS)
def test_convolutions_match_plain_loops(image, filters, stride, padding, dilation, groups):
    x, w, bias = (sample(*shape, dtype=np.float32) for shape in (image, filters, filters[:1]))
    settings = (stride, padding, dilation, groups)
    y = plain_conv(x, w, *settings)
    assert_same(ts.conv(x, w, bias, *settings), y + bias.reshape(-1, *[1] * len(stride)))
    assert_same(ts.conv(last(x), spatial_first(w), None, *settings, channels_last=True), last(y))

    # An infinity must reach just the pixels that it should.
    y = sample(*y.shape, dtype=np.float32)
    y.flat[y.size // 2] = np.inf
    expected = plain_conv_transpose(y, w, *settings, 1)
    assert_same(ts.conv_transpose(y, w, None, *settings, output_padding=1), expected)


def test_same_padding_puts_the_odd_element_where_the_mode_says():
    x, w = sample(1, 2, 8, dtype=np.int32), sample(3, 2, 3, dtype=np.int32)
    assert_same(ts.conv1d(x, w, stride=2, padding="same"), plain_conv(x, w, (2,), [(0, 1)], (1,), 1))
    assert_same(ts.conv1d(x, w, stride=2, padding="same_lower"), plain_conv(x, w, (2,), [(1, 0)], (1,), 1))
    y = sample(1, 4, 3)
    assert_same(
        ts.conv_transpose(y, spatial_first(w), stride=2, padding="same", channels_last=True),
        last(plain_conv_transpose(y.mT, w, (2,), [(0, 1)], (1,), 1, 0)),
    )


@pytest.mark.parametrize(
    ("window", "stride", "pad", "dilation", "ceil_mode", "counts"),
    [(2, None, 0, 1, False, (4, 5)), (3, 2, 1, 1, True, (5, 6)), (2, 3, 1, 2, True, (4, 4))],
)
def test_pools_match_plain_loops(window, stride, pad, dilation, ceil_mode, counts):
    x = sample(2, 3, 9, 10)

    def windows(margin):
        padded = np.pad(x, [(0, 0)] * 2 + [(pad, pad)] * 2, constant_values=margin)
        padded = np.pad(padded, [(0, 0)] * 2 + [(0, 4)] * 2, constant_values=np.nan)
        taps = taps_of([window] * 2, [stride or window] * 2, [dilation] * 2, counts)
        return [padded[..., *pixels] for _, pixels in taps]

    settings = (window, stride, pad, dilation)
    assert_same(ts.max_pool(x, *settings, ceil_mode=ceil_mode), np.nanmax(windows(np.nan), 0))
    assert_same(
        ts.avg_pool(last(x), *settings, ceil_mode=ceil_mode, channels_last=True), last(np.nanmean(windows(np.nan), 0))
    )
    assert_same(ts.avg_pool(x, *settings, ceil_mode=ceil_mode, count_include_pad=True), np.nanmean(windows(0), 0))


def test_max_pool_of_integers_ignores_its_padding():
    assert_same(ts.max_pool(np.full((1, 1, 2), -128, np.int8), 2, 1, 1), np.full((1, 1, 3), -128, np.int8))


def test_batch_norm_follows_its_formula():
    x, (mean, root, weight, bias) = sample(2, 5, 3), sample(4, 5)
    expected = (x.mT - mean) / np.sqrt(root**2 + 0.5) * weight + bias
    assert_same(ts.batch_norm(x, mean, root**2, weight, bias, eps=0.5), expected.mT, rtol=1e-14)


def test_resizing_matches_interpolation():
    x = sample(2, 7, 5)

    def interpolated(x, axis, places):
        return np.apply_along_axis(lambda line: np.interp(places, range(len(line)), line), axis, x)

    aligned = interpolated(interpolated(x, 1, np.linspace(0, 6, 4)), 2, np.linspace(0, 4, 19))
    assert_same(ts.resize(x, (2, 4, 19), "linear", coordinates="align_corners"), aligned, rtol=1e-14)
    assert_same(ts.resize(x, (2, 7, 8), "linear"), interpolated(x, 2, (np.arange(8) + 0.5) * 5 / 8 - 0.5), rtol=1e-14)
    nearest = ts.resize(x, (2, 14, 3), coordinates="asymmetric", rounding="floor")
    assert_same(nearest, x.repeat(2, 1)[..., [0, 1, 3]])


def test_pixels_move_as_defined():
    x = sample(2, 8, 4, 6, dtype=np.int16)
    assert_same(ts.upsample(x, (2, 3)), x.repeat(2, 2).repeat(3, 3))
    corners = [x[..., i::2, j::2] for i in range(2) for j in range(2)]
    for mode, stacked in (("dcr", np.stack(corners, 1)), ("crd", np.stack(corners, 2))):
        assert_same(ts.space_to_depth(x, 2, mode), stacked.reshape(2, 32, 2, 3))
        assert_same(ts.depth_to_space(last(stacked.reshape(2, 32, 2, 3)), 2, mode, channels_last=True), last(x))
    b, k, j, i = np.indices(x.shape)
    sources = (i * 2 + k // 2 % 2) + 6 * 2 * ((j * 2 + k // 2 // 2) + 4 * 2 * (k % 2 + 2 * b))
    assert_same(ts.reorg(x), x.ravel()[sources].reshape(2, 32, 2, 3))


def test_attention_hides_what_the_masks_say():
    q, k, v, mask = sample(2, 5, 4), sample(2, 7, 4), sample(7, 3), np.arange(7) != 2
    weights = np.exp(q @ k.mT / 2) * mask * np.tri(5, 7)
    assert_same(ts.attention(q, k, v, mask, causal=True), weights / weights.sum(-1, keepdims=True) @ v, rtol=1e-13)


def test_products_match_numpy():
    def products(a, b, c, t):
        return (
            np.einsum("ij,jk,kl->li", a, b, c),
            np.einsum("ij,jk,kl", a, b, c, optimize=["einsum_path", (1, 2), (0, 1)]),
            np.einsum("iji->ij", t),
            np.einsum("i...i,...k", t, b),
            np.einsum("ij,ij->j", a[:1], a),
            np.tensordot(t, a, ((2, 1), (0, 1))),
        )

    t = sample(3, 4, 3)
    assert_agrees(products, sample(3, 4), sample(4, 5), sample(5, 2), t)
    assert_same(ts.dot_general(t, t + 1, ([2], [0]), ([1], [1])), np.einsum("ibk,kbj->bij", t, t + 1))


@pytest.mark.parametrize("combine", ["set", "add", "multiply", "min", "max"])
def test_scatters_match_plain_loops(combine):
    join = {"set": lambda _, new: new, "add": np.add, "multiply": np.multiply, "min": min, "max": max}[combine]
    x, updates = sample(3, 7), sample(3, 6, seed=1)
    indices = np.array([[0, -1, 3, 3, 6, 3], [1, 1, 1, 2, 2, -7], [5, 4, 3, 2, 1, 0]])
    each, shared = x.copy(), x.copy()
    for i, j in np.ndindex(3, 6):
        each[i, indices[i, j]] = join(each[i, indices[i, j]], updates[i, j])
        shared[i, indices[0, j]] = join(shared[i, indices[0, j]], updates[i, j])
    assert_same(ts.scatter_along_axis(x, indices, updates, 1, combine), each)
    assert_same(ts.scatter(x, indices[0].reshape(2, 3), updates.reshape(3, 2, 3), 1, combine), shared)
    with pytest.raises(ts.Error, match="out of range"):
        ts.scatter_along_axis(x, indices + 1, updates, 1, combine)


def test_a_million_updates_reach_a_million_places():
    indices = np.random.default_rng(0).integers(0, 10**6, 10**6)
    counts = ts.scatter(np.zeros(10**6, np.int64), indices, np.ones(10**6, np.int64), combine="add")
    assert_same(counts, np.bincount(indices, minlength=10**6))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: ts.conv2d(x, sample(2, 3, 1, 1)), "the image has 4 channels"),
        (lambda x: ts.conv2d(x, sample(2, 4, 7, 1)), "does not fit spatial axis 0"),
        (lambda x: ts.conv2d(x, sample(3, 2, 1, 1), groups=2), "do not make 2 groups"),
        (lambda x: ts.conv2d(x, sample(2, 4, 1, 1), stride=0), "stride must be from 1"),
        (lambda x: ts.conv2d(x, sample(2, 4, 1, 1), padding="full"), 'padding is "same"'),
        (lambda x: ts.conv1d(x, x), "must have 3 axes"),
        (lambda x: ts.max_pool(x, (2, 2, 2)), "one for each of 2 spatial axes"),
        (lambda x: ts.resize(x, (9, 9)), "must cover each axis"),
        (lambda x: ts.space_to_depth(x, 2), "do not tile"),
        (lambda x: ts.dot_general(x, x, ([1], [2])), "cannot pair"),
        (ts.jit(lambda x: np.einsum("abcd,dcba", x, x)), "does not match"),
        (ts.jit(lambda x: np.einsum("abcd->e", x)), "from an operand"),
    ],
)
def test_what_does_not_fit_is_refused(call, words):
    with pytest.raises(ts.Error, match=words):
        call(sample(1, 4, 5, 6))
