"""The settings of a training run."""

from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from keras_action.clip_spec import FlowMethod, Modality, Sampling
from keras_action.models.heads import Fusion, Pooling
from keras_action.training.settings import Settings


class Recipe(Settings):
    """The defaults fine-tune on a small data set. docs/training.md describes each setting."""

    model: str | None = None
    weights: str | None = None
    segments: PositiveInt | None = None
    size: PositiveInt | None = None
    sampling: Sampling | None = None
    pooling: Pooling | None = None
    num_clusters: PositiveInt | None = None
    modality: Modality | None = None
    fusion: Fusion | None = None
    flow_length: PositiveInt | None = None
    flow_method: FlowMethod | None = None
    flip: bool | tuple[tuple[str, str], ...] = False

    head_epochs: NonNegativeInt | None = None
    head_views: PositiveInt = 3
    head_learning_rate: PositiveFloat | None = None
    trained_stages: NonNegativeInt | None = None

    epochs: NonNegativeInt = 10
    batch_size: PositiveInt = 8
    accumulation_steps: PositiveInt = 1
    rematerialize: bool = False
    validate_every: PositiveInt = 1
    seed: int = Field(default=0, ge=0, lt=2**32)

    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: PositiveFloat | None = None
    head_rate_factor: PositiveFloat = 10
    new_layer_rate_factor: PositiveFloat = 1
    bias_rate_factor: PositiveFloat = 1
    momentum: float = Field(default=0.9, ge=0, lt=1)
    epsilon: PositiveFloat = 1e-7
    weight_decay: NonNegativeFloat = 0.01
    clip_norm: PositiveFloat | None = None
    warmup_fraction: float = Field(default=0.15, ge=0, lt=1)
    decay_epochs: tuple[PositiveFloat, ...] | None = None

    dropout: float = Field(default=0.5, ge=0, lt=1)
    batch_norm: Literal["auto", "train", "freeze", "freeze_but_first"] = "auto"
    precision: Literal["auto", "float32", "mixed_bfloat16", "mixed_float16"] = "auto"

    @property
    def step_size(self) -> int:
        """The clips that all devices together hold at once."""
        return self.batch_size // self.accumulation_steps

    def override(self, **options: Any) -> Self:
        """This recipe with the options that are not None.

        Other `epochs` stretch the decay steps with them, and another `batch_size` scales an SGD rate
        in proportion, so that a published recipe keeps its meaning on one small machine.
        """
        given = {name: value for name, value in options.items() if value is not None}
        changed = self._checked({**self.model_dump(exclude_unset=True), **given}, "")
        scaled: dict[str, Any] = {}
        if self.decay_epochs and self.epochs and "decay_epochs" not in given:
            scaled["decay_epochs"] = tuple(epoch * changed.epochs / self.epochs for epoch in self.decay_epochs)
        if self.optimizer == "sgd" and self.learning_rate and "learning_rate" not in given:
            scaled["learning_rate"] = self.learning_rate * changed.batch_size / self.batch_size
        return changed.model_copy(update=scaled)
