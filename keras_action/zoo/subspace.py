"""The localizer: a base module and a `SubspaceHead` on each of two streams of snippet features."""

import math
from collections.abc import Mapping

import keras
import numpy as np
from keras import layers

from keras_action.layers.base import Tensor
from keras_action.layers.subspace_head import SubspaceHead
from keras_action.layers.subspace_outputs import STREAMS, PackOutputs
from keras_action.zoo.architecture import Classes, count_and_names

OUTPUTS = "outputs"


def subspace_localizer(
    classes: Classes,
    features: int | tuple[int, int] = 1024,
    *,
    width: int = 32,
    temporal_residual: bool = True,
    kernel_size: int = 3,
    dropout: float = 0.0,
    moments: Mapping[str, tuple[np.ndarray, np.ndarray]] | None = None,
) -> keras.Model:
    """Build a functional model that trains with `SubspaceLoss` on labels for whole videos.

    It takes "rgb" and "flow", (batch, time, features), and "mask", (batch, time), which is false on
    padding. `Outputs.unpack` names the parts of its one output.

    Args:
        classes: A count or a list of names, without the background.
        features: The width of each stream, or of (RGB, flow).
        width: The width of each subspace.
        temporal_residual: Whether to have the temporal residual module.
        kernel_size: How many snippets it spans.
        dropout: The rate on the features.
        moments: Each stream's mean and variance, to standardise it by.
    """
    count, names = count_and_names(classes, None)
    mask = keras.Input((None,), dtype="bool", name="mask")
    inputs, streams = {"mask": mask}, []
    for stream, size in zip(STREAMS, np.broadcast_to(features, 2).tolist(), strict=True):
        x = inputs[stream] = keras.Input((None, size), name=stream)
        if moments:
            mean, variance = (moment.tolist() for moment in moments[stream])
            x = layers.Normalization(mean=mean, variance=variance, name=f"{stream}_standardise")(x)
        x = layers.Dropout(dropout, name=f"{stream}_dropout")(x)
        head = SubspaceHead(count, width, temporal_residual, kernel_size, name=f"{stream}_subspaces")
        streams.append(_base_module(x, count, stream) | head(x, mask=mask))
    packed = PackOutputs(names or [str(number) for number in range(count)], name=OUTPUTS)(streams, mask)
    return keras.Model(inputs, packed, name="subspace_localizer")


def _base_module(features: Tensor, classes: int, stream: str) -> dict[str, Tensor]:
    """Attention starts at a half, in no group, so the subspace losses start only as it settles."""
    # A bias learns slowly, so background starts as the likeliest answer.
    prior = keras.initializers.Constant([2 + math.log(classes)] + [0.0] * classes)
    classifier = layers.Dense(classes + 1, kernel_initializer="zeros", bias_initializer=prior, name=f"{stream}_base")
    return {
        "attention": layers.Dense(1, kernel_initializer="zeros", name=f"{stream}_attention")(features),
        "base": classifier(features),
    }
