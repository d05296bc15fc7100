"""A PyTorch checkpoint as a `.keras` file."""

from pathlib import Path

from keras_action import zoo
from keras_action.data.label_files import read_class_names
from keras_action.errors import ClassNamesError, UsageError
from keras_action.files import atomic


def convert_checkpoint(checkpoint: Path, model: str, segments: int, labels: Path | None, out: Path) -> int:
    """Write the model with the checkpoint's own head, and give its number of classes."""
    if out.suffix != ".keras":
        raise UsageError(f"{out}: Keras opens only files that end in .keras; change the name")
    if out.exists():
        raise UsageError(f"{out} exists; choose another name, or remove it")
    names = read_class_names(labels) if labels else None
    try:
        converted = zoo.get(model).trained(checkpoint, segments, class_names=names)
    except ClassNamesError as error:
        raise UsageError(f"{labels}: {error}, one a line, with no title or header") from error
    with atomic(out) as draft:
        converted.save(draft)
    return converted.output_shape[-1]
