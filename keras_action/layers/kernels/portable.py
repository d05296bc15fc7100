"""What each heavy operation computes."""

from keras import ops

from keras_action.layers.base import Shape, Tensor

# Stated at each call, so that a user's `image_data_format` setting changes nothing.
CHANNELS_LAST = "channels_last"


class Kernels:
    """Operations on (frames, height, width, channels). Windows are odd, and padded by half their size with zeros."""

    def convolve(self, frames: Tensor, kernel: Tensor, bias: Tensor | None, strides: int, relu: bool) -> Tensor:
        size, padding = kernel.shape[0], "same"
        tiny = any(side is not None and side < size for side in frames.shape[1:3])
        if size > 1 and (strides > 1 or tiny):
            # At a stride, "same" pads the two sides unequally. On a tiny frame, oneDNN has no fast gradient for it.
            frames, padding = pad_frames(frames, size // 2), "valid"
        return activate(ops.conv(frames, kernel, strides, padding, CHANNELS_LAST), bias, relu)

    def depthwise(self, frames: Tensor, kernel: Tensor) -> Tensor:
        """Filter each channel by its own plane of a (rows, columns, channels) kernel."""
        return ops.depthwise_conv(frames, ops.expand_dims(kernel, -1), 1, "same", CHANNELS_LAST)

    def normalize(
        self, frames: Tensor, gamma: Tensor, beta: Tensor, epsilon: float, relu: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Batch norm by the frames' own statistics: the result, the mean and the biased variance."""
        precise = ops.cast(frames, gamma.dtype)
        mean, variance = ops.moments(precise, (0, 1, 2))
        frames = ops.cast(ops.batch_normalization(precise, mean, variance, -1, beta, gamma, epsilon), frames.dtype)
        return activate(frames, None, relu), mean, variance

    def max_pool(self, frames: Tensor) -> Tensor:
        """3x3 at stride 2."""
        return ops.max_pool(pad_frames(frames, 1), 3, 2, "valid", CHANNELS_LAST)

    def add_and_rectify(self, first: Tensor, second: Tensor) -> Tensor:
        return activate(first, second, relu=True)

    def reshape(self, x: Tensor, shape: Shape) -> Tensor:
        return ops.reshape(x, shape)


def pad_frames(frames: Tensor, border: int) -> Tensor:
    return ops.pad(frames, ((0, 0), (border, border), (border, border), (0, 0)))


def activate(x: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    x = x if bias is None else ops.add(x, bias)
    return ops.relu(x) if relu else x


def multiply_pixels(frames: Tensor, kernel: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    """A 1x1 convolution as one matrix product."""
    rows = ops.matmul(ops.reshape(frames, (-1, frames.shape[-1])), ops.reshape(kernel, kernel.shape[2:]))
    return ops.reshape(activate(rows, bias, relu), (-1, *frames.shape[1:3], kernel.shape[-1]))


def suits_matrix_product(frames: Tensor, kernel: Tensor) -> bool:
    """oneDNN repacks a convolution's kernel at each call. On small frames that costs more than it saves."""
    return kernel.shape[0] == 1 and all(side is not None and side <= 16 for side in frames.shape[1:3])
