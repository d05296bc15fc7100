"""The settings of a localizer, from its extractor to its segments."""

import os
from typing import Any, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from keras_action.training.settings import Settings


class LocalizerRecipe(Settings):
    """docs/localization.md describes each setting."""

    model: str | None = None
    flow_model: str | None = None
    segments: PositiveInt | None = None
    size: PositiveInt | None = None
    snippet_seconds: float | None = Field(default=None, ge=0.04, le=10)

    subspaces: bool = True
    temporal_residual: bool = True
    width: PositiveInt | None = None
    kernel_size: PositiveInt = 3
    dropout: float | None = Field(default=None, ge=0, lt=1)

    epochs: PositiveInt | None = None
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat | None = None
    weight_decay: NonNegativeFloat = 0.01
    seed: int = Field(default=0, ge=0, lt=2**32)

    background_weight: NonNegativeFloat = 0.1
    guide_weight: NonNegativeFloat = 5
    alpha: float = Field(default=0.2, gt=0, lt=0.5)
    margin: NonNegativeFloat = 1

    rgb_weight: float = Field(default=0.5, ge=0, le=1)
    smoothing: float = Field(default=0.8, ge=0, le=100)

    @classmethod
    def of(cls, recipe: Any, **options: Any) -> Self:
        """A recipe, its file or None, with the options that are not None."""
        recipe = recipe if isinstance(recipe, cls) else cls.from_file(recipe) if recipe else cls()
        given = {name: value for name, value in options.items() if value is not None}
        given |= {name: os.fspath(value) for name, value in given.items() if isinstance(value, os.PathLike)}
        return cls._checked(recipe.model_dump(exclude_unset=True) | given, "")
