"""Making a `.keras` file from a PyTorch checkpoint, or from two models."""

from pathlib import Path

from keras_action import zoo
from keras_action.data.label_files import read_class_names
from keras_action.errors import ClassNamesError, UsageError
from keras_action.files import atomic
from keras_action.inference.classifier import open_model


def convert_checkpoint(checkpoint: Path, model: str, segments: int, labels: Path | None, out: Path) -> int:
    """Write the model with the checkpoint's own head, and give its number of classes."""
    _require_new_name(out)
    names = read_class_names(labels) if labels else None
    try:
        converted = zoo.get(model).trained(checkpoint, segments, class_names=names)
    except ClassNamesError as error:
        raise UsageError(f"{labels}: {error}, one a line, with no title or header") from error
    with atomic(out) as draft:
        converted.save(draft)
    return converted.output_shape[-1]


def fuse_models(rgb: str, flow: str, weights: tuple[float, float], out: Path) -> None:
    _require_new_name(out)
    models = open_model(rgb), open_model(flow)
    try:
        fused = zoo.late_fusion(*models, weights)
    except UsageError as error:
        raise UsageError(f"{rgb} and {flow}: {error}") from error
    with atomic(out) as draft:
        fused.save(draft)


def _require_new_name(out: Path) -> None:
    if out.suffix != ".keras":
        raise UsageError(f"{out}: Keras opens only files that end in .keras; change the name")
    if out.exists():
        raise UsageError(f"{out} exists; choose another name, or remove it")
