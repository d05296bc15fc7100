"""Finding when actions happen in long videos, from video-level labels alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from keras_action.localization.annotations import Annotations, read_annotations
from keras_action.localization.features import Features
from keras_action.localization.formats import write_segments
from keras_action.localization.metrics import mean_average_precision, score
from keras_action.localization.segments import Segment
from keras_action.localization.timeline import Timeline

if TYPE_CHECKING:
    from keras_action.layers.subspace_loss import SubspaceLoss
    from keras_action.layers.subspace_outputs import Outputs
    from keras_action.localization.batches import FeatureBatches
    from keras_action.localization.extraction import extract
    from keras_action.localization.extractor import Extractor
    from keras_action.localization.feature_folder import FeatureFolder
    from keras_action.localization.localizer import Localizer
    from keras_action.localization.recipe import LocalizerRecipe
    from keras_action.localization.run import train

__all__ = [
    "Annotations",
    "Extractor",
    "FeatureBatches",
    "FeatureFolder",
    "Features",
    "Localizer",
    "LocalizerRecipe",
    "Outputs",
    "Segment",
    "SubspaceLoss",
    "Timeline",
    "extract",
    "mean_average_precision",
    "read_annotations",
    "score",
    "train",
    "write_segments",
]

# These load Keras, which scoring does without.
_HOMES = {
    "Extractor": "localization.extractor",
    "FeatureBatches": "localization.batches",
    "FeatureFolder": "localization.feature_folder",
    "Localizer": "localization.localizer",
    "LocalizerRecipe": "localization.recipe",
    "Outputs": "layers.subspace_outputs",
    "SubspaceLoss": "layers.subspace_loss",
    "extract": "localization.extraction",
    "train": "localization.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"keras_action.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
