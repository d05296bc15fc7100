"""A trained localizer with the extractor that it learned from: from a raw video to segments."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import keras
import numpy as np

from keras_action.errors import UsageError
from keras_action.files import PathLike, atomic
from keras_action.layers.subspace_loss import TOP_SHARE
from keras_action.layers.subspace_outputs import STREAMS, Outputs
from keras_action.localization.batches import padded
from keras_action.localization.extractor import FOLDER, Extractor
from keras_action.localization.features import SNIPPET_SECONDS, Features
from keras_action.localization.segments import Segment
from keras_action.localization.stored import read_record, write_record
from keras_action.localization.timeline import MIN_SCORE, Timeline
from keras_action.weights.keras_files import load_keras_model
from keras_action.zoo.subspace import OUTPUTS

RUN_FOLDER = "localizer"
_RECORD, _MODEL = "localizer.json", "localizer.keras"
_SETTINGS = ("rgb_weight", "subspaces", "smoothing", "snippet_seconds")


@dataclass(frozen=True, eq=False)
class Localizer:
    """
    Attributes:
        model: A trained `zoo.subspace_localizer`.
        extractor: What made its features. Without one, it takes only features that were made elsewhere.
        rgb_weight: RGB's share when the streams' logits are summed.
        subspaces: Whether to find actions in the action subspace, or else with the base module alone.
        smoothing: The standard deviation, in snippets, of a blur over time. Without it, single snippets win.
        snippet_seconds: The length of a snippet of features that were made elsewhere.
    """

    model: keras.Model
    extractor: Extractor | None = None
    rgb_weight: float = 0.5
    subspaces: bool = True
    smoothing: float = 0.8
    snippet_seconds: float = SNIPPET_SECONDS

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(self.model.get_layer(OUTPUTS).class_names)

    def predict(self, video: PathLike | Features, min_score: float = MIN_SCORE) -> list[Segment]:
        """The confident segments, in order of time. For evaluation, use `timeline(video).ranked()`."""
        return self.timeline(video).confident(min_score)

    def timeline(self, video: PathLike | Features) -> Timeline:
        features = video if isinstance(video, Features) else self._extracted(video)
        self._require_own(features)
        packed = self.model.predict_on_batch(padded([features], 1))[0, :, : len(features)]
        if not np.isfinite(packed).all():
            raise UsageError("the features hold values that are not numbers; extract them again")
        out = Outputs.unpack(self.rgb_weight * packed[0] + (1 - self.rgb_weight) * packed[1], len(self.class_names))
        margins = out.base[:, 1:] - out.base[:, :1]
        video_scores = _sigmoid(np.sort(margins, 0)[len(margins) * (TOP_SHARE - 1) // TOP_SHARE :].mean(0))
        if self.subspaces:
            action, context = _in_subspace(out.action, margins), _in_subspace(out.context, margins)
        else:
            odds = _relative_to_best(margins)
            action = _sigmoid(out.attention)[:, None] * odds / odds.sum(1, keepdims=True)
            context = np.zeros_like(action)
        action, context = _blurred(action, self.smoothing), _blurred(context, self.smoothing)
        return Timeline(
            self.class_names, np.array(features.times), _sigmoid(out.attention), action, context, video_scores
        )

    def save(self, folder: PathLike) -> None:
        folder = Path(folder)
        if folder.exists() and {entry.name for entry in folder.iterdir()} - {_RECORD, _MODEL, FOLDER}:
            raise UsageError(f"{folder} holds other files; choose a new directory for the localizer")
        with atomic(folder) as draft:
            settings = {name: getattr(self, name) for name in _SETTINGS}
            write_record(draft / _RECORD, extractor=self.extractor and self.extractor.id, **settings)
            self.model.save(draft / _MODEL)
            if self.extractor:
                self.extractor.save(draft / FOLDER)

    @classmethod
    def load(cls, path: PathLike) -> "Localizer":
        """From a folder that `save` wrote, or from a run of `train`."""
        folder = next((place for place in (Path(path), Path(path, RUN_FOLDER)) if (place / _RECORD).is_file()), None)
        if folder is None:
            raise UsageError(f"{path}: not a localizer; give the directory that `keras-action localize train` wrote")
        made_by, *settings = read_record(folder / _RECORD, "extractor", *_SETTINGS)
        extractor = Extractor.load(folder / FOLDER) if made_by else None
        if extractor and extractor.id != made_by:
            raise UsageError(f"{folder / FOLDER}: not the extractor that it was trained with; copy the localizer again")
        return cls(load_keras_model(folder / _MODEL), extractor, *settings)

    def _extracted(self, video: PathLike) -> Features:
        if self.extractor is None:
            raise UsageError(
                f"{video}: the localizer learned from features that were made elsewhere, so it cannot read videos; "
                "give features of the same kind (--features)"
            )
        return self.extractor.features(video)

    def _require_own(self, features: Features) -> None:
        widths = tuple(self.model.input[stream].shape[-1] for stream in STREAMS)
        if features.extractor != (self.extractor and self.extractor.id) or features.widths != widths:
            raise UsageError(
                f"the features are from {features.extractor or 'elsewhere'} with widths {features.widths}, and the "
                f"localizer learned those from {self.extractor or 'elsewhere'} with widths {widths}; "
                + ("give it the videos themselves" if self.extractor else "give it features of that kind")
            )


def _in_subspace(logits: np.ndarray, base_margins: np.ndarray) -> np.ndarray:
    """That a snippet is not background, which all classes teach together, times how well each class fits it.

    A subspace learns all of a video's classes on each of its actions, so the base module helps to tell them apart.
    """
    return _sigmoid(-logits[:, :1]) * _relative_to_best(_log_sigmoid(logits[:, 1:]) + _log_sigmoid(base_margins))


def _blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    size = 1, 2 * math.ceil(4 * sigma) + 1
    return cv2.GaussianBlur(values, size, sigma, borderType=cv2.BORDER_REFLECT)


def _relative_to_best(logs: np.ndarray) -> np.ndarray:
    return np.exp(logs - logs.max(1, keepdims=True))


def _log_sigmoid(logits: np.ndarray) -> np.ndarray:
    return -np.logaddexp(0, -logits)


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(_log_sigmoid(logits))
