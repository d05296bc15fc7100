"""One two-stream model from an RGB model and a flow model that were trained apart."""

from collections.abc import Sequence

import keras

from keras_action.clip_spec import INPUT_NAMES, ClipSpec
from keras_action.errors import UsageError
from keras_action.models.classifier import STREAM_MODELS, model_inputs
from keras_action.models.heads import LATE_WEIGHTS, mean_of_logits


def late_fusion(rgb: keras.Model, flow: keras.Model, weights: Sequence[float] = LATE_WEIGHTS) -> keras.Model:
    """The weighted mean of the two models' raw logits. Their layers are shared, not copied.

    Args:
        rgb: A classifier of RGB clips.
        flow: A classifier of flow, of any architecture, with the same classes, segments, sampling and size.
        weights: Of RGB and of flow.
    """
    if len(weights) != 2 or not (min(weights) >= 0 and 0 < sum(weights) < float("inf")):
        raise UsageError(f"give two weights, for RGB and for flow, such as (1, 2), not {weights}")
    models = {"rgb": rgb, "flow": flow}
    for stream, model in models.items():
        if (modality := ClipSpec.of(model).modality) != stream:
            raise UsageError(f"the {stream} model has modality {modality!r}; give the RGB model, then the flow model")
    if len(rgb.output_shape) != 2 or rgb.output_shape != flow.output_shape:
        raise UsageError(
            f"the models give {rgb.output_shape} and {flow.output_shape}; both must score the same classes"
        )
    inputs = model_inputs(ClipSpec.of(rgb).joined(ClipSpec.of(flow)))
    logits = {
        stream: keras.Model(model.inputs[0], model.outputs[0], name=STREAM_MODELS[stream])(inputs[INPUT_NAMES[stream]])
        for stream, model in models.items()
    }
    return keras.Model(
        inputs, mean_of_logits(logits, weights), name=rgb.name if rgb.name == flow.name else "two_stream"
    )
