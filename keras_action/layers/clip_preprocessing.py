"""The first layer of every video model."""

from collections.abc import Sequence
from typing import Any

from keras import ops

from keras_action.clip_spec import ClipSpec
from keras_action.layers.base import Tensor, VideoLayer, register

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_STD = (58.395, 57.12, 57.375)


@register
class ClipPreprocessing(VideoLayer):
    """Normalise RGB or flow, and carry the model's `ClipSpec` through saving and cloning.

    Args:
        clip_spec: How files become this model's input.
        mean: Subtracted from each output channel, or one value from all, on the scale of 0 to 255.
        std: Divides each output channel, on the same scale.
        bgr: Whether to reverse the channels first.
    """

    config_fields = ("mean", "std", "bgr")

    def __init__(
        self,
        clip_spec: ClipSpec,
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD,
        bgr: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.clip_spec = clip_spec
        self.mean = tuple(mean)
        self.std = tuple(std)
        self.bgr = bgr

    def call(self, clips: Tensor) -> Tensor:
        clips = ops.cast(ops.flip(clips, -1) if self.bgr else clips, "float32")
        mean, scale = ops.array(self.mean, "float32"), 1 / ops.array(self.std, "float32")
        return ops.cast((clips - mean) * scale, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "clip_spec": self.clip_spec.to_dict()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "ClipPreprocessing":
        return super().from_config({**config, "clip_spec": ClipSpec.from_dict(config["clip_spec"])})
