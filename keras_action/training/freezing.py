"""Which pretrained weights stay as they are. What was not loaded is never frozen."""

import re
from collections.abc import Collection, Iterator

import keras

from keras_action.models.classifier import stream_of
from keras_action.training.recipe import Recipe
from keras_action.weights.assign import named_weights

# The frames of one clip are nearly one sample, so a batch's statistics are as good as its clips are many.
_FEWEST_CLIPS_FOR_STATISTICS = 16
_STAGE = re.compile(r"(?:motion_)?(?:stage|conv)(\d)_|stem")


def freeze_norms(model: keras.Model, recipe: Recipe, new_to_flow: bool = False, shards: int = 1) -> None:
    """A norm that was not loaded has no statistics to keep, and stays live.

    `new_to_flow`: the flow stream starts from RGB weights. `shards`: a norm sees one of so many parts of each step.
    """
    parts = [layer for layer in model.layers if isinstance(layer, keras.Model)] or [model]
    for part in parts:
        norms = [layer for layer in _depth_first(part) if isinstance(layer, keras.layers.BatchNormalization)]
        loaded = [norm for norm in norms if norm.moving_mean.numpy().any()]
        mode = recipe.batch_norm
        if mode == "auto" and recipe.head_epochs:
            mode = "freeze"  # other statistics would move the features away from the centres and the classifier
        elif mode == "auto" and new_to_flow and stream_of(part.name, model) == "flow":
            mode = "train"  # the statistics are those of pictures
        elif mode == "auto" and len(loaded) == len(norms) and recipe.weights != "imagenet":
            mode = "freeze_but_first"
        elif mode == "auto":
            mode = "freeze" if recipe.step_size // shards < _FEWEST_CLIPS_FOR_STATISTICS else "train"
        for norm in loaded:
            norm.trainable = mode == "train" or (mode == "freeze_but_first" and norm is norms[0])


def freeze_stages(model: keras.Model, trained_stages: int, learned: Collection[str]) -> None:
    """Freeze the stem and all stages but the last few, where the weights are among `learned`."""
    stages = {
        path: (int(found[1] or 0), layer) for path, layer in _layers(model) if (found := _STAGE.match(layer.name))
    }
    last = max(stage for stage, _ in stages.values())
    for path, (stage, layer) in stages.items():
        if stage <= last - trained_stages and all(name in learned for name in named_weights(layer, f"{path}/")):
            layer.trainable = False


def _layers(model: keras.Model, prefix: str = "") -> Iterator[tuple[str, keras.Layer]]:
    for layer in model.layers:
        path = f"{prefix}{layer.name}"
        yield from _layers(layer, f"{path}/") if isinstance(layer, keras.Model) else [(path, layer)]


def _depth_first(layer: keras.Layer) -> list[keras.Layer]:
    children = layer._flatten_layers(include_self=False, recursive=False)
    return [layer, *(found for child in children for found in _depth_first(child))]
