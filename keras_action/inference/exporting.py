"""Exports that are run and compared with their model before they count as written."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.video_set import VideoSet
from keras_action.errors import ExportError, KerasActionError, UsageError
from keras_action.files import PathLike, atomic
from keras_action.inference.classifier import open_model
from keras_action.inference.exports import formats
from keras_action.inference.exports.calibration import Clips, calibration_clips, same_answers
from keras_action.inference.exports.formats import FORMATS, SAVED_MODEL, SPEC_FILE, Format

# As shares of the largest logit. A GPU's float32 convolutions keep only about three digits.
_FULL_PRECISION_TOLERANCE = 5e-3
_HALF_PRECISION_TOLERANCE = 5e-2
# Shares of the videos on which int8 answers as the float model does.
_GOOD_AGREEMENT = 0.95
_LEAST_AGREEMENT = 0.75
_LARGEST_GRAPH_BYTES = 2e9  # a protocol buffer's limit, less room for the nodes


@dataclass(frozen=True)
class Agreement:
    """int8 gave the float model's answer on `same` of `videos`, which are `held_out` from the `calibrated` or not."""

    same: int
    videos: int
    calibrated: int
    held_out: bool

    @property
    def share(self) -> float:
        return self.same / self.videos

    def __str__(self) -> str:
        which = f"apart from the {self.calibrated} that it was" if self.held_out else "that it was also"
        return (
            f"int8 agrees with the float model on {self.same} of {self.videos} videos ({self.share:.1%}) "
            f"{which} calibrated on"
        )


class Difference(float):
    """The largest difference from the model, as a share of the largest logit. For int8, `agreement` is set."""

    agreement: Agreement | None = None


def export(model: Any, out: PathLike, format: str | None = None, int8: VideoSet | PathLike | None = None) -> Difference:
    """Write `model` for serving, from uint8 inputs at any batch size to `logits`, with its ClipSpec.

    Args:
        model: A Keras model, a `.keras` file, a run's directory or "name:weights".
        out: A new or empty directory, a `.onnx` or `.tflite` file, or an earlier export to replace.
        format: "saved_model", "onnx", "openvino" or "litert". By default it follows `out`, or is "saved_model".
        int8: Videos to calibrate 8-bit convolutions on: a directory, a list or a `VideoSet`. Not for "saved_model".

    Returns:
        The largest difference between the export and the model, as a share of the largest logit.
    """
    out = Path(out)
    target, one_file = _choose_format(out, format, int8 is not None)
    _refuse_to_destroy(out, one_file)
    target.module(out, to_write=True)
    model = open_model(model)
    spec = ClipSpec.of(model)
    clips, held_out = (None, None) if int8 is None else calibration_clips(int8, spec)

    with atomic(out) as draft, TemporaryDirectory(dir=draft.parent) as scratch:
        with _converting(out, target):
            writer = _Writer(model, target, one_file, Path(scratch))
            logits = writer.write(Path(scratch, f"float{target.suffix}") if clips else draft)
            difference = _compare_with_model(logits, model)
            if clips:
                difference = _compare_int8(writer.write(draft, clips), logits, clips, held_out, out)
            del logits  # runtimes keep their files open, and Windows cannot move those
        _refuse_to_destroy(out, one_file)  # minutes may have passed
    return difference


def _choose_format(out: Path, name: str | None, int8: bool) -> tuple[Format, bool]:
    """The format, and whether `out` is its one file."""
    implied = None if out.is_dir() else formats.named_by(out)
    chosen = (implied or SAVED_MODEL) if name is None else FORMATS.get(name.lower())
    if chosen is None:
        raise UsageError(f"there is no export format {name!r}; use one of {', '.join(FORMATS)}")
    if implied and implied is not SAVED_MODEL and not (implied is chosen and chosen.one_file):
        raise UsageError(f"{out}: {chosen.name} is not written as one {out.suffix} file; give a directory")
    if int8 and chosen is SAVED_MODEL:
        raise UsageError(f"{out}: TensorFlow has no int8 SavedModel; choose the format openvino, onnx or litert")
    return chosen, implied is chosen and chosen.one_file


def _refuse_to_destroy(out: Path, one_file: bool) -> None:
    if not out.exists():
        return
    earlier = formats.format_at(out)
    if out.is_dir():
        ours = (SPEC_FILE, *earlier.files) if earlier else ()
        safe = all(any(fnmatch(str(entry.relative_to(out)), name) for name in ours) for entry in out.rglob("*"))
    else:
        safe = one_file and earlier is not None and _holds_a_spec(out, earlier)
    if not safe:
        raise UsageError(f"{out} holds something other than an export; choose a new name")


def _holds_a_spec(file: Path, format: Format) -> bool:
    format.module(file)  # a missing package is no reason to doubt the file
    try:
        formats.read_spec(file, format)
    except ExportError:
        return False
    return True


@contextmanager
def _converting(out: Path, format: Format) -> Iterator[None]:
    try:
        yield
    except ExportError as error:
        raise ExportError(f"{out}: nothing was written, because {error}") from error
    except (KerasActionError, OSError):
        raise
    except Exception as error:  # each converter has its own types
        raise ExportError(
            f"{out}: the model cannot be converted to {format.name} ({formats.cause_of(error)}); try another format"
        ) from error


class _Writer:
    def __init__(self, model: Any, format: Format, one_file: bool, scratch: Path) -> None:
        self.model, self.format, self.one_file = model, format, one_file
        self.graph = self._trace(scratch)

    def _trace(self, scratch: Path) -> Any:
        """None for a model that only Keras's own SavedModel export can take."""
        import keras

        from keras_action.inference.exports.tracing import trace

        backend = keras.backend.backend()
        try:
            if 4 * self.model.count_params() > _LARGEST_GRAPH_BYTES:
                raise ExportError("the weights exceed 2 GB; export a saved_model, on TensorFlow or JAX")
            # Only TensorFlow runs 16-bit graphs everywhere.
            return trace(self.model, scratch, float32=self.format is not SAVED_MODEL)
        except ExportError:
            if self.format is SAVED_MODEL and backend in ("tensorflow", "jax"):
                return None
            raise

    def write(self, path: Path, calibration: Clips | None = None) -> Callable[[Any], np.ndarray]:
        """Write the export, and open it as its user would."""
        spec, module = ClipSpec.of(self.model), self.format.module(path)
        file = path if self.one_file else path / self.format.files[0]
        if not self.one_file:
            path.mkdir()
            (path / SPEC_FILE).write_text(formats.spec_text(spec), "utf-8")
        if self.graph is None:
            module.write_unfolded(self.model, file)
        else:
            module.write(self.graph, spec, file, calibration)
        return formats.open_export(path, self.format)[1]


def _compare_with_model(logits: Callable[[Any], np.ndarray], model: Any) -> Difference:
    from keras_action.inference.exports.tracing import half_precision_layers

    spec, rng = ClipSpec.of(model), np.random.default_rng(0)
    noise = {name: rng.integers(256, size=(2, *shape), dtype="uint8") for name, shape in spec.input_shapes.items()}
    expected = np.asarray(model.predict_on_batch(spec.as_input(noise)), "float32")
    actual = [logits({name: x[:size] for name, x in noise.items()}) for size in (1, 2)]
    difference = _difference(np.concatenate(actual), expected[[0, 0, 1]])
    if not difference <= (_HALF_PRECISION_TOLERANCE if half_precision_layers(model) else _FULL_PRECISION_TOLERANCE):
        raise ExportError(
            f"the export differs from the model by {difference:.2g} of the largest logit; check that the "
            "model's weights are finite and that it is not random at inference"
        )
    return difference


def _compare_int8(int8: Callable, float32: Callable, clips: Clips, held_out: Clips | None, out: Path) -> Difference:
    """The float export stands for the model, which it has just matched."""
    compared = held_out or clips
    actual, expected = [], []
    for first in range(-1, len(compared), 2):  # one clip and then pairs, so that two batch sizes are tried
        pair = [compared[number] for number in (first, first + 1) if 0 <= number < len(compared)]
        batch = {name: np.concatenate([clip[name] for clip in pair]) for name in pair[0]}
        actual.extend(int8(batch))
        expected.extend(float32(batch))
    same = same_answers(np.array(actual), np.array(expected), clips.spec).reshape(len(compared), -1).all(axis=1)
    difference = _difference(np.array(actual), np.array(expected))
    difference.agreement = agreement = Agreement(int(same.sum()), len(compared), len(clips), held_out is not None)
    remedy = "calibrate on more videos like those that the model will see, or export without int8"
    if agreement.share < _LEAST_AGREEMENT or not np.isfinite(difference):
        raise ExportError(f"{agreement}; {remedy}")
    if agreement.share < _GOOD_AGREEMENT:
        warnings.warn(f"{out}: int8 changes {1 - agreement.share:.0%} of the answers; {remedy}", stacklevel=3)
    return difference


def _difference(actual: np.ndarray, expected: np.ndarray) -> Difference:
    return Difference(np.abs(actual - expected).max() / max(np.abs(expected).max(), 1e-6))
