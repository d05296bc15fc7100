"""TensorFlow's SavedModel."""

from pathlib import Path
from typing import Any

import keras

from keras_action.clip_spec import ClipSpec
from keras_action.inference.exports.formats import OUTPUT, Runner
from keras_action.inference.exports.tracing import call_on_bytes, input_signature, tf


def write(graph: Any, spec: ClipSpec, file: Path, plan: None = None) -> None:
    signature = spec.as_input(input_signature(spec))

    @tf.function(input_signature=[signature], autograph=False)
    def serve(clips: Any) -> dict[str, Any]:
        by_name = clips if isinstance(clips, dict) else dict.fromkeys(spec.input_shapes, clips)
        return {OUTPUT: tf.import_graph_def(graph, by_name, [f"{OUTPUT}:0"], name="model")[0]}

    module = tf.Module()
    module.serve = serve
    tf.saved_model.save(module, str(file.parent), {"serve": serve, "serving_default": serve})


def write_unfolded(model: keras.Model, file: Path) -> None:
    """Keras's own export, on TensorFlow or JAX, for the models that cannot be traced into one graph."""
    spec, archive = ClipSpec.of(model), keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint(
        "serve", lambda clips: {OUTPUT: call_on_bytes(model, clips)}, [spec.as_input(input_signature(spec))]
    )
    archive.write_out(str(file.parent), verbose=False)


def load(file: Path) -> Runner:
    restored = tf.saved_model.load(str(file.parent))  # it owns the variables, so the function must hold it
    return lambda batch: restored.signatures["serving_default"](**batch)[OUTPUT].numpy()
