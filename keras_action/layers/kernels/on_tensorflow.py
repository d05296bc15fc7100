"""TensorFlow without XLA makes a pass over the frames, and keeps a tensor, for each operation."""

import tensorflow as tf
from keras import ops

from keras_action.layers.base import Tensor
from keras_action.layers.kernels.portable import Kernels, activate, multiply_pixels, suits_matrix_product


class TensorFlowKernels(Kernels):
    def convolve(self, frames: Tensor, kernel: Tensor, bias: Tensor | None, strides: int, relu: bool) -> Tensor:
        if strides > 1 and kernel.shape[0] == 1 and kernel.shape[2] < 16:
            # With fewer channels than a vector register holds, oneDNN's gradient of this kernel can be wrong.
            frames, strides = frames[:, ::strides, ::strides], 1
        if strides == 1 and suits_matrix_product(frames, kernel):
            return multiply_pixels(frames, kernel, bias, relu)
        return super().convolve(frames, kernel, bias, strides, relu)

    def normalize(
        self, frames: Tensor, gamma: Tensor, beta: Tensor, epsilon: float, relu: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        if gamma.dtype != tf.float32:  # the fused kernel has no float64
            return super().normalize(frames, gamma, beta, epsilon, relu)
        count = ops.cast(tf.size(frames) // frames.shape[-1], "float32")
        frames, mean, unbiased, *_ = tf.raw_ops.FusedBatchNormV3(
            x=frames, scale=gamma, offset=beta, mean=[], variance=[], epsilon=epsilon
        )
        return activate(frames, None, relu), mean, unbiased * ((count - 1) / count)
