"""A backbone between the input that every model takes and the head that every model ends in."""

from collections.abc import Callable
from typing import Any

import keras
from keras import layers, ops

from keras_action.clip_spec import ClipSpec
from keras_action.layers import ClipPreprocessing
from keras_action.layers.base import Tensor

Backbone = Callable[[Tensor], Tensor]
HEAD = "logits"


def video_model(
    backbone: Backbone, spec: ClipSpec, classes: int | None, dropout: float, name: str, **preprocessing: Any
) -> keras.Model:
    """RGB clips from 0 to 255 in, and logits out, or the backbone's features if `classes` is None."""
    clips = keras.Input(spec.clip_shape, dtype="float32", name="clips")
    features = backbone(ClipPreprocessing(spec, name="preprocessing", **preprocessing)(clips))
    return keras.Model(clips, features if classes is None else average_head(features, classes, dropout), name=name)


def average_head(features: Tensor, classes: int, dropout: float) -> Tensor:
    """The mean of the frames' logits. The classifier is linear, so it runs once, on the mean feature."""
    positions = tuple(range(2, len(features.shape) - 1))
    frames = ops.mean(features, axis=positions) if positions else features
    frames = layers.Dropout(dropout, name="dropout")(frames)
    clip = layers.GlobalAveragePooling1D("channels_last", name="consensus")(frames)
    start = keras.initializers.RandomNormal(stddev=0.01)
    return layers.Dense(classes, kernel_initializer=start, dtype="float32", name=HEAD)(clip)
