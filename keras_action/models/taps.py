"""Reading what flows into chosen layers of a model."""

from collections.abc import Callable
from typing import Any

import keras

from keras_action.errors import UsageError
from keras_action.layers import ActionVLAD
from keras_action.layers.base import Tensor
from keras_action.models.heads import CLASSIFIER


def tap(
    model: keras.Model, wanted: Callable[[keras.Layer], bool], lack: str
) -> tuple[keras.Model, dict[str, keras.Layer]]:
    """A model on the same weights that gives each wanted layer's input, and those layers, by their paths."""
    tensors: dict[str, Tensor] = {}
    found: dict[str, keras.Layer] = {}

    def call(layer: keras.Layer, *args: Any, **kwargs: Any) -> Tensor:
        if wanted(layer):
            tensors[layer.name], found[layer.name] = args[0], layer
        elif isinstance(layer, keras.Model) and any(map(wanted, layer._flatten_layers())):
            probe, inner = tap(layer, wanted, lack)
            tensors.update({f"{layer.name}/{path}": x for path, x in probe(args[0]).items()})
            found.update({f"{layer.name}/{path}": part for path, part in inner.items()})
        return layer(*args, **kwargs)

    if not any(map(wanted, model._flatten_layers())):
        raise UsageError(f"model {model.name!r} has no {lack}")
    if not getattr(model, "inputs", None):
        raise UsageError(f"model {model.name!r} has no graph to look into; build it from a keras.Input")
    inputs = model.inputs[0] if isinstance(model, keras.Sequential) else model.input
    clone = keras.models.clone_model(
        keras.Model(inputs, model.outputs), clone_function=lambda layer: layer, call_function=call
    )
    return keras.Model(clone.input, tensors), found


def tap_vlad(model: keras.Model) -> tuple[keras.Model, dict[str, ActionVLAD]]:
    return tap(model, lambda layer: isinstance(layer, ActionVLAD), 'ActionVLAD layer; make it with pooling="vlad"')


def tap_classifiers(model: keras.Model) -> tuple[keras.Model, dict[str, keras.layers.Dense]]:
    return tap(model, lambda layer: layer.name == CLASSIFIER, f"layer named {CLASSIFIER!r}; build it with its top")
