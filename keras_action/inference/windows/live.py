"""Classifying frames as they arrive."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from keras_action.data.pixels import Painter
from keras_action.data.video import VideoArray, covering_size
from keras_action.errors import UsageError
from keras_action.inference.classifier import open_classifier
from keras_action.inference.probabilities import Ranking, judge, ranked, require_top_k
from keras_action.inference.windows.buffer import Window, WindowBuffer
from keras_action.inference.windows.sliding import Windows, warn_if_guessed

_MAX_BYTES = 4 << 30


class Answer(NamedTuple):
    """The likeliest classes of one window. Times are seconds from the first frame."""

    start: float
    end: float
    ranking: Ranking

    @property
    def label(self) -> str:
        return self.ranking[0][0]

    @property
    def score(self) -> float:
        return self.ranking[0][1]


class StreamClassifier:
    """Takes frames one at a time, and answers for the latest `window` seconds once every `stride` seconds.

    Args:
        model: A Keras model, a `.keras` file, a run's directory, an export or "name:weights".
        window: By default, the length of the model's training clips.
        stride: By default, half the window.
        fps: The rate of frames that come without a time. By default, the model's own.
        top_k: How many classes an answer has. None gives all.
    """

    def __init__(
        self,
        model: Any,
        window: float | None = None,
        stride: float | None = None,
        fps: float | None = None,
        top_k: int | None = 5,
    ) -> None:
        require_top_k(top_k)
        self._classifier, self._top_k = open_classifier(model), top_k
        spec = self._classifier.spec
        self._windows, self._fps = Windows.of(spec, window, stride), spec.fps if fps is None else fps
        if not 0 < self._fps < math.inf:
            raise UsageError(f"fps must be positive, not {fps}")
        if window is None:
            warn_if_guessed(spec, self._windows)
        self.reset()

    def reset(self) -> None:
        """Forget all frames, to start on another stream."""
        self._buffer = WindowBuffer(self._classifier.spec, self._windows)
        self._painter: Painter | None = None
        self._origin = self._latest = 0.0

    def push(self, frame: np.ndarray, seconds: float | None = None) -> Answer | None:
        """Add RGB from 0 to 255 of shape (height, width, 3), with its time on any clock. Most calls give None."""
        frame = np.asarray(frame)
        if frame.ndim != 3 or frame.shape[-1] != 3:
            raise UsageError(f"a frame must have shape (height, width, 3), not {frame.shape}")
        video = VideoArray(frame[None], self._fps)
        if seconds is None:
            seconds = self._latest + 1 / self._fps
        if not math.isfinite(seconds) or (self._painter and seconds <= self._latest):
            raise UsageError(f"a frame at {seconds} s cannot follow one at {self._latest} s; give rising times")
        if self._painter is None:
            self._painter, self._origin = self._painter_for(video), seconds
        self._latest = seconds
        # A copy, since a camera may write its next frame into the same array.
        pixels = np.array(frame if frame.dtype == np.uint8 else np.rint(frame), "uint8", order="C")
        return self._answer(self._buffer.push(float(seconds - self._origin), self._painter.resize(pixels)))

    def finish(self) -> Answer | None:
        """The answer for the last frames, if there were any. Then `reset`."""
        window = self._buffer.finish()
        self.reset()
        return self._answer(window)

    def run(self, frames: Iterable[np.ndarray | tuple[float, np.ndarray]]) -> Iterator[Answer]:
        """The answers for a new stream of frames, or of (seconds, frame), as they come."""
        self.reset()
        for item in frames:
            if answer := self.push(item[1], item[0]) if isinstance(item, tuple) else self.push(item):
                yield answer
        if answer := self.finish():
            yield answer

    def _painter_for(self, video: VideoArray) -> Painter:
        spec, length = self._classifier.spec, self._windows.length
        height, width = covering_size(video.info, spec.resize)
        if (needed := length * spec.fps * height * width * 3) > _MAX_BYTES:
            raise UsageError(
                f"a window of {length:g} s holds {needed / 2**30:.1f} GiB of frames, and the limit is "
                f"{_MAX_BYTES >> 30}; use a shorter one"
            )
        return Painter((height, width))

    def _answer(self, window: Window | None) -> Answer | None:
        if window is None:
            return None
        (start, end), source = window
        ranking = ranked(judge(self._classifier, source), self._classifier.spec, self._top_k)
        return Answer(round(start, 3), round(end, 3), ranking)
