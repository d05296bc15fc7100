"""A learned, per-channel mix of neighbouring frames."""

from typing import Any

import numpy as np
from keras import ops

from keras_action.layers.base import Shape, Tensor, VideoLayer, register
from keras_action.layers.kernels import kernels
from keras_action.layers.temporal_shift import shifted_channels


@register
class TemporalConv(VideoLayer):
    """A depthwise convolution of size 3 over time, with zeros beyond the clip's ends.

    The rows of `kernel` weigh the previous, the current and the next frame.

    Args:
        shift_div: The layer starts as `TemporalShift(shift_div)`, or as the identity if None.
    """

    config_fields = ("shift_div",)

    def __init__(self, shift_div: int | None = 8, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.shift_div = shift_div

    def build(self, input_shape: Shape) -> None:
        channels = input_shape[-1]
        moved = 0 if self.shift_div is None else shifted_channels(channels, self.shift_div)
        start = np.zeros((3, channels), "float32")
        start[2, :moved] = start[0, moved : 2 * moved] = start[1, 2 * moved :] = 1
        self.kernel = self.add_weight(start.shape, lambda _, dtype: ops.array(start, dtype), name="kernel")

    def call(self, clips: Tensor) -> Tensor:
        _, time, height, width, channels = ops.shape(clips)
        # Time by pixels is an image that needs no transpose.
        tracks = kernels().reshape(clips, (-1, time, height * width, channels))
        mixed = kernels().depthwise(tracks, ops.expand_dims(self.kernel, 1))
        return kernels().reshape(mixed, (-1, time, height, width, channels))
