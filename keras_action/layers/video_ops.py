"""Tensor operations on (batch, time, height, width, channels)."""

from collections.abc import Callable

from keras import ops

from keras_action.layers.base import Tensor
from keras_action.layers.kernels import kernels
from keras_action.layers.kernels.portable import CHANNELS_LAST, pad_frames


def per_frame(function: Callable[[Tensor], Tensor], clips: Tensor) -> Tensor:
    """Apply an image function to all frames at once, by folding time into the batch."""
    _, time, *frame = ops.shape(clips)
    frames = function(kernels().reshape(clips, (-1, *frame)))
    return kernels().reshape(frames, (-1, time, *ops.shape(frames)[1:]))


def pad_time(clips: Tensor, before: int, after: int) -> Tensor:
    return ops.pad(clips, ((0, 0), (before, after), *((0, 0),) * (len(clips.shape) - 2)))


def from_next_frame(clips: Tensor) -> Tensor:
    return pad_time(clips[:, 1:], 0, 1)


def from_previous_frame(clips: Tensor) -> Tensor:
    return pad_time(clips[:, :-1], 1, 0)


def average_pool(clips: Tensor, size: int, strides: int, border: int = 0) -> Tensor:
    """Pool each frame as PyTorch does: the zero border counts in the average."""

    def pool(frames: Tensor) -> Tensor:
        padded = pad_frames(frames, border) if border else frames
        return ops.average_pool(padded, size, strides, "valid", CHANNELS_LAST)

    return per_frame(pool, clips)


def halve(clips: Tensor) -> Tensor:
    """Average 2x2 blocks. Frames one pixel high or wide have no such block, and stay."""
    return clips if 1 in tuple(clips.shape[2:4]) else average_pool(clips, 2, 2)


def upsample_like(clips: Tensor, target: Tensor) -> Tensor:
    """PyTorch's nearest upsampling, which rounds down where `ops.image.resize` uses pixel centres."""
    for axis in (2, 3):
        old, new = ops.shape(clips)[axis], ops.shape(target)[axis]
        clips = ops.take(clips, ops.arange(new, dtype="int32") * old // new, axis=axis)
    return clips
