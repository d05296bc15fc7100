"""A 2-D convolution of each frame, with its batch norm and ReLU."""

from typing import Any

import keras
from keras import ops

from keras_action.layers.base import Shape, Tensor, VideoLayer, register, strided_shape
from keras_action.layers.kernels import kernels
from keras_action.layers.video_ops import per_frame


@register
class ConvNorm(VideoLayer):
    """Convolve each frame, then optionally normalise and rectify, with PyTorch's conventions.

    Padding is half the kernel on every side, at any stride. Whenever the norm uses its stored
    statistics (at inference, or with `layer.norm.trainable = False`) it is folded into the kernel,
    which saves its passes over the feature map.

    Args:
        filters: Output channels.
        kernel_size: An odd side length.
        strides: The spatial stride.
        normalize: Whether batch norm follows. It is the attribute `norm`.
        relu: Whether a ReLU ends the layer.
        use_bias: Whether the convolution has a bias.
    """

    config_fields = ("filters", "kernel_size", "strides", "normalize", "relu", "use_bias")

    def __init__(
        self,
        filters: int,
        kernel_size: int = 1,
        strides: int = 1,
        normalize: bool = True,
        relu: bool = False,
        use_bias: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if kernel_size % 2 == 0:
            raise ValueError(f"kernel_size must be odd, not {kernel_size}")
        self.filters = filters
        self.kernel_size = kernel_size
        self.strides = strides
        self.normalize = normalize
        self.relu = relu
        self.use_bias = use_bias
        if normalize:
            self.norm = keras.layers.BatchNormalization(
                momentum=0.9, epsilon=1e-5, dtype=self.dtype_policy, name="norm"
            )

    def build(self, input_shape: Shape) -> None:
        shape = (self.kernel_size, self.kernel_size, input_shape[-1], self.filters)
        # Not autocast: the norm is folded in at full precision.
        self.kernel = self.add_weight(shape, "he_uniform", autocast=False, name="kernel")
        if self.use_bias:
            self.bias = self.add_weight((self.filters,), "zeros", autocast=False, name="bias")
        if self.normalize:
            self.norm.build((None, None, None, self.filters))

    def call(self, clips: Tensor, training: bool | None = None) -> Tensor:
        return per_frame(lambda frames: self._call_on_frames(frames, training), clips)

    def _call_on_frames(self, frames: Tensor, training: bool | None) -> Tensor:
        kernel, bias = self.kernel.value, self.bias.value if self.use_bias else None
        if self.normalize and training and self.norm.trainable:
            return self._normalize(self._convolve(frames, kernel, None, relu=False), bias)
        if self.normalize:
            norm = self.norm
            scale = norm.gamma.value * ops.rsqrt(norm.moving_variance.value + norm.epsilon)
            centre = norm.moving_mean.value if bias is None else norm.moving_mean.value - bias
            kernel, bias = kernel * scale, norm.beta.value - centre * scale
        return self._convolve(frames, kernel, bias, self.relu)

    def _convolve(self, frames: Tensor, kernel: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
        frames, kernel = ops.cast(frames, self.compute_dtype), ops.cast(kernel, self.compute_dtype)
        bias = None if bias is None else ops.cast(bias, self.compute_dtype)
        return kernels().convolve(frames, kernel, bias, self.strides, relu)

    def _normalize(self, frames: Tensor, bias: Tensor | None) -> Tensor:
        norm = self.norm
        # The norm cancels a bias, so it only moves the stored mean. Optimizers still expect its gradient, of zero.
        beta = norm.beta.value if bias is None else norm.beta.value + 0 * bias
        frames, mean, variance = kernels().normalize(frames, norm.gamma.value, beta, norm.epsilon, self.relu)
        for stored, seen in (
            (norm.moving_mean, mean if bias is None else mean + bias),
            (norm.moving_variance, variance),
        ):
            stored.assign(stored.value * norm.momentum + seen * (1 - norm.momentum))
        return frames

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return strided_shape(input_shape, self.strides, self.filters)
