"""Everything that can stand for a model, behind one small interface."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.errors import UsageError
from keras_action.inference.exports.formats import format_at, open_export


@dataclass(frozen=True)
class Classifier:
    spec: ClipSpec
    logits: Callable[[Any], np.ndarray]


def open_classifier(model: Any) -> Classifier:
    """`model` is anything that `open_model` takes, or an export. Keras starts only if it needs that."""
    if isinstance(model, Classifier):
        return model
    if isinstance(model, str | os.PathLike) and (format := format_at(Path(model))):
        return Classifier(*open_export(Path(model), format))
    model = open_model(model)
    return Classifier(ClipSpec.of(model), model.predict_on_batch)


def open_model(model: Any) -> Any:
    """A Keras model from itself, a `.keras` file, a run's directory or "name:weights"."""
    from keras_action import zoo
    from keras_action.weights.keras_files import is_keras_model, load_keras_model

    if not isinstance(model, str | os.PathLike):
        return model
    name, _, weights = str(model).partition(":")
    if name in zoo.MODELS and weights:
        return zoo.get(name).trained(weights)
    if is_keras_model(Path(model)):
        return load_keras_model(Path(model))
    if format_at(Path(model)):
        raise UsageError(f"{model} is an export, which only predicts; give the .keras file or run that it came from")
    cause = "not a Keras model" if Path(model).exists() else "no such file"
    raise UsageError(
        f"{model}: {cause}; give a .keras file, a run's directory or name:weights such as "
        "tsm_resnet50:kinetics400 (`keras-action convert` turns a checkpoint into a .keras file)"
    )
