"""The model that is saved, and its copies for other precisions and for several devices."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras

from keras_action import zoo
from keras_action.clip_spec import ClipSpec
from keras_action.models.classifier import video_model
from keras_action.models.heads import Head
from keras_action.training.defaults import NO_WEIGHTS
from keras_action.training.distribution.workers import Workers
from keras_action.training.recipe import Recipe
from keras_action.weights.assign import named_weights

_BUILDER_SETTINGS = {
    "sampling",
    "dropout",
    "pooling",
    "num_clusters",
    "modality",
    "fusion",
    "flow_length",
    "flow_method",
}


def build(recipe: Recipe, classes: list[str], multi_label: bool, clip_seconds: float) -> tuple[keras.Model, set[str]]:
    """The model, in float32 so that it runs well on any device, and the names of its weights that are pretrained."""
    architecture = zoo.get(str(recipe.model))
    start = None if recipe.weights == NO_WEIGHTS else architecture.resolve(str(recipe.weights), recipe.segments)
    with _precision("float32"):
        model = architecture(
            start,
            classes,
            recipe.segments,
            recipe.size,
            clip_seconds=clip_seconds,
            multi_label=multi_label,
            **recipe.model_dump(include=_BUILDER_SETTINGS),
        )
    return model, start.learned(model) if start else set()


def working_copy(model: keras.Model, recipe: Recipe, workers: Workers) -> keras.Model:
    """In the recipe's precision and on all devices. For float32 on one device, that is `model` itself."""
    if recipe.precision == "float32" and workers.devices == 1:
        return model
    backbone, classes = zoo.get(model.name).backbone, model.output_shape[-1]
    with workers.scope(), _precision(recipe.precision):
        copy = video_model(backbone, ClipSpec.of(model), Head.of(model), classes, recipe.dropout, model.name)
    _copy_weights(model, copy, workers)
    return copy


def take_weights(model: keras.Model, trained: keras.Model, workers: Workers) -> None:
    """Make `model` what its working copy has become, with nothing frozen."""
    if trained is not model:
        _copy_weights(trained, model, workers)
    model.trainable = True


def _copy_weights(source: keras.Model, target: keras.Model, workers: Workers) -> None:
    arrays = workers.on_chief(lambda: {name: weight.numpy() for name, weight in named_weights(source).items()})
    for name, weight in named_weights(target).items():
        weight.assign(arrays[name])


@contextmanager
def _precision(policy: str) -> Iterator[None]:
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
