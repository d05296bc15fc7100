"""TDN's short-term temporal difference module (Wang et al., CVPR 2021)."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from keras import ops

from keras_action.layers.base import Shape, Tensor, Variant, VideoLayer, checked_variant, register, strided_shape
from keras_action.layers.conv_norm import ConvNorm
from keras_action.layers.frame_max_pool import FrameMaxPool
from keras_action.layers.motion_fusion import MotionFusion, released_weights
from keras_action.layers.video_ops import halve

BURST = 5


@register
class ShortTermTDM(VideoLayer):
    """A ResNet stem that turns each five consecutive frames into one feature map, at a quarter of the size.

    One stem sees the centre frame. Another sees the four frame differences, stacked, at half size.

    Args:
        filters: Output channels.
        variant: "paper" adds the motion features to the RGB ones. "released" weighs RGB and motion
            ½ and ½ at 8 segments and ¾ and ¼ otherwise, and its RGB convolution has a bias.
        return_motion: Whether to give `(fused, motion)`, so that the motion branch can go on.
    """

    config_fields = ("filters", "variant", "return_motion")

    def __init__(
        self, filters: int = 64, variant: Variant = "paper", return_motion: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.filters = filters
        self.variant = checked_variant(variant)
        self.return_motion = return_motion

    def build(self, input_shape: Shape) -> None:
        frames, channels = input_shape[1], input_shape[-1]
        if frames is None or frames % BURST:
            raise ValueError(f"ShortTermTDM needs a fixed number of frames, {BURST} for each segment, not {frames}")
        self.segments = frames // BURST
        released, dtype = self.variant == "released", self.dtype_policy
        self.rgb = ConvNorm(self.filters, 7, 2, relu=True, use_bias=released, dtype=dtype, name="rgb")
        self.rgb.build((None, None, None, None, channels))
        self.motion = ConvNorm(self.filters, 7, 2, relu=True, dtype=dtype, name="motion")
        self.motion.build((None, None, None, None, (BURST - 1) * channels))
        self.pool = FrameMaxPool(dtype=dtype, name="pool")
        self.fuse = MotionFusion(*(released_weights(self.segments) if released else ()), dtype=dtype, name="fuse")

    def call(self, clips: Tensor, training: bool | None = None) -> Tensor:
        # Averaging and differencing commute, so differences are taken on a quarter of the pixels.
        steps = ops.concatenate([after - before for before, after in pairwise(self._places(halve(clips)))], axis=-1)
        motion = self.pool(self.motion(steps, training=training))
        rgb = self.pool(self.rgb(self._places(clips, [BURST // 2])[0], training=training))
        fused = self.fuse([rgb, motion])
        return (fused, motion) if self.return_motion else fused

    def _places(self, clips: Tensor, places: Iterable[int] = range(BURST)) -> list[Tensor]:
        """The frame at each of these places in every burst. A strided slice would copy it value by value."""
        _, _, height, width, channels = ops.shape(clips)
        bursts = ops.reshape(clips, (-1, BURST * height, width, channels))
        shape = (-1, self.segments, height, width, channels)
        return [ops.reshape(bursts[:, place * height : (place + 1) * height], shape) for place in places]

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch, _, *sides, channels = input_shape
        halved = sides if 1 in sides else [side and side // 2 for side in sides]
        fused, motion = (strided_shape((batch, self.segments, *s, channels), 4, self.filters) for s in (sides, halved))
        return (fused, motion) if self.return_motion else fused
