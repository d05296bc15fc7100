"""The layers against the papers' equations, written out in NumPy for one clip."""

from itertools import pairwise

import numpy as np
import pytest

from keras_action import layers
from tests.support import assert_close, randomize


def windows(x, size, stride=1):
    border = size // 2
    padded = np.pad(x, [(0, 0)] * (x.ndim - 3) + [(border, border)] * 2 + [(0, 0)])
    return np.lib.stride_tricks.sliding_window_view(padded, (size, size), axis=(-3, -2))[
        ..., ::stride, ::stride, :, :, :
    ]


def conv(x, layer, stride=1):
    kernel = layer.kernel.numpy()
    return np.einsum("...cij,ijcf->...f", windows(x, len(kernel), stride), kernel)


def depthwise(x, kernel):
    return np.einsum("...cij,ijc->...c", windows(x, 3), kernel.numpy())


def temporal(x, layer):
    previous, current, following = layer.kernel.numpy()
    padded = np.pad(x, [(1, 1), (0, 0), (0, 0), (0, 0)])
    return previous * padded[:-2] + current * x + following * padded[2:]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def downsample(x):
    height, width = x.shape[-3] // 2 * 2, x.shape[-2] // 2 * 2
    return sum(x[..., i:height:2, j:width:2, :] for i in (0, 1) for j in (0, 1)) / 4


def upsample(x, like):
    rows, columns = (np.arange(like.shape[axis]) * x.shape[axis] // like.shape[axis] for axis in (-3, -2))
    return x[..., rows, :, :][..., columns, :]


def run(layer, shape=(4, 7, 6, 32)):
    x = np.random.default_rng(1).normal(size=shape).astype("float32")
    layer.build((1, *shape))
    randomize(layer)
    return x, layer(x[None])[0]


@pytest.mark.parametrize("shape", [(4, 7, 6, 32), (2, 1, 1, 32), (1, 3, 2, 8)])
def test_motion_excitation(shape):
    layer = layers.MotionExcitation()
    x, actual = run(layer, shape)
    reduced = conv(x, layer.squeeze)
    motion = np.zeros_like(reduced)
    for t in range(len(x) - 1):
        motion[t] = depthwise(reduced[t + 1], layer.align) - reduced[t]
    attention = 2 * sigmoid(conv(motion.mean((1, 2), keepdims=True), layer.expand)) - 1
    assert_close(actual, x + x * attention, 1e-5)


def test_mta():
    layer = layers.MTA()
    x, actual = run(layer)
    x1, x2, x3, x4 = np.split(x, 4, -1)
    o2 = conv(temporal(x2, layer.temporal[0]), layer.spatial[0])
    o3 = conv(temporal(x3 + o2, layer.temporal[1]), layer.spatial[1])
    o4 = conv(temporal(x4 + o3, layer.temporal[2]), layer.spatial[2])
    assert_close(actual, np.concatenate([x1, o2, o3, o4], -1), 1e-5)


def test_long_term_tdm():
    layer = layers.TDM()
    x, actual = run(layer)
    reduced = conv(x, layer.squeeze)

    def gate(a, b):
        difference = a - depthwise(b, layer.align)
        half = upsample(conv(downsample(difference), layer.half_scale), difference)
        return sigmoid(conv(difference + conv(difference, layer.full_scale) + half, layer.expand))

    gates = [(gate(a, b) + gate(b, a)) / 2 for a, b in pairwise(reduced)]
    no_motion = gate(0 * reduced[0], 0 * reduced[0])
    assert_close(actual, x + x * np.stack([*gates, no_motion]), 1e-5)


def test_short_term_tdm():
    layer = layers.ShortTermTDM(8)
    x, actual = run(layer, (10, 21, 18, 3))

    def stem(frames, part):
        gamma, beta, mean, variance = part.norm.get_weights()
        normalised = gamma * (conv(frames, part, 2) - mean) / np.sqrt(variance + 1e-5) + beta
        return windows(np.maximum(normalised, 0), 3, 2).max((-2, -1))

    bursts = x.reshape(2, 5, *x.shape[1:])
    differences = np.concatenate([bursts[:, i + 1] - bursts[:, i] for i in range(4)], -1)
    rgb = stem(bursts[:, 2], layer.rgb)
    assert_close(actual, rgb + upsample(stem(downsample(differences), layer.motion), rgb), 1e-5)


def test_temporal_conv():
    layer = layers.TemporalConv()
    x, actual = run(layer)
    assert_close(actual, temporal(x, layer), 1e-5)


@pytest.mark.parametrize("layer", [layers.TemporalShift, layers.TemporalConv])
def test_shift(layer):
    x = np.random.default_rng(0).normal(size=(2, 4, 3, 3, 16)).astype("float32")
    expected = np.zeros_like(x)
    expected[:, :-1, ..., :2] = x[:, 1:, ..., :2]
    expected[:, 1:, ..., 2:4] = x[:, :-1, ..., 2:4]
    expected[..., 4:] = x[..., 4:]
    assert_close(layer()(x), expected, 1e-6)


def test_released_mta_starts_with_three_identities_and_a_half_shift():
    layer = layers.MTA(variant="released")
    layer.build((1, 4, 4, 4, 16))
    for identity in layer.temporal[:3]:
        assert identity.kernel.numpy().tolist() == [[0] * 4, [1] * 4, [0] * 4]
    assert layer.temporal[3].kernel.numpy().tolist() == [[0, 0, 1, 1], [0] * 4, [1, 1, 0, 0]]
