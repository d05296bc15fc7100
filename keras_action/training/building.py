"""The model that a recipe trains, and the one that is saved."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras

from keras_action import zoo
from keras_action.clip_spec import ClipSpec
from keras_action.models.classifier import video_model
from keras_action.models.heads import Head
from keras_action.training.defaults import NO_WEIGHTS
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
    """The model, and the names of its weights that are pretrained."""
    architecture = zoo.get(str(recipe.model))
    start = None if recipe.weights == NO_WEIGHTS else architecture.resolve(str(recipe.weights), recipe.segments)
    with _precision(recipe.precision):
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


def plain_copy(model: keras.Model, recipe: Recipe) -> keras.Model:
    """In float32, so that it runs well on any device, with nothing frozen and no optimizer state."""
    backbone, classes = zoo.get(model.name).backbone, model.output_shape[-1]
    with _precision("float32"):
        copy = video_model(backbone, ClipSpec.of(model), Head.of(model), classes, recipe.dropout, model.name)
    trained = named_weights(model)
    for name, weight in named_weights(copy).items():
        weight.assign(trained[name])
    return copy


@contextmanager
def _precision(policy: str) -> Iterator[None]:
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
