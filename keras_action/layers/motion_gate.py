"""What motion excitation and the long-term TDM share."""

from typing import Any

from keras import ops
from keras.initializers import RandomUniform

from keras_action.layers.base import Shape, Tensor, Variant, VideoLayer, checked_variant
from keras_action.layers.conv_norm import ConvNorm


class MotionGate(VideoLayer):
    """Holds a 1x1 `squeeze`, a depthwise 3x3 `align` kernel for the neighbouring frame, and a 1x1 `expand`."""

    config_fields = ("reduction", "variant")

    def __init__(self, reduction: int = 16, variant: Variant = "paper", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.reduction = reduction
        self.variant = checked_variant(variant)

    def build(self, input_shape: Shape) -> None:
        channels = input_shape[-1]
        narrow = max(channels // self.reduction, 1)
        self.squeeze = self._built_conv("squeeze", channels, narrow)
        self.align = self.add_weight((3, 3, narrow), RandomUniform(-1 / 3, 1 / 3), name="align")
        self.expand = self._built_conv("expand", narrow, channels)

    def _built_conv(self, name: str, channels: int, filters: int, kernel_size: int = 1) -> ConvNorm:
        normalize = self.variant == "released"
        conv = ConvNorm(filters, kernel_size, normalize=normalize, dtype=self.dtype_policy, name=name)
        conv.build((None, None, None, None, channels))
        return conv

    def _sigmoid(self, motion: Tensor, training: bool | None) -> Tensor:
        return ops.sigmoid(self.expand(motion, training=training))
