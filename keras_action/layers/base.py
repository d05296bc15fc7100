"""What all video layers share."""

from typing import Any, ClassVar, Literal

import keras

Tensor = Any
Shape = tuple[Any, ...]
Variant = Literal["paper", "released"]

register = keras.saving.register_keras_serializable(package="keras_action")


class VideoLayer(keras.layers.Layer):
    """Takes (batch, time, height, width, channels), and by default keeps that shape."""

    config_fields: ClassVar[tuple[str, ...]] = ()

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.input_spec = keras.InputSpec(ndim=5)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return tuple(input_shape)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **{name: getattr(self, name) for name in self.config_fields}}


def checked_variant(variant: Variant) -> Variant:
    if variant not in ("paper", "released"):
        raise ValueError(f"variant must be 'paper' or 'released', not {variant!r}")
    return variant


def strided_shape(shape: Shape, strides: int, channels: int) -> Shape:
    """The shape after a convolution or a pool that pads by half its window."""
    sides = (None if side is None else -(-side // strides) for side in shape[2:4])
    return (*shape[:2], *sides, channels)
