"""TDN's long-term temporal difference module (Wang et al., CVPR 2021)."""

from keras_action.layers.base import Shape, Tensor, register
from keras_action.layers.kernels import kernels
from keras_action.layers.motion_gate import MotionGate
from keras_action.layers.temporal_conv import TemporalConv
from keras_action.layers.video_ops import halve, pad_time, per_frame, upsample_like


@register
class TDM(MotionGate):
    """Scale each position and channel by how it differs from the neighbouring segments.

    Args:
        reduction: Differences are taken on one in this many channels.
        variant: "paper" compares each frame with the next, both ways round, sums three scales and
            gates by σ. "released" compares it with the next and the previous, averages the scales,
            has batch norm, gates by σ − ½ and ends in a `TemporalConv`.
    """

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        narrow = self.squeeze.filters
        self.half_scale = self._built_conv("half_scale", narrow, narrow, 3)
        self.full_scale = self._built_conv("full_scale", narrow, narrow, 3)
        if self.variant == "released":
            self.temporal = TemporalConv(dtype=self.dtype_policy, name="temporal")
            self.temporal.build(input_shape)

    def call(self, clips: Tensor, training: bool | None = None) -> Tensor:
        here = self.squeeze(clips, training=training)
        aligned = per_frame(lambda frames: kernels().depthwise(frames, self.align), here)
        forward, backward = aligned[:, 1:] - here[:, :-1], aligned[:, :-1] - here[:, 1:]
        if self.variant == "paper":
            motions = pad_time(-forward, 0, 1), pad_time(-backward, 0, 1)
        else:
            motions = pad_time(forward, 0, 1), pad_time(backward, 1, 0)
        first, second = (self._sigmoid(self._scales(motion, training), training) for motion in motions)
        if self.variant == "paper":
            return clips * (0.5 * (first + second) + 1)
        return self.temporal(clips * (0.5 * (first + second) + 0.5))

    def _scales(self, motion: Tensor, training: bool | None) -> Tensor:
        half = upsample_like(self.half_scale(halve(motion), training=training), motion)
        total = motion + half + self.full_scale(motion, training=training)
        return total / 3 if self.variant == "released" else total
