"""Quantizing for OpenVINO, so that the features stay in 8 bits from the first convolution to the last."""

import numpy as np
import openvino
from openvino import opset13
from openvino.utils import replace_node

from keras_action.inference.exports.int8 import Plan

_OVER_TIME = [3, 1]  # the kernel of a `TemporalConv`


def quantize(model: openvino.Model, plan: Plan) -> openvino.Model:
    import nncf
    from nncf.quantization.advanced_parameters import QuantizationParameters

    nncf.disable_logging()
    kept = _kept_in_float(model, plan)
    _pool_by_convolving(model)
    # NNCF gives a depthwise convolution's input a range for each channel. OpenVINO cannot carry those through the
    # reshape before a convolution over time, and would run that in float.
    ranges = QuantizationParameters(per_channel=False) if any(map(_convolves_time, model.get_ops())) else None
    return nncf.quantize(
        model,
        nncf.Dataset(plan.clips),
        subset_size=len(plan.clips),
        preset=nncf.QuantizationPreset.MIXED,
        ignored_scope=nncf.IgnoredScope(names=kept, validate=False),
        advanced_parameters=nncf.AdvancedQuantizationParameters(activations_quantization_params=ranges),
    )


def _kept_in_float(model: openvino.Model, plan: Plan) -> list[str]:
    """The plan's, less each gate's first convolution.

    That one reads features which are rounded anyway, and OpenVINO leaves its output in float.
    """
    nodes = [
        (op.friendly_name, op.get_type_name(), [x.get_node().friendly_name for x in op.input_values()])
        for op in model.get_ordered_ops()
    ]
    kept = set(plan.kept_in_float(nodes))
    return sorted(kept - {name for name, kind, sources in nodes if kind == "Convolution" and sources[0] not in kept})


def _convolves_time(operation: openvino.Node) -> bool:
    return operation.get_type_name() == "GroupConvolution" and list(operation.get_input_shape(1))[3:] == _OVER_TIME


def _pool_by_convolving(model: openvino.Model) -> None:
    """In 8 bits, OpenVINO's average pool pads with the lowest value of the range, where its convolution pads with 0.

    In float, it would copy frames of few channels into another layout.
    """
    for pool in (op for op in model.get_ops() if op.get_type_name() == "AvgPool"):
        settings = pool.get_attributes()
        counts_padding = settings["auto_pad"] == "explicit" and not settings["exclude-pad"]
        if settings["rounding_type"] == "floor" and (counts_padding or settings["auto_pad"] == "valid"):
            channels, window = pool.get_input_partial_shape(0)[1].get_length(), settings["kernel"]
            kernel = np.full((channels, 1, 1, *window), 1 / np.prod(window), "float32")
            placing = (settings[name] for name in ("strides", "pads_begin", "pads_end"))
            convolution = opset13.group_convolution(pool.input_value(0), kernel, *placing, [1] * len(window))
            convolution.friendly_name = pool.friendly_name
            replace_node(pool, convolution)
