"""ONNX, run by ONNX Runtime. The `onnx` package is imported late, since it would slow the start of `predict`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnxruntime

from keras_action.backend import usable_cores
from keras_action.clip_spec import ClipSpec
from keras_action.inference.exports.formats import OUTPUT, SPEC_FILE, Batch, Runner, spec_text
from keras_action.inference.exports.int8 import Plan

OPSET = 17


def write(graph: Any, spec: ClipSpec, file: Path, plan: Plan | None = None) -> None:
    import onnx

    model = _convert(graph, spec)
    if plan:
        with TemporaryDirectory(dir=file.parent) as scratch:
            model = _quantize(model, plan, Path(scratch))
    onnx.helper.set_model_props(model, {SPEC_FILE: spec_text(spec)})
    file.write_bytes(model.SerializeToString())


def _convert(graph: Any, spec: ClipSpec) -> Any:
    import onnx
    import tensorflow as tf
    from tf2onnx.optimizer import optimize_graph
    from tf2onnx.tfonnx import process_tf_graph

    # `tf2onnx.convert` would freeze the graph again, copy it for each pass, and keep operations that it does not know.
    names = {f"{name}:0": name for name in (*spec.input_shapes, OUTPUT)}
    *inputs, output = names
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(graph, name="")
        converted = process_tf_graph(
            imported, opset=OPSET, input_names=inputs, output_names=[output], tensors_to_rename=names
        )
    model = optimize_graph(converted, catch_errors=False).make_model("keras-action")
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.checker.check_model(model)
    return model


def _quantize(model: Any, plan: Plan, scratch: Path) -> Any:
    import onnx
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        batches = iter(plan.clips)

        def get_next(self) -> Batch | None:
            return next(self.batches, None)

    makers = {tensor: node.name for node in model.graph.node for tensor in node.output}
    nodes = ((n.name, n.op_type, [makers.get(tensor, "") for tensor in n.input]) for n in model.graph.node)
    onnx.save(model, scratch / "float.onnx")
    quantization.quantize_static(
        scratch / "float.onnx",
        scratch / "int8.onnx",
        Reader(),
        op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
        nodes_to_exclude=plan.kept_in_float(nodes),
        per_channel=True,
        reduce_range=True,  # without VNNI, x86 sums pairs of products in 16 bits, which full-range weights overflow
        activation_type=quantization.QuantType.QUInt8,
    )
    return onnx.load(scratch / "int8.onnx")


def embedded_spec(file: Path) -> str | None:
    import onnx

    model = onnx.ModelProto.FromString(file.read_bytes())
    return next((entry.value for entry in model.metadata_props if entry.key == SPEC_FILE), None)


def load(file: Path) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cores()  # its default ignores a container's limit
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # decoding needs the cores in between
    options.log_severity_level = 4  # errors are raised too
    providers = [name for name in onnxruntime.get_available_providers() if name.startswith(("CUDA", "CPU"))]
    session = onnxruntime.InferenceSession(file, options, providers)
    return lambda batch: session.run([OUTPUT], dict(batch))[0]
