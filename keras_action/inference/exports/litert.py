"""LiteRT, once called TensorFlow Lite."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ai_edge_litert.interpreter import Interpreter

from keras_action.backend import usable_cores
from keras_action.clip_spec import ClipSpec
from keras_action.inference.exports.formats import OUTPUT, SAVED_MODEL, SPEC_FILE, Runner, spec_text
from keras_action.inference.exports.int8 import Node, Plan


def write(graph: Any, spec: ClipSpec, file: Path, plan: Plan | None = None) -> None:
    import tensorflow as tf

    from keras_action.inference.exports import saved_model

    with TemporaryDirectory(dir=file.parent) as scratch:
        saved_model.write(graph, spec, Path(scratch, SAVED_MODEL.files[0]))
        converter = tf.lite.TFLiteConverter.from_saved_model(scratch, ["serving_default"])
        file.write_bytes(_quantize(converter, plan) if plan else converter.convert())
    with zipfile.ZipFile(file, "a") as attached:  # as LiteRT's own tools attach files to a model
        attached.writestr(zipfile.ZipInfo(SPEC_FILE), spec_text(spec))


def _quantize(converter: Any, plan: Plan) -> bytes:
    import tensorflow as tf

    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: iter(plan.clips)
    # The debugger is the public way to leave operations out.
    debugger = tf.lite.experimental.QuantizationDebugger(converter=converter)
    debugger.options.denylisted_nodes = plan.kept_in_float(_nodes(debugger.calibrated_model))
    return debugger.get_nondebug_quantized_model()


def _nodes(flatbuffer: bytes) -> Iterator[Node]:
    """An operation goes by the name of its output."""
    from ai_edge_litert.schema_py_generated import BuiltinOperator, ModelT

    model = ModelT.InitFromPackedBuf(flatbuffer)
    kinds = {code: kind for kind, code in vars(BuiltinOperator).items() if kind.isupper()}
    names = [tensor.name.decode() for tensor in model.subgraphs[0].tensors]
    for operation in model.subgraphs[0].operators:
        kind = kinds[model.operatorCodes[operation.opcodeIndex].builtinCode]
        for output in operation.outputs:
            yield names[output], kind, [names[source] for source in operation.inputs if source >= 0]


def embedded_spec(file: Path) -> bytes | None:
    if not zipfile.is_zipfile(file):
        return None
    with zipfile.ZipFile(file) as attached:
        return attached.read(SPEC_FILE) if SPEC_FILE in attached.namelist() else None


def load(file: Path) -> Runner:
    run = Interpreter(str(file), num_threads=usable_cores()).get_signature_runner()
    return lambda batch: run(**batch)[OUTPUT]
