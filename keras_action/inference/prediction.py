"""What happens in this clip?"""

import os
from typing import Any, overload

import numpy as np

from keras_action.data.clips import load_batch_of_one
from keras_action.data.video import VideoArray, video_file
from keras_action.errors import UsageError
from keras_action.files import PathLike
from keras_action.inference.classifier import Classifier, open_classifier
from keras_action.inference.probabilities import Ranking, probabilities, ranked


@overload
def predict(model: Any, video: PathLike | np.ndarray, top_k: int | None = 5, fps: float | None = None) -> Ranking: ...
@overload
def predict(model: Any, video: list[Any], top_k: int | None = 5, fps: float | None = None) -> list[Ranking]: ...
def predict(model: Any, video: Any, top_k: int | None = 5, fps: float | None = None) -> Ranking | list[Ranking]:
    """The likeliest classes as (name, probability), best first.

    Args:
        model: A Keras model, a `.keras` file, a run's directory, an export or "name:weights".
        video: A file, or RGB from 0 to 255 of shape (frames, height, width, 3) at any length and
            size. A list of those gives a list of answers.
        top_k: How many classes to give. None gives all.
        fps: The frame rate of arrays. By default, the model's own.
    """
    if top_k is not None and top_k < 1:
        raise UsageError(f"top_k must be positive, not {top_k}")
    classifier = open_classifier(model)
    if isinstance(video, str | os.PathLike) or getattr(video, "ndim", 5) != 5:
        return _rank(classifier, video, fps)[:top_k]
    return [_rank(classifier, one, fps)[:top_k] for one in video]


def _rank(classifier: Classifier, video: Any, fps: float | None) -> Ranking:
    spec = classifier.spec
    source = (
        video_file(video) if isinstance(video, str | os.PathLike) else VideoArray(np.asarray(video), fps or spec.fps)
    )
    return ranked(probabilities(classifier.logits(load_batch_of_one(source, spec)), spec)[0], spec, None)
