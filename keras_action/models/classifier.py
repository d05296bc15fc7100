"""A backbone for each stream, between the inputs that every model takes and the head that it ends in."""

from collections.abc import Callable
from typing import Any

import keras

from keras_action.clip_spec import INPUT_NAMES, STILL, ClipSpec
from keras_action.layers import ClipPreprocessing
from keras_action.layers.base import Tensor
from keras_action.models.heads import Head, mean_of_logits
from keras_action.models.taps import tap_classifiers

Backbone = Callable[[Tensor], Tensor]
STREAM_MODELS = {"rgb": "rgb_stream", "flow": "flow_stream"}  # the parts of a two-stream model
# Flow levels are spread like colours, which is what an ImageNet kernel expects.
_FLOW_SCALING = {"mean": (float(STILL),), "std": (58.0,)}


def video_model(
    backbone: Backbone, spec: ClipSpec, head: Head, classes: int | None, dropout: float, name: str, **rgb_scaling: Any
) -> keras.Model:
    """The inputs of `spec` in, and logits out, or the backbone's features if `classes` is None."""

    def top(features: Tensor) -> Tensor:
        return features if classes is None else head(features, classes, dropout)

    def stream_model(stream: str, finish: Backbone, name: str) -> keras.Model:
        clips = model_inputs(spec)[INPUT_NAMES[stream]]
        scaling = rgb_scaling if stream == "rgb" else _FLOW_SCALING
        features = backbone(ClipPreprocessing(spec, name="preprocessing", **scaling)(clips))
        return keras.Model(clips, finish(features), name=name)

    if spec.modality != "both":
        return stream_model(spec.modality, top, name)
    inputs, late = model_inputs(spec), head.fusion == "late"
    outputs: dict[str, Tensor] = {
        stream: stream_model(stream, top if late else lambda x: x, STREAM_MODELS[stream])(inputs[INPUT_NAMES[stream]])
        for stream in spec.streams
    }
    if not late:
        return keras.Model(inputs, top(head.join(list(outputs.values()))), name=name)
    return keras.Model(inputs, outputs if classes is None else mean_of_logits(outputs), name=name)


def model_inputs(spec: ClipSpec) -> dict[str, Tensor]:
    # float32, because a uint8 input would silently wrap floats.
    return {name: keras.Input(shape, dtype="float32", name=name) for name, shape in spec.input_shapes.items()}


def pooled_features(model: keras.Model) -> keras.Model:
    """Gives the vector that each classifier sees, under "rgb" or "flow", or "both" after concat or early fusion."""
    probe, _ = tap_classifiers(model)
    return keras.Model(probe.input, {stream_of(path, model): x for path, x in probe.output.items()})


def stream_of(path: str, model: keras.Model) -> str:
    """The modality that reaches the layer or weight at `path`."""
    inside = (stream for stream, name in STREAM_MODELS.items() if name in path.split("/"))
    return next(inside, None) or ClipSpec.of(model).modality
