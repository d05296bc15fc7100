"""From feature maps to logits: pooling, the classifier, and where two streams meet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import keras
from keras import layers, ops

from keras_action.clip_spec import require_choice
from keras_action.errors import UsageError
from keras_action.layers import ActionVLAD
from keras_action.layers.base import Tensor

Pooling = Literal["average", "vlad"]
Fusion = Literal["late", "concat", "early"]
CLASSIFIER = "logits"
LATE_WEIGHTS = (1.0, 2.0)  # RGB, flow


@dataclass(frozen=True)
class Head:
    """`num_clusters` counts only for VLAD, and `fusion` only for two streams."""

    pooling: Pooling = "average"
    num_clusters: int = 64
    fusion: Fusion = "late"

    def __post_init__(self) -> None:
        require_choice("pooling", self.pooling, Pooling)
        require_choice("fusion", self.fusion, Fusion)
        if self.num_clusters < 1:
            raise UsageError(f"num_clusters must be positive, not {self.num_clusters}")

    @classmethod
    def of(cls, model: keras.Model) -> "Head":
        names = {layer.name for layer in model.layers}
        fusion = next((kind for kind in get_args(Fusion) if f"{kind}_fusion" in names), cls.fusion)
        vlad = next((layer for layer in model._flatten_layers() if isinstance(layer, ActionVLAD)), None)
        return cls(fusion=fusion) if vlad is None else cls("vlad", vlad.num_clusters, fusion)

    def __call__(self, features: Tensor, classes: int, dropout: float) -> Tensor:
        pooled = self._vlad(features, dropout) if self.pooling == "vlad" else _average(features, dropout)
        return classifier(classes)(pooled)

    def _vlad(self, features: Tensor, dropout: float) -> Tensor:
        if not 3 <= len(features.shape) <= 5:
            raise UsageError(f"VLAD cannot pool frames of shape {features.shape[2:]}; use a map, tokens or a vector")
        while len(features.shape) < 5:
            features = ops.expand_dims(features, 2)
        pooled = ActionVLAD(self.num_clusters, variant="released", name="vlad")(features)
        return layers.Dropout(dropout, name="dropout")(pooled)

    def join(self, features: Sequence[Tensor]) -> Tensor:
        """Concat fusion gives each position the channels of both streams. Early fusion pools the positions of both."""
        axis = {"concat": -1, "early": 1}[self.fusion]
        return layers.Concatenate(axis, name=f"{self.fusion}_fusion")(list(features))


def _average(features: Tensor, dropout: float) -> Tensor:
    """For the mean of the frames' logits. The classifier is linear, so it runs once, on the mean feature."""
    positions = tuple(range(2, len(features.shape) - 1))
    frames = ops.mean(features, axis=positions) if positions else features
    frames = layers.Dropout(dropout, name="dropout")(frames)
    return layers.GlobalAveragePooling1D("channels_last", name="consensus")(frames)


def classifier(classes: int) -> layers.Dense:
    start = keras.initializers.RandomNormal(stddev=0.01)
    return layers.Dense(classes, kernel_initializer=start, dtype="float32", name=CLASSIFIER)


def mean_of_logits(logits: dict[str, Tensor], weights: Sequence[float] = LATE_WEIGHTS) -> Tensor:
    shares = [
        layers.Rescaling(weight / sum(weights), dtype="float32", name=f"{stream}_share")(value)
        for (stream, value), weight in zip(logits.items(), weights, strict=True)
    ]
    return layers.Add(dtype="float32", name="late_fusion")(shares)
