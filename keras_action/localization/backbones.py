"""From what the user names to the two models that make RGB and flow features."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras

from keras_action import zoo
from keras_action.clip_spec import ClipSpec, Modality
from keras_action.errors import UsageError
from keras_action.inference.classifier import open_model
from keras_action.models.classifier import pooled_features
from keras_action.training.defaults import NO_WEIGHTS

DEFAULT_MODEL, DEFAULT_SEGMENTS, DEFAULT_SIZE = "tsn_resnet18", 2, 112
_FLOW_LENGTH = 5
_UNTRAINED = ("imagenet", NO_WEIGHTS)


def stream_models(model: Any, flow_model: Any, segments: int | None, size: int | None) -> dict[str, keras.Model]:
    """A model for each stream. A two-stream model serves both, and an image network stands in for a missing one."""
    model = model or DEFAULT_MODEL
    rgb = _open(model, "rgb", segments, size)
    spec = ClipSpec.of(rgb)
    if "rgb" not in spec.streams:
        raise UsageError(f"{_name(model)} takes only flow; give it as the flow model (--flow-model)")
    if flow_model is not None:
        flow = _open(flow_model, "flow", segments, size)
    elif "flow" in pooled_features(rgb).output:
        flow = rgb
    else:
        flow = _open(_flow_companion(model), "flow", segments, spec.crop)
    if "flow" not in pooled_features(flow).output:
        raise UsageError(f"{_name(flow_model)} has no flow stream of its own; leave out the flow model (--flow-model)")
    return {"rgb": rgb, "flow": flow}


def _open(model: Any, stream: Modality, segments: int | None, size: Any) -> keras.Model:
    name, weights = _named(model)
    if name is None:
        opened = open_model(model)
        spec = ClipSpec.of(opened)
        if segments not in (None, spec.num_segments) or (size and (size, size) != spec.crop):
            raise UsageError(f"{_name(model)} has its own segments and size; leave out --segments and --size")
        return opened
    if weights not in _UNTRAINED:
        return zoo.get(name)(weights, num_segments=segments, image_size=size)
    with _same_random_weights():
        return zoo.get(name)(
            None if weights == NO_WEIGHTS else weights,
            1,
            segments or DEFAULT_SEGMENTS,
            size or DEFAULT_SIZE,
            modality=stream,
            flow_length=_FLOW_LENGTH,
            pooling="average",  # VLAD's centres are not fitted yet
        )


def _named(model: Any) -> tuple[str | None, str]:
    name, _, weights = model.partition(":") if isinstance(model, str) else (None, "", "")
    return (name, weights or "imagenet") if name in zoo.MODELS else (None, "")


def _flow_companion(model: Any) -> str:
    name, weights = _named(model)
    if name is None or weights not in _UNTRAINED:
        return DEFAULT_MODEL
    return f"{name if zoo.get(name).frames_per_segment == 1 else DEFAULT_MODEL}:{weights}"


def _name(model: Any) -> str:
    return str(model) if isinstance(model, str | os.PathLike) else model.name


@contextmanager
def _same_random_weights() -> Iterator[None]:
    """Layers that the weights do not fill must start alike in every shard. Keras seeds them from `random`."""
    state = random.getstate()
    random.seed(0)
    try:
        yield
    finally:
        random.setstate(state)
