"""Exports that are run and compared with their model before they count as written."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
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
from keras_action.inference.exports.calibration import Clips, calibration_videos, decode
from keras_action.inference.exports.destination import choose_format, refuse_to_destroy
from keras_action.inference.exports.formats import SAVED_MODEL, SPEC_FILE, Format, Runner
from keras_action.inference.exports.int8 import Agreement, Plan, count_same, logits_of, quantize

# As shares of the largest logit. A GPU's float32 convolutions keep only about three digits.
_FULL_PRECISION_TOLERANCE = 5e-3
_HALF_PRECISION_TOLERANCE = 5e-2
# Shares of the videos on which int8 answers as the float model does.
_GOOD_AGREEMENT = 0.95
_LEAST_AGREEMENT = 0.75
_LARGEST_GRAPH_BYTES = 2e9  # a protocol buffer's limit, less room for the nodes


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
    target, one_file = choose_format(out, format, int8 is not None)
    refuse_to_destroy(out, one_file)
    target.module(out, to_write=True)
    videos = None if int8 is None else calibration_videos(int8)
    model = _open_exportable(model)
    spec = ClipSpec.of(model)

    with atomic(out) as draft, TemporaryDirectory(dir=draft.parent) as folder:
        scratch = Path(folder)
        clips = decode(videos, spec, scratch) if videos else None
        with _converting(out, target):
            writer = _Writer(model, target, one_file, scratch)
            in_float = writer.write(scratch / f"float{target.suffix}" if clips else draft)
            difference = _compare_with_model(in_float, model)
            if clips:
                difference = _write_int8(writer, draft, in_float, *clips)
            del in_float  # runtimes keep their files open, and Windows cannot move those
        refuse_to_destroy(out, one_file)  # minutes may have passed
    return difference


def _open_exportable(source: Any) -> Any:
    import keras

    named = isinstance(source, str | os.PathLike)
    is_localizer = named and any(Path(source, folder, "localizer.json").is_file() for folder in ("", "localizer"))
    model = None if is_localizer else open_model(source)
    if not isinstance(model, keras.Model) or not any(hasattr(layer, "clip_spec") for layer in model._flatten_layers()):
        raise UsageError(
            f"{source if named else type(source).__name__}: only a Keras model of clips can be exported, from "
            "keras_action.zoo or starting with ClipPreprocessing; a localizer runs with `keras-action localize predict`"
        )
    if len(getattr(model, "outputs", [None])) > 1:
        raise UsageError(f"model {model.name!r} has {len(model.outputs)} outputs; export one that gives only logits")
    return model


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
        except Exception:  # too large, with a layer that the second process lacks, or with state such as a table
            if self.format is SAVED_MODEL and backend in ("tensorflow", "jax"):
                return None
            raise

    def write(self, path: Path, plan: Plan | None = None) -> Runner:
        """Write the export, and open it as its user would."""
        spec, module = ClipSpec.of(self.model), self.format.module(path)
        file = path if self.one_file else path / self.format.files[0]
        file.unlink(missing_ok=True)  # the runtime of an earlier attempt may have it mapped
        if not self.one_file:
            path.mkdir(exist_ok=True)
            (path / SPEC_FILE).write_text(formats.spec_text(spec), "utf-8")
        if self.graph is None:
            module.write_unfolded(self.model, file)
        else:
            module.write(self.graph, spec, file, plan)
        return formats.open_export(path, self.format)[1]


def _compare_with_model(logits: Runner, model: Any) -> Difference:
    from keras_action.inference.exports.tracing import half_precision_layers

    spec, rng = ClipSpec.of(model), np.random.default_rng(0)
    noise = {name: rng.integers(256, size=(2, *shape), dtype="uint8") for name, shape in spec.input_shapes.items()}
    expected = np.asarray(model.predict_on_batch(spec.as_input(noise)), "float32")
    actual = [logits({name: x[:size] for name, x in noise.items()}) for size in (1, 2)]
    difference = _difference(np.concatenate(actual), expected[[0, 0, 1]])
    if not difference <= (_HALF_PRECISION_TOLERANCE if half_precision_layers(model) else _FULL_PRECISION_TOLERANCE):
        raise ExportError(
            f"the export differs from the model by {difference:.2g} of the largest logit; check that the "
            "model's weights are trained and finite, and that it is not random at inference"
        )
    return difference


def _write_int8(writer: _Writer, draft: Path, in_float: Runner, clips: Clips, held_out: Clips) -> Difference:
    """The float export stands for the model, which it has just matched."""
    multi_label, compared = ClipSpec.of(writer.model).multi_label, held_out or clips
    in_int8, plan = quantize(lambda plan: writer.write(draft, plan), in_float, clips, multi_label)
    actual, expected = logits_of(in_int8, compared), logits_of(in_float, compared)
    same = count_same(actual, expected, multi_label)
    difference = _difference(actual, expected)
    difference.agreement = agreement = Agreement(same, len(compared), len(clips), bool(held_out), plan.float_depth)
    remedy = "calibrate on more videos like those that the model will see, or export without int8"
    if agreement.share < _LEAST_AGREEMENT or not np.isfinite(difference):
        raise ExportError(f"{agreement}; {remedy}")
    if agreement.share < _GOOD_AGREEMENT:
        warnings.warn(f"int8 changes {1 - agreement.share:.0%} of the answers; {remedy}", stacklevel=2)
    return difference


def _difference(actual: np.ndarray, expected: np.ndarray) -> Difference:
    return Difference(np.abs(actual - expected).max() / max(np.abs(expected).max(), 1e-6))
