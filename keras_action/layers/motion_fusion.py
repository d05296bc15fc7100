"""How TDN mixes its low-resolution motion branch into the RGB one."""

from collections.abc import Sequence
from typing import Any

import keras

from keras_action.layers.base import Shape, Tensor, VideoLayer, register
from keras_action.layers.video_ops import upsample_like


def released_weights(num_segments: int) -> tuple[float, float]:
    """The weights of RGB and of motion that the authors' checkpoints were trained with."""
    return (0.5, 0.5) if num_segments == 8 else (0.75, 0.25)


@register
class MotionFusion(VideoLayer):
    """Take `[rgb, motion]`, upsample the motion to the RGB size, and give their weighted sum."""

    config_fields = ("rgb_weight", "motion_weight")

    def __init__(self, rgb_weight: float = 1.0, motion_weight: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.input_spec = [keras.InputSpec(ndim=5), keras.InputSpec(ndim=5)]
        self.rgb_weight = rgb_weight
        self.motion_weight = motion_weight

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        rgb, motion = inputs
        return self.rgb_weight * rgb + upsample_like(self.motion_weight * motion, rgb)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return tuple(input_shape[0])
