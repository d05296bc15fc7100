"""Which batch norms keep their pretrained statistics."""

import keras

from keras_action.training.recipe import Recipe

# The frames of one clip are nearly one sample, so a batch's statistics are as good as its clips are many.
_FEWEST_CLIPS_FOR_STATISTICS = 16


def freeze_norms(model: keras.Model, recipe: Recipe) -> None:
    """A norm that was not loaded has no statistics to keep, and is never frozen."""
    norms = [layer for layer in _depth_first(model) if isinstance(layer, keras.layers.BatchNormalization)]
    loaded = [norm for norm in norms if norm.moving_mean.numpy().any()]
    mode = recipe.batch_norm
    if mode == "auto" and len(loaded) == len(norms) and recipe.weights != "imagenet":
        mode = "freeze_but_first"
    elif mode == "auto":
        mode = "freeze" if recipe.batch_size < _FEWEST_CLIPS_FOR_STATISTICS else "train"
    for norm in loaded:
        norm.trainable = mode == "train" or (mode == "freeze_but_first" and norm is norms[0])


def _depth_first(layer: keras.Layer) -> list[keras.Layer]:
    children = layer._flatten_layers(include_self=False, recursive=False)
    return [layer, *(found for child in children for found in _depth_first(child))]
