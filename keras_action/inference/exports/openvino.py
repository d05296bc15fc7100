"""OpenVINO's intermediate representation."""

import hashlib
import zlib
from contextlib import suppress
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import openvino

from keras_action.clip_spec import ClipSpec
from keras_action.disk_cache import shared_cache
from keras_action.inference.exports.formats import OUTPUT, Batch, Runner
from keras_action.inference.exports.int8 import Plan

# By default, processors that have a 16-bit type use it, and ActionVLAD's assignment does not survive that.
_FLOAT32 = {"INFERENCE_PRECISION_HINT": "f32"}
_BATCH_SIZES_HELD = 2


def write(graph: Any, spec: ClipSpec, file: Path, plan: Plan | None = None) -> None:
    from keras_action.inference.exports.openvino_int8 import quantize

    with TemporaryDirectory(dir=file.parent) as scratch:
        Path(scratch, "graph.pb").write_bytes(graph.SerializeToString())
        model = openvino.convert_model(Path(scratch, "graph.pb"), share_weights=False)
    for name in spec.input_shapes:
        model.input(f"{name}:0").get_tensor().set_names({name})
    model.output(0).get_tensor().set_names({OUTPUT})
    openvino.save_model(quantize(model, plan) if plan else model, file, compress_to_fp16=False)


def load(file: Path) -> Runner:
    """Compiled for each batch size that comes: with fixed shapes, OpenVINO drops the transposes and fuses more."""
    # Read once, so that what is compiled is what was hashed, even if the export is replaced meanwhile.
    graph, weights = file.read_bytes(), file.with_suffix(".bin").read_bytes()
    compiled_for = lru_cache(_BATCH_SIZES_HELD)(partial(_compile, openvino.Core(), graph, weights))

    def run(batch: Batch) -> np.ndarray:
        return compiled_for(len(next(iter(batch.values()))))(dict(batch))[OUTPUT]

    return run


def _compile(core: openvino.Core, graph: bytes, weights: bytes, batch_size: int) -> openvino.CompiledModel:
    processor = [core.get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    contents = [hashlib.sha256(part).hexdigest() for part in (graph, weights)]
    key = f"openvino 1 {openvino.get_version()} {processor} {_FLOAT32} {contents} {batch_size}"
    cache = shared_cache()
    stored = cache.get(key)
    if stored and _checksum(stored) == cache.get(f"{key} checksum"):  # OpenVINO does not notice damaged weights
        with suppress(RuntimeError):
            return core.import_model(stored, "CPU", _FLOAT32)
    model = core.read_model(graph, weights)
    model.reshape({port: [batch_size, *port.partial_shape[1:].to_shape()] for port in model.inputs})
    compiled = core.compile_model(model, "CPU", _FLOAT32)
    compiled.export_model(stream := BytesIO())
    cache.put(key, stream.getvalue())
    cache.put(f"{key} checksum", _checksum(stream.getvalue()))
    return compiled


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
