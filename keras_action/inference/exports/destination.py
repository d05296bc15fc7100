"""What an export may be written as, and over."""

from fnmatch import fnmatch
from pathlib import Path

from keras_action.errors import ExportError, UsageError
from keras_action.inference.exports.formats import (
    FORMATS,
    SAVED_MODEL,
    SPEC_FILE,
    Format,
    format_at,
    named_by,
    read_spec,
)


def choose_format(out: Path, name: str | None, int8: bool) -> tuple[Format, bool]:
    """The format, and whether `out` is its one file."""
    implied = None if out.is_dir() else named_by(out)
    chosen = (implied or SAVED_MODEL) if name is None else FORMATS.get(name.lower())
    if chosen is None:
        raise UsageError(f"there is no export format {name!r}; use one of {', '.join(FORMATS)}")
    if implied and implied is not SAVED_MODEL and not (implied is chosen and chosen.one_file):
        raise UsageError(f"{out}: {chosen.name} is not written as one {out.suffix} file; give a directory")
    if int8 and chosen is SAVED_MODEL:
        raise UsageError(f"{out}: TensorFlow has no int8 SavedModel; choose the format openvino, onnx or litert")
    return chosen, implied is chosen and chosen.one_file


def refuse_to_destroy(out: Path, one_file: bool) -> None:
    if not out.exists():
        return
    earlier = format_at(out)
    if out.is_dir():
        ours = (SPEC_FILE, *earlier.files) if earlier else ()
        safe = all(any(fnmatch(entry.relative_to(out).as_posix(), name) for name in ours) for entry in out.rglob("*"))
    else:
        safe = one_file and earlier is not None and _holds_a_spec(out, earlier)
    if not safe:
        raise UsageError(f"{out} holds something other than an export; choose a new name")


def _holds_a_spec(file: Path, format: Format) -> bool:
    format.module(file)  # a missing package is no reason to doubt the file
    try:
        read_spec(file, format)
    except ExportError:
        return False
    return True
