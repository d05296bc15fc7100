"""Opening a saved model, or the run that holds one."""

import zipfile
from pathlib import Path

import keras

import keras_action.layers  # noqa: F401 (registers them)
from keras_action.errors import WeightsError

RUN_MODEL = "model.keras"


def is_keras_model(path: Path) -> bool:
    return path.suffix == ".keras" or (path / RUN_MODEL).is_file()


def load_keras_model(path: Path) -> keras.Model:
    path = path / RUN_MODEL if path.is_dir() else path
    if not path.is_file():
        raise WeightsError(f"{path}: no such file; give a .keras file or a run's directory")
    try:
        # Absolute, so that Keras cannot take the name for a remote address.
        return keras.saving.load_model(path.absolute(), compile=False)
    except Exception as error:  # Keras wraps a bad archive or config in many types
        root: BaseException = error
        while root.__context__:
            root = root.__context__
        cause = str(root).partition("\n")[0][:200] if zipfile.is_zipfile(path) else "it is not a whole .keras archive"
        raise WeightsError(f"{path}: the model cannot be loaded ({cause}); save or copy it again") from error
