"""Writing and running a TensorFlow SavedModel. As a script: MODEL.keras FOLDER."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from keras_action.backend import import_tensorflow
from keras_action.clip_spec import ClipSpec
from keras_action.errors import ExportError

SPEC_FILE = "clip_spec.json"
ENTRIES = {SPEC_FILE, "saved_model.pb", "fingerprint.pb", "variables", "assets"}


def is_export(folder: Path) -> bool:
    return (folder / SPEC_FILE).is_file() and (folder / "saved_model.pb").is_file()


def read_spec(folder: Path) -> ClipSpec:
    try:
        return ClipSpec.from_dict(json.loads((folder / SPEC_FILE).read_bytes()))
    except (KeyError, TypeError, ValueError) as error:
        raise ExportError(f"{folder / SPEC_FILE}: cannot be used ({error}); export the model again") from error


def load(folder: Path) -> Callable[[Any], np.ndarray]:
    restored = _tensorflow(folder).saved_model.load(str(folder.absolute()))
    return lambda clips: restored.serve(clips)["logits"].numpy()


def write(model: Any, folder: Path) -> None:
    """`folder`'s parent is scratch space."""
    import keras

    tf, spec = _tensorflow(folder.name), ClipSpec.of(model)
    if keras.backend.backend() == "torch":
        _write_in_tensorflow_process(model, folder)
        return

    def serve(clips: Any) -> dict[str, Any]:
        inputs = keras.tree.map_structure(lambda x: keras.ops.cast(x, "float32"), clips)
        return {"logits": model(inputs, training=False)}

    archive = keras.export.ExportArchive()
    signature = {name: tf.TensorSpec((None, *shape), tf.uint8, name) for name, shape in spec.input_shapes.items()}
    archive.track(model)
    archive.add_endpoint("serve", serve, [spec.as_input(signature)])
    archive.write_out(str(folder), verbose=False)
    (folder / SPEC_FILE).write_text(json.dumps(spec.to_dict(), indent=2), "utf-8")


def _write_in_tensorflow_process(model: Any, folder: Path) -> None:
    saved = folder.with_name(f"{folder.name}.keras")
    model.save(saved)
    # This process holds the GPU, and tracing needs none.
    environment = {**os.environ, "KERAS_BACKEND": "tensorflow", "CUDA_VISIBLE_DEVICES": "-1"}
    command = [sys.executable, "-P", "-m", __name__, str(saved), str(folder)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise ExportError(f"{folder.name}: exporting through TensorFlow failed ({cause}); export on that backend")


def _tensorflow(what: object) -> Any:
    if find_spec("tensorflow") is None:
        raise ExportError(f"{what}: a SavedModel needs TensorFlow; pip install tensorflow")
    return import_tensorflow()


if __name__ == "__main__":
    from keras_action.weights.keras_files import load_keras_model

    write(load_keras_model(Path(sys.argv[1])), Path(sys.argv[2]))
