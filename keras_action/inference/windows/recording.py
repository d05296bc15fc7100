"""The windows of a file or an array, one at a time."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.clips import load_batch_of_one
from keras_action.data.video import FrameSource, VideoArray, excerpt, stream_frames, video_file
from keras_action.inference.ahead import one_ahead
from keras_action.inference.classifier import Classifier
from keras_action.inference.probabilities import probabilities
from keras_action.inference.windows.buffer import Window, WindowBuffer
from keras_action.inference.windows.sliding import Slider, Span, Windows

_LONGEST_HELD = 20.0  # seconds; a longer window's frames are sought, and not held in memory


def open_source(video: Any, spec: ClipSpec, fps: float | None) -> FrameSource:
    """From a path, an array at `fps` or else the model's rate, or itself."""
    if isinstance(video, str | os.PathLike):
        return video_file(video)
    return (
        video if hasattr(video, "info") and hasattr(video, "read") else VideoArray(np.asarray(video), fps or spec.fps)
    )


def judge_windows(
    classifier: Classifier, video: Any, windows: Windows, fps: float | None
) -> Iterator[tuple[Span, np.ndarray]]:
    """Each window's probabilities. A thread decodes the next one while the model works."""
    spec = classifier.spec
    batches = ((span, load_batch_of_one(part, spec)) for span, part in _windows_of(video, spec, windows, fps))
    return ((span, probabilities(classifier.logits(batch), spec)[0]) for span, batch in one_ahead(batches))


def _windows_of(video: Any, spec: ClipSpec, windows: Windows, fps: float | None) -> Iterator[Window]:
    """The last window ends with the video."""
    if isinstance(video, str | os.PathLike) and windows.length <= _LONGEST_HELD:
        buffer = WindowBuffer(spec, windows)
        yield from filter(None, (buffer.push(*timed) for timed in stream_frames(video, spec.resize)))
        yield from filter(None, [buffer.finish()])
        return
    source, slider = open_source(video, spec, fps), Slider(windows)
    spans = [*filter(None, map(slider.advance, source.times.tolist())), slider.finish(source.info.duration)]
    yield from ((span, excerpt(source, *span)) for span in spans if span)
