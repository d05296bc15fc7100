"""A 2-D convolution of each frame, with its batch norm and ReLU."""

from typing import Any

import keras
from keras import ops

from keras_action.layers.base import Shape, Tensor, VideoLayer, register, strided_shape
from keras_action.layers.video_ops import CHANNELS_LAST, pad_frames, per_frame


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
        bias = self.bias if self.use_bias else None
        if not self.normalize:
            frames = self._convolve(frames, self.kernel, bias)
        elif training and self.norm.trainable:
            frames = self.norm(self._convolve(frames, self.kernel, bias), training=True)
        else:
            scale = self.norm.gamma * ops.rsqrt(self.norm.moving_variance + self.norm.epsilon)
            centre = self.norm.moving_mean if bias is None else self.norm.moving_mean - bias
            frames = self._convolve(frames, self.kernel * scale, self.norm.beta - centre * scale)
        return ops.relu(frames) if self.relu else frames

    def _convolve(self, frames: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
        padding = "same"
        tiny = any(side is not None and side < self.kernel_size for side in frames.shape[1:3])
        if self.kernel_size > 1 and (self.strides > 1 or tiny):
            # At a stride, "same" pads the two sides unequally. On a tiny frame, oneDNN has no fast gradient for it.
            frames, padding = pad_frames(frames, self.kernel_size // 2), "valid"
        frames = ops.conv(frames, ops.cast(kernel, self.compute_dtype), self.strides, padding, CHANNELS_LAST)
        return frames if bias is None else ops.add(frames, ops.cast(bias, self.compute_dtype))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return strided_shape(input_shape, self.strides, self.filters)
