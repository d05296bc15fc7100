"""A Keras model as one TensorFlow graph of constants, which every format is made from.

As a script, on the TensorFlow backend: MODEL.keras GRAPH.pb float32|as-built.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import keras

from keras_action.backend import import_tensorflow
from keras_action.clip_spec import ClipSpec
from keras_action.errors import ExportError
from keras_action.inference.exports.folding import folded
from keras_action.inference.exports.formats import OUTPUT, cause_of
from keras_action.layers.kernels import portable_kernels

tf = import_tensorflow()


def input_signature(spec: ClipSpec) -> dict[str, Any]:
    return {name: tf.TensorSpec((None, *shape), tf.uint8, name) for name, shape in spec.input_shapes.items()}


def call_on_bytes(model: keras.Model, inputs: Any) -> Any:
    return model(keras.tree.map_structure(lambda x: keras.ops.cast(x, "float32"), inputs), training=False)


def half_precision_layers(model: keras.Model) -> list[keras.Layer]:
    return [layer for layer in model._flatten_layers() if layer.compute_dtype in ("float16", "bfloat16")]


def trace(model: keras.Model, scratch: Path, float32: bool) -> Any:
    """A GraphDef from uint8 placeholders, named as the ClipSpec names them, to `logits`."""
    if keras.backend.backend() != "tensorflow":
        return _trace_in_tensorflow_process(model, scratch, float32)
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    spec = ClipSpec.of(model)

    @tf.function(autograph=False)
    def serve(*inputs: Any) -> Any:
        by_name = dict(zip(spec.input_shapes, inputs, strict=True))
        return tf.identity(call_on_bytes(model, spec.as_input(by_name)), "output")

    with _in_float32(model) if float32 else nullcontext(), portable_kernels():
        function = serve.get_concrete_function(*input_signature(spec).values())
    frozen = convert_variables_to_constants_v2(function, lower_control_flow=False)
    graph = frozen.graph.as_graph_def()
    for node in graph.node:  # a layer may have taken the output's name
        node.name = f"{OUTPUT}_layer" if node.name == OUTPUT else node.name
        node.input[:] = [f"{OUTPUT}_layer" if name == OUTPUT else name for name in node.input]
    (result,) = frozen.outputs
    graph.node.add(name=OUTPUT, op="Identity", input=[result.op.name]).attr["T"].type = result.dtype.as_datatype_enum
    return folded(graph)


@contextmanager
def _in_float32(model: keras.Model) -> Iterator[None]:
    policies = [(layer, layer.dtype_policy) for layer in half_precision_layers(model)]
    try:
        for layer, _ in policies:
            layer.dtype_policy = "float32"
        yield
    finally:
        for layer, policy in policies:
            layer.dtype_policy = policy


def _trace_in_tensorflow_process(model: keras.Model, scratch: Path, float32: bool) -> Any:
    saved, traced = scratch / "model.keras", scratch / "graph.pb"
    model.save(saved)
    # This process holds the GPU, and tracing needs none.
    environment = {**os.environ, "KERAS_BACKEND": "tensorflow", "CUDA_VISIBLE_DEVICES": "-1"}
    command = [sys.executable, "-P", "-m", __name__, str(saved), str(traced), "float32" if float32 else "as-built"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if result.returncode:
        cause = result.stdout.strip() or result.stderr.strip().rpartition("\n")[2] or f"status {result.returncode}"
        raise ExportError(
            f"a second process could not trace the model ({cause}); it knows no layers of your own, "
            "so export such a model with KERAS_BACKEND=tensorflow"
        )
    return tf.compat.v1.GraphDef.FromString(traced.read_bytes())


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:3])
    try:
        loaded = keras.saving.load_model(source, compile=False)
        target.write_bytes(trace(loaded, target.parent, sys.argv[3] == "float32").SerializeToString())
    except Exception as error:
        while error.__context__:  # Keras wraps the cause in the whole model's config
            error = error.__context__  # type: ignore[assignment]
        print(cause_of(error))
        sys.exit(1)
