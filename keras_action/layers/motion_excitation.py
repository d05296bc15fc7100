"""TEA's motion excitation (Li et al., CVPR 2020)."""

from keras import ops

from keras_action.layers.base import Tensor, register
from keras_action.layers.motion_gate import MotionGate
from keras_action.layers.video_ops import pad_time


@register
class MotionExcitation(MotionGate):
    """Scale each channel of each frame by how the features change on the way to the next frame.

    Args:
        reduction: Motion is measured on one in this many channels.
        variant: "paper" gates by 2σ − 1. "released" gates by σ − ½ and has batch norm after both
            1x1 convolutions, as the authors' checkpoints do.
    """

    def call(self, clips: Tensor, training: bool | None = None) -> Tensor:
        # Only the spatial mean of the motion map is used, and the mean of a convolution is the
        # kernel times the mean that each of its taps sees. So the map is never built.
        reduced = ops.cast(self.squeeze(clips, training=training), "float32")
        taps = _tap_means(_tap_means(reduced, axis=2), axis=3)
        aligned = ops.sum(taps * ops.cast(self.align, "float32"), axis=(2, 3), keepdims=True)
        motion = pad_time(aligned[:, 1:] - taps[:, :-1, 1:2, 1:2], 0, 1)
        sigmoid = self._sigmoid(ops.cast(motion, self.compute_dtype), training)
        return clips * (sigmoid + 0.5 if self.variant == "released" else 2 * sigmoid)


def _tap_means(x: Tensor, axis: int) -> Tensor:
    """Along `axis`, the mean that each tap of a zero-padded kernel of size 3 sees."""
    before = (slice(None),) * axis
    total = ops.sum(x, axis, keepdims=True)
    first, last = x[(*before, slice(None, 1))], x[(*before, slice(-1, None))]
    sums = ops.concatenate([total - last, total, total - first], axis)
    return sums / ops.cast(ops.shape(x)[axis], x.dtype)
