"""What an export is on disk, and opening one."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.errors import ExportError, KerasActionError, UsageError

SPEC_FILE = "clip_spec.json"
OUTPUT = "logits"
Batch = Mapping[str, np.ndarray]
Runner = Callable[[Batch], np.ndarray]
# These runtimes, and NNCF, report their use to their makers unless told not to before they start.
_NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1"}


@dataclass(frozen=True)
class Format:
    """The module of the same name has `write(graph, spec, file, plan)` and `load(file)`.

    Attributes:
        files: What the format puts in an export's directory, as patterns. The first is the one to open.
        runs_with: The packages that run it.
        written_with: Those that write it, besides these and TensorFlow.
        one_file: Whether the model's file can stand alone. The module then has `embedded_spec(file)`.
    """

    name: str
    files: tuple[str, ...]
    runs_with: tuple[str, ...]
    written_with: tuple[str, ...] = ()
    one_file: bool = False

    @property
    def suffix(self) -> str:
        return Path(self.files[0]).suffix

    def module(self, path: Path, to_write: bool = False) -> ModuleType:
        """`path` is for the error, if a package is missing."""
        for package in (*self.runs_with, *((*self.written_with, "tensorflow") if to_write else ())):
            if find_spec(package) is None:
                extra = f'"keras-action[{self.name}]", or ".[{self.name}]" in a clone'
                raise ExportError(
                    f"{path}: {'writing' if to_write else 'running'} {self.name} needs {package}, which is not "
                    f"installed; pip install {package if package == 'tensorflow' else extra}"
                )
        os.environ.update(_NO_TELEMETRY)
        return import_module(f"{__package__}.{self.name}")


SAVED_MODEL = Format(
    "saved_model", ("saved_model.pb", "fingerprint.pb", "assets", "variables", "variables/variables.*"), ("tensorflow",)
)
FORMATS = {
    format.name: format
    for format in (
        SAVED_MODEL,
        Format("onnx", ("model.onnx",), ("onnxruntime", "onnx"), ("tf2onnx",), one_file=True),
        Format("openvino", ("model.xml", "model.bin"), ("openvino",), ("nncf",)),
        Format("litert", ("model.tflite",), ("ai_edge_litert",), one_file=True),
    )
}


def named_by(file: Path) -> Format | None:
    return next((format for format in FORMATS.values() if format.suffix == file.suffix.lower()), None)


def format_at(path: Path) -> Format | None:
    """The format of the export that `path` is: its directory, or its model's file."""
    if path.is_file():
        return named_by(path)
    found = (format for format in FORMATS.values() if (path / format.files[0]).is_file())
    return next(found, None) if (path / SPEC_FILE).is_file() else None


def spec_text(spec: ClipSpec) -> str:
    return json.dumps(spec.to_dict(), indent=2)


def read_spec(path: Path, format: Format) -> ClipSpec:
    if path.is_file() and format.one_file:
        with _blaming(path):
            text = format.module(path).embedded_spec(path)
    else:
        path = (path if path.is_dir() else path.parent) / SPEC_FILE
        text = path.read_bytes() if path.is_file() else None
    if text is None:
        raise ExportError(f"{path}: there is no ClipSpec; give a whole export, as `keras-action export` wrote it")
    try:
        return ClipSpec.from_dict(json.loads(text))
    except (KeyError, TypeError, ValueError) as error:
        raise ExportError(f"{path}: cannot be used ({error}); export the model again") from error


def open_export(path: Path, format: Format) -> tuple[ClipSpec, Callable[[Any], np.ndarray]]:
    """Its ClipSpec, and a function from what the model is called with to logits."""
    spec, module = read_spec(path, format), format.module(path)
    file = path / format.files[0] if path.is_dir() else path
    with _blaming(file):
        run = module.load(file.absolute())

    def logits(inputs: Any) -> np.ndarray:
        by_name = inputs if isinstance(inputs, Mapping) else dict.fromkeys(spec.input_shapes, inputs)
        batch = {name: np.ascontiguousarray(by_name[name]) for name in spec.input_shapes}
        for name, shape in spec.input_shapes.items():
            if (batch[name].dtype, batch[name].shape[1:]) != (np.uint8, shape):
                raise UsageError(
                    f"{path} takes uint8 {name} of shape {shape}, not {batch[name].dtype} of {batch[name].shape[1:]}; "
                    "an export keeps the size that it was written with, so use the Keras model for another"
                )
        with _blaming(file):
            return run(batch)

    return spec, logits


def cause_of(error: BaseException) -> str:
    """Converters and runtimes explain themselves over many lines, and at any length."""
    return " ".join(str(error).split())[:300] or type(error).__name__


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    try:
        yield
    except KerasActionError:
        raise
    except Exception as error:  # each runtime has its own types
        raise ExportError(f"{file}: cannot be run ({cause_of(error)}); copy or export it again") from error
