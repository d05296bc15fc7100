"""Exports that are run and compared with their model before they count as written."""

from pathlib import Path
from typing import Any

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.errors import ExportError, UsageError
from keras_action.files import PathLike, atomic
from keras_action.inference import saved_model
from keras_action.inference.classifier import open_model

# As shares of the largest logit. A GPU's float32 convolutions keep only about three digits.
_FULL_PRECISION_TOLERANCE = 5e-3
_HALF_PRECISION_TOLERANCE = 5e-2


def export(model: Any, out: PathLike, format: str = "saved_model") -> float:
    """Write `model` for serving, from uint8 inputs at any batch size to `logits`, with its ClipSpec.

    Args:
        model: A Keras model, a `.keras` file, a run's directory or "name:weights".
        out: A new or empty directory, or an earlier export to replace.
        format: "saved_model".

    Returns:
        The largest difference between the export and the model, as a share of the largest logit.
    """
    out = Path(out)
    if format != "saved_model":
        raise UsageError(f"there is no export format {format!r}; use saved_model")
    _refuse_to_destroy(out)
    model = open_model(model)
    spec, rng = ClipSpec.of(model), np.random.default_rng(0)
    noise = {name: rng.integers(256, size=(2, *shape), dtype="uint8") for name, shape in spec.input_shapes.items()}
    batches = {size: spec.as_input({name: x[:size] for name, x in noise.items()}) for size in (1, 2)}
    expected = np.asarray(model.predict_on_batch(batches[2]), "float32")
    half = any(layer.compute_dtype in ("float16", "bfloat16") for layer in model._flatten_layers())

    with atomic(out) as draft:
        saved_model.write(model, draft)
        serve = saved_model.load(draft)
        gaps = [np.abs(serve(batch) - expected[:size]).max() for size, batch in batches.items()]
        difference = float(np.max(gaps) / max(np.abs(expected).max(), 1e-6))
        if not difference <= (_HALF_PRECISION_TOLERANCE if half else _FULL_PRECISION_TOLERANCE):
            raise ExportError(
                f"{out}: the export differs from the model by {difference:.2g} of the largest logit, so nothing was "
                "written; check that the model's weights are finite and that it is not random at inference"
            )
    return difference


def _refuse_to_destroy(out: Path) -> None:
    if not out.exists():
        return
    ours = saved_model.ENTRIES if saved_model.is_export(out) else set()
    if not out.is_dir() or any(entry.name not in ours for entry in out.iterdir()):
        raise UsageError(f"{out} holds something other than an export; choose a new directory")
