"""OpenVINO's intermediate representation."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import openvino

from keras_action.clip_spec import ClipSpec
from keras_action.inference.exports.formats import OUTPUT, Runner
from keras_action.inference.exports.int8 import Plan

# By default, processors that have a 16-bit type use it, and ActionVLAD's assignment does not survive that.
_FLOAT32 = {"INFERENCE_PRECISION_HINT": "f32"}


def write(graph: Any, spec: ClipSpec, file: Path, plan: Plan | None = None) -> None:
    with TemporaryDirectory(dir=file.parent) as scratch:
        Path(scratch, "graph.pb").write_bytes(graph.SerializeToString())
        model = openvino.convert_model(Path(scratch, "graph.pb"), share_weights=False)
    for name in spec.input_shapes:
        model.input(f"{name}:0").get_tensor().set_names({name})
    model.output(0).get_tensor().set_names({OUTPUT})
    openvino.save_model(_quantize(model, plan) if plan else model, file, compress_to_fp16=False)


def _quantize(model: openvino.Model, plan: Plan) -> openvino.Model:
    import nncf

    nncf.disable_logging()
    kept = plan.kept_in_float(
        (op.friendly_name, op.get_type_name(), [x.get_node().friendly_name for x in op.input_values()])
        for op in model.get_ordered_ops()
    )
    return nncf.quantize(
        model,
        nncf.Dataset(plan.clips),
        subset_size=len(plan.clips),
        preset=nncf.QuantizationPreset.MIXED,
        ignored_scope=nncf.IgnoredScope(names=kept, validate=False),
    )


def load(file: Path) -> Runner:
    compiled = openvino.Core().compile_model(file, "CPU", _FLOAT32)
    return lambda batch: compiled(dict(batch))[OUTPUT]
