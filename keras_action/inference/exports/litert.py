"""LiteRT, once called TensorFlow Lite."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ai_edge_litert.interpreter import Interpreter

from keras_action.backend import usable_cores
from keras_action.clip_spec import ClipSpec
from keras_action.inference.exports.formats import OUTPUT, SAVED_MODEL, SPEC_FILE, Batch, Runner, spec_text


def write(graph: Any, spec: ClipSpec, file: Path, calibration: Sequence[Batch] | None = None) -> None:
    import tensorflow as tf

    from keras_action.inference.exports import saved_model

    with TemporaryDirectory(dir=file.parent) as scratch:
        saved_model.write(graph, spec, Path(scratch, SAVED_MODEL.files[0]))
        converter = tf.lite.TFLiteConverter.from_saved_model(scratch, ["serving_default"])
        file.write_bytes(_quantize(converter, calibration) if calibration else converter.convert())
    with zipfile.ZipFile(file, "a") as attached:  # as LiteRT's own tools attach files to a model
        attached.writestr(zipfile.ZipInfo(SPEC_FILE), spec_text(spec))


def _quantize(converter: Any, calibration: Sequence[Batch]) -> bytes:
    import tensorflow as tf

    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: iter(calibration)
    return converter.convert()


def embedded_spec(file: Path) -> bytes | None:
    if not zipfile.is_zipfile(file):
        return None
    with zipfile.ZipFile(file) as attached:
        return attached.read(SPEC_FILE) if SPEC_FILE in attached.namelist() else None


def load(file: Path) -> Runner:
    run = Interpreter(str(file), num_threads=usable_cores()).get_signature_runner()
    return lambda batch: run(**batch)[OUTPUT]
