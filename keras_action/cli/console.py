"""Keeping stdout for results, and stderr for what a person should read."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_action.backend import BACKENDS, keep_compiled_code
from keras_action.errors import UsageError
from keras_action.files import cache_dir

if TYPE_CHECKING:
    from keras_action.inference.classifier import Classifier


def tell(message: object) -> None:
    print(printable(str(message)), file=sys.stderr)


def printable(text: str) -> str:
    """File and class names stay text: their control characters must not drive the terminal."""
    return "".join(char if char == "\n" or char.isprintable() else ascii(char)[1:-1] for char in text)


def show_warnings_as_lines() -> None:
    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        tell(f"warning: {message}")

    warnings.showwarning = show


def load_keras() -> None:
    """Start the backend without the native log lines that TensorFlow prints on the way."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    keep_compiled_code(cache_dir() / "compiled")
    with _native_stderr_closed():
        try:
            import keras
        except (ImportError, ValueError) as error:
            raise UsageError(
                f"Keras cannot start ({error}); set KERAS_BACKEND to one of {', '.join(BACKENDS)} that is installed"
            ) from error

        keras.ops.zeros(1)


def open_quietly(model: str) -> "Classifier":
    """Open a command's MODEL, starting Keras only if it needs that."""
    from keras_action.inference.classifier import open_classifier
    from keras_action.inference.exports.formats import SAVED_MODEL, format_at

    if format_at(Path(model)) in (None, SAVED_MODEL):
        load_keras()
        return open_classifier(model)
    with _native_stderr_closed():
        return open_classifier(model)


@contextmanager
def libraries_silenced() -> Iterator[None]:
    """Drop the logs and progress bars of converters. Our own warnings are shown afterwards."""
    with (
        warnings.catch_warnings(record=True) as caught,
        redirect_stdout(StringIO()),
        redirect_stderr(StringIO()),
        _native_stderr_closed(),
    ):
        yield
    for warning in caught:
        if warning.category is UserWarning and Path(warning.filename).is_relative_to(Path(__file__).parent.parent):
            tell(f"warning: {warning.message}")


@contextmanager
def _native_stderr_closed() -> Iterator[None]:
    kept = os.dup(2)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
