"""Each backend's fast forms, and the portable ones, against plain PyTorch in float64."""

from contextlib import nullcontext

import keras
import numpy as np
import pytest
import torch
from torch.nn import functional as F

from keras_action import layers
from keras_action.layers.kernels import portable_kernels
from tests.gradients import gradients
from tests.support import as_numpy, assert_close, randomize


@pytest.mark.parametrize(
    ("size", "strides", "frame", "forms"),
    [
        (1, 1, (5, 4), nullcontext),
        (1, 2, (35, 18), nullcontext),
        (1, 2, (8, 8), nullcontext),
        (3, 1, (2, 7), nullcontext),
        (7, 2, (13, 10), nullcontext),
        (3, 2, (9, 6), portable_kernels),
    ],
)
def test_a_training_step_through_a_convolution_its_norm_and_a_pool(size, strides, frame, forms):
    rng = np.random.default_rng(0)
    first, conv = layers.ConvNorm(4, normalize=False), layers.ConvNorm(6, size, strides, relu=True, use_bias=True)
    model = keras.Sequential([keras.Input((3, *frame, 2)), first, conv, layers.FrameMaxPool()])
    randomize(model)
    clips = rng.normal(size=(2, 3, *frame, 2)).astype("float32")
    clips[0, 0] = 1  # a flat frame, where the pool meets ties
    direction = rng.normal(size=(2, *model.output_shape[1:])).astype("float32")

    trained = [
        torch.tensor(as_numpy(w.value), dtype=torch.float64, requires_grad=True) for w in model.trainable_variables
    ]
    mix, kernel, bias, gamma, beta = trained
    x = (torch.tensor(clips).double() @ mix[0, 0]).flatten(0, 1).permute(0, 3, 1, 2)
    x = F.conv2d(x, kernel.permute(3, 2, 0, 1), bias, strides, size // 2)
    seen = x.mean((0, 2, 3)), x.var((0, 2, 3), correction=0)
    x = F.max_pool2d(F.batch_norm(x, None, None, gamma, beta, training=True).relu(), 3, 2, 1)
    expected = x.permute(0, 2, 3, 1).reshape(direction.shape)
    expected.backward(torch.tensor(direction).double())

    with forms():
        before = conv.norm.get_weights()[2:]
        assert_close(model(clips, training=True), expected.detach().numpy())
        for old, new, batch in zip(before, conv.norm.get_weights()[2:], seen, strict=True):
            assert_close(new, 0.9 * old + 0.1 * batch.detach().numpy())
        for found, weight in zip(gradients(model, clips, direction)[1], trained, strict=True):
            np.testing.assert_allclose(found, weight.grad.numpy(), rtol=1e-3, atol=1e-3)


def test_the_norm_of_one_single_value_is_its_offset():
    conv = layers.ConvNorm(3)
    assert np.abs(as_numpy(conv(np.ones((1, 1, 1, 1, 2), "float32"), training=True))).max() < 1e-3
    assert_close(conv.norm.get_weights()[3], np.full(3, 0.9))
