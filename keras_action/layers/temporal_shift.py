"""TSM's shift (Lin et al., ICCV 2019)."""

from typing import Any

from keras import ops

from keras_action.layers.base import Shape, Tensor, VideoLayer, register
from keras_action.layers.video_ops import from_next_frame, from_previous_frame


def shifted_channels(channels: int, shift_div: int) -> int:
    """How many channels move each way."""
    if not 2 <= shift_div <= channels:
        raise ValueError(f"shift_div must be from 2 to the {channels} input channels, not {shift_div}")
    return channels // shift_div


@register
class TemporalShift(VideoLayer):
    """Take the first channels from the next frame, and as many more from the previous one.

    Args:
        shift_div: One in this many channels moves each way. Zeros enter at the clip's ends.
    """

    config_fields = ("shift_div",)

    def __init__(self, shift_div: int = 8, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.shift_div = shift_div

    def build(self, input_shape: Shape) -> None:
        self.moved = shifted_channels(input_shape[-1], self.shift_div)

    def call(self, clips: Tensor) -> Tensor:
        ahead, behind, still = ops.split(clips, [self.moved, 2 * self.moved], axis=-1)
        return ops.concatenate([from_next_frame(ahead), from_previous_frame(behind), still], axis=-1)
