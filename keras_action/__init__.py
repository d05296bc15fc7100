"""Video action recognition and localization for Keras 3."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from keras_action import backend
from keras_action.clip_spec import ClipSpec
from keras_action.errors import ExportError, KerasActionError, UsageError, VideoError, WeightsError

if TYPE_CHECKING:
    from keras_action import data, layers, localization, zoo
    from keras_action.inference.center_maps import show_centers
    from keras_action.inference.evaluation.run import evaluate
    from keras_action.inference.explanation.run import explain
    from keras_action.inference.exporting import export
    from keras_action.inference.prediction import predict
    from keras_action.inference.windows.camera import camera_frames
    from keras_action.inference.windows.live import StreamClassifier
    from keras_action.training.centers import fit_centers
    from keras_action.training.recipe import Recipe
    from keras_action.training.run import train

__all__ = [
    "ClipSpec",
    "ExportError",
    "KerasActionError",
    "Recipe",
    "StreamClassifier",
    "UsageError",
    "VideoError",
    "WeightsError",
    "camera_frames",
    "data",
    "evaluate",
    "explain",
    "export",
    "fit_centers",
    "layers",
    "localization",
    "predict",
    "show_centers",
    "train",
    "zoo",
]

_HOMES = {
    "camera_frames": "inference.windows.camera",
    "evaluate": "inference.evaluation.run",
    "explain": "inference.explanation.run",
    "export": "inference.exporting",
    "fit_centers": "training.centers",
    "show_centers": "inference.center_maps",
    "predict": "inference.prediction",
    "Recipe": "training.recipe",
    "StreamClassifier": "inference.windows.live",
    "train": "training.run",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


backend.choose_backend()
if "keras_action_launcher" not in sys.modules:
    import_module(f"{__name__}.layers")  # registers them for `keras.saving.load_model`
