"""Strict loading: every array is used, and every weight is filled or known to be new."""

import re
from collections.abc import Mapping

import keras

from keras_action.errors import WeightsError
from keras_action.weights.checkpoints import Arrays

_KEYS_SHOWN = 8


def named_weights(layer: keras.Layer, prefix: str = "") -> dict[str, keras.Variable]:
    """Weights by the names of their layers. `Variable.path` is no use: it depends on who built the layer."""
    found: dict[str, keras.Variable] = {}
    for child in layer._flatten_layers(include_self=False, recursive=False):
        found |= named_weights(child, f"{prefix}{child.name}/")
    inner = {id(weight) for weight in found.values()}
    return {f"{prefix}{weight.name}": weight for weight in layer.weights if id(weight) not in inner} | found


def assign(model: keras.Model, arrays: Arrays, source: str, new: str | None, keys: Mapping[str, str]) -> None:
    """Fill `model`, or raise and leave it untouched.

    Args:
        model: The model to fill.
        arrays: Values by our names.
        source: The file, for messages.
        new: Matches the names of the weights that may keep their initial values.
        keys: The file's own key for each name, for messages.
    """
    weights = named_weights(model)
    problems = {
        "unexpected": [keys.get(name, name) for name in arrays if name not in weights],
        "missing": [name for name in weights if name not in arrays and not (new and re.search(new, name))],
        "of the wrong shape": [
            f"{keys.get(name, name)} {value.shape} for {tuple(weights[name].shape)}"
            for name, value in arrays.items()
            if name in weights and value.shape != tuple(weights[name].shape)
        ],
    }
    if listed := [f"{len(names)} {kind} ({_first_few(names)})" for kind, names in problems.items() if names]:
        raise WeightsError(
            f"{source} does not fit {model.name}, with keys {'; '.join(listed)}; choose the model it was trained as"
        )
    for name, value in arrays.items():
        weights[name].assign(value)


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:_KEYS_SHOWN]) + (", ..." if len(names) > _KEYS_SHOWN else "")
