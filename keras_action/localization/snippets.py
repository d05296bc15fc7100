"""Cutting a stream of frames into snippets, by their true times."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from keras_action.data.video import VideoArray

_ROUNDING = 0.001  # of times in containers
_STILL_IMAGE_SECONDS = 1 / 25


class Snippet(NamedTuple):
    start: float
    end: float
    frames: list[np.ndarray]
    fps: float

    def as_video(self) -> VideoArray:
        return VideoArray(np.stack(self.frames), self.fps)


def cut_snippets(timed_frames: Iterable[tuple[float, np.ndarray]], seconds: float) -> Iterator[Snippet]:
    """A snippet starts at the first frame after each multiple of `seconds`, and lasts until the next does.

    Its frames include the next one's first, so that even sparse footage has motion between two frames.
    """
    frames: list[np.ndarray] = []
    start, last, boundary, gap = 0.0, 0.0, seconds, _STILL_IMAGE_SECONDS
    for time, frame in timed_frames:
        frames.append(frame)
        gap, last = time - last or gap, time
        if time + _ROUNDING >= boundary:
            yield Snippet(start, time, frames, (len(frames) - 1) / (time - start))
            frames, start = [frame], time
            boundary = (math.floor((time + _ROUNDING) / seconds + 1e-9) + 1) * seconds
    if frames:
        yield Snippet(start, last + gap, frames, len(frames) / (last + gap - start))
