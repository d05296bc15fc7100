"""Training a localizer's network on features, by a recipe."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from rich.console import Console

from keras_action.layers.subspace_loss import SubspaceLoss
from keras_action.layers.subspace_outputs import STREAMS
from keras_action.localization.batches import FeatureBatches
from keras_action.localization.features import Features
from keras_action.localization.recipe import LocalizerRecipe
from keras_action.training.progress import ProgressBar, StopOnNaN
from keras_action.zoo.subspace import subspace_localizer

_LEAST_STEPS, _LEAST_EPOCHS, _LEAST_WIDTH = 400, 10, 16
_RATE, _NARROW, _MOST_DROPOUT = 0.01, 128, 0.8


def fit(
    videos: Sequence[Features],
    labels: Sequence[Sequence[str]],
    class_names: Sequence[str],
    recipe: LocalizerRecipe,
    console: Console | None = None,
) -> tuple[keras.Model, dict[str, Any]]:
    """The trained model, without its optimizer, and the recipe and losses of the run."""
    keras.utils.set_random_seed(recipe.seed)
    batches = FeatureBatches(videos, labels, class_names, recipe.batch_size, recipe.seed)
    recipe = _with_defaults(recipe, len(class_names), max(videos[0].widths), len(batches))
    model = subspace_localizer(
        class_names,
        videos[0].widths,
        temporal_residual=recipe.temporal_residual and recipe.subspaces,
        moments=_moments(videos),
        **recipe.model_dump(include={"width", "kernel_size", "dropout"}),
    )
    schedule = keras.optimizers.schedules.CosineDecay(recipe.learning_rate, (recipe.epochs or 0) * len(batches))
    loss = SubspaceLoss(
        recipe.background_weight, recipe.guide_weight, float(recipe.subspaces), recipe.alpha, recipe.margin
    )
    trainer = keras.Model(model.input, model.output)
    trainer.compile(keras.optimizers.AdamW(schedule, weight_decay=recipe.weight_decay), loss)
    progress = ProgressBar(console or Console(quiet=True))
    with progress.bar:
        run = trainer.fit(batches, epochs=recipe.epochs, shuffle=False, verbose=0, callbacks=[StopOnNaN(), progress])
    return model, {"recipe": recipe.model_dump(mode="json"), "history": run.history}


def _with_defaults(recipe: LocalizerRecipe, classes: int, feature_width: int, steps: int) -> LocalizerRecipe:
    # Wide features let the model learn each video by heart, and make one step of Adam move a logit further.
    share = min(_NARROW / feature_width, 1)
    defaults = {
        "width": max(classes, _LEAST_WIDTH),
        "dropout": min(1 - share, _MOST_DROPOUT),
        "learning_rate": _RATE * share,
        "epochs": max(-(-_LEAST_STEPS // steps), _LEAST_EPOCHS),
    }
    return recipe.model_copy(update={name: value for name, value in defaults.items() if getattr(recipe, name) is None})


def _moments(videos: Sequence[Features]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each feature's mean and variance. One that hardly varies in training must not explode later."""
    moments = {}
    for stream in STREAMS:
        count, total, squares = 0, np.zeros(1), np.zeros(1)
        for video in videos:
            values = np.asarray(getattr(video, stream), "float64")
            count, total, squares = count + len(values), total + values.sum(0), squares + np.square(values).sum(0)
        variance = (squares / count - np.square(total / count)).clip(0)
        moments[stream] = total / count, np.maximum(variance, 0.1 * variance.mean() or 1)
    return moments
