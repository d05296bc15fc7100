"""What happens in this video, and when?"""

import os
from typing import Any, overload

import numpy as np

from keras_action.errors import UsageError
from keras_action.files import PathLike
from keras_action.inference.answer import Prediction
from keras_action.inference.classifier import Classifier, open_classifier
from keras_action.inference.probabilities import Ranking, judge, ranked, require_top_k
from keras_action.inference.windows.recording import judge_windows, open_source
from keras_action.inference.windows.sliding import Windows, is_long, warn_if_guessed
from keras_action.inference.windows.timeline import summarize

__all__ = ["Prediction", "Ranking", "predict"]


@overload
def predict(
    model: Any,
    video: PathLike | np.ndarray,
    top_k: int | None = 5,
    fps: float | None = None,
    *,
    window: float | None = None,
    stride: float | None = None,
) -> Prediction: ...
@overload
def predict(
    model: Any,
    video: list[Any],
    top_k: int | None = 5,
    fps: float | None = None,
    *,
    window: float | None = None,
    stride: float | None = None,
) -> list[Prediction]: ...
def predict(
    model: Any,
    video: Any,
    top_k: int | None = 5,
    fps: float | None = None,
    *,
    window: float | None = None,
    stride: float | None = None,
) -> Prediction | list[Prediction]:
    """The likeliest classes as a list of (name, probability), best first, with timed labels in its `segments`.

    Args:
        model: A Keras model, a `.keras` file, a run's directory, an export or "name:weights".
        video: A file, or RGB from 0 to 255 of shape (frames, height, width, 3) at any length and
            size. A list of those gives a list of answers.
        top_k: How many classes to give. None gives all.
        fps: The frame rate of arrays. By default, the model's own.
        window: Judge the video in windows of this many seconds, or with 0 as one clip. By default, a video
            over four times as long as the training clips gets windows of their length.
        stride: Seconds from one window to the next. By default, half a window.
    """
    require_top_k(top_k)
    if window == 0 and stride is not None:
        raise UsageError("a window of 0 judges the video as one clip, so it takes no stride; leave one of them out")
    classifier = open_classifier(model)
    if isinstance(video, str | os.PathLike) or getattr(video, "ndim", 5) != 5:
        return _predict(classifier, video, top_k, fps, window, stride)
    return [_predict(classifier, one, top_k, fps, window, stride) for one in video]


def _predict(
    classifier: Classifier, video: Any, top_k: int | None, fps: float | None, window: float | None, stride: float | None
) -> Prediction:
    spec, path = classifier.spec, video if isinstance(video, str | os.PathLike) else None
    if not window and stride is None:
        source = open_source(video, spec, fps)
        if window == 0 or not is_long(spec, source.info.duration):
            row = judge(classifier, source)
            return Prediction(
                ranked(row, spec, top_k), summarize([((0, source.info.duration), row)], spec)[1], None, path
            )
    windows = Windows.of(spec, window, stride)
    if window is None:
        warn_if_guessed(spec, windows)
    row, segments = summarize(judge_windows(classifier, video, windows, fps), spec)
    return Prediction(ranked(row, spec, top_k), segments, windows, path)
