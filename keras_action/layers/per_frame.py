"""Any image model as a video layer."""

from typing import Any

import keras

from keras_action.layers.base import Shape, Tensor, VideoLayer, register
from keras_action.layers.video_ops import per_frame


@register
class PerFrame(VideoLayer):
    """Apply an image model to every frame in one call. `TimeDistributed` makes a call for each.

    Args:
        layer: A layer or a model from one batch of images to one tensor.
    """

    def __init__(self, layer: keras.Layer, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.layer = layer

    def build(self, input_shape: Shape) -> None:
        self.compute_output_shape(input_shape)  # a symbolic call builds any layer

    def call(self, clips: Tensor, training: bool | None = None) -> Tensor:
        return per_frame(lambda frames: self.layer(frames, training=training), clips)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        features = self.layer(keras.KerasTensor((None, *input_shape[2:])))
        if not isinstance(features, keras.KerasTensor):
            raise ValueError(f"{self.layer.name!r} must give one tensor, not a {type(features).__name__}")
        return (*input_shape[:2], *features.shape[1:])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "layer": keras.saving.serialize_keras_object(self.layer)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "PerFrame":
        return cls(**{**config, "layer": keras.saving.deserialize_keras_object(config["layer"])})
