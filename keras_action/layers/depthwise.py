"""Depthwise convolution. This is the only place where a layer's arithmetic depends on the backend."""

import keras
from keras import ops

from keras_action.layers.base import Tensor
from keras_action.layers.video_ops import CHANNELS_LAST


def depthwise_conv(images: Tensor, kernel: Tensor) -> Tensor:
    """Filter (batch, rows, columns, channels) by (rows, columns, channels), keeping its size."""
    if keras.backend.backend() != "jax":
        return ops.depthwise_conv(images, ops.expand_dims(kernel, -1), 1, "same", CHANNELS_LAST)
    # XLA's depthwise convolution is slow on a CPU, but it fuses a sum of shifted slices into one pass.
    (rows, columns, _), (_, height, width, _) = kernel.shape, images.shape
    padded = ops.pad(images, ((0, 0), (rows // 2,) * 2, (columns // 2,) * 2, (0, 0)))
    return sum(
        padded[:, row : row + height, column : column + width] * kernel[row, column]
        for row in range(rows)
        for column in range(columns)
    )
