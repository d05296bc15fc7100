"""What every kind of video offers, and the two kinds that open no file: arrays and excerpts."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from keras_action.data.limits import Size
from keras_action.data.pixels import Painter
from keras_action.errors import UsageError, VideoError

_ROUNDING = 0.00051  # Matroska and FLV round times to milliseconds


@dataclass(frozen=True)
class VideoInfo:
    """What a full decode gives. The size is that of the upright frame, in stored pixels. `fps` is the mean rate."""

    num_frames: int
    fps: float
    duration: float
    width: int
    height: int
    pixel_aspect: float = 1.0


# Picks frame numbers. It is asked again if reading shows a file to have other frames than it seemed.
Chooser = Callable[[VideoInfo], np.ndarray]


class FrameSource(Protocol):
    """`str` of it names it in messages."""

    @property
    def info(self) -> VideoInfo: ...

    @property
    def times(self) -> np.ndarray:
        """Each frame's time, in seconds from the first."""

    @property
    def key(self) -> str | None:
        """Changes whenever the pixels do. None if that cannot be known."""

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        """uint8 RGB of shape (frames, *size, 3)."""


class SourceWrapper:
    """The base of sources that give another's frames, and differ only in how they `read`."""

    def __init__(self, source: FrameSource) -> None:
        self._source = source

    def __str__(self) -> str:
        return str(self._source)

    @property
    def info(self) -> VideoInfo:
        return self._source.info

    @property
    def times(self) -> np.ndarray:
        return self._source.times

    @property
    def key(self) -> str | None:
        return self._source.key


class VideoArray:
    key = None

    def __init__(self, frames: np.ndarray, fps: float) -> None:
        if frames.ndim != 4 or frames.shape[-1] != 3 or frames.size == 0:
            raise UsageError(f"a video array must have shape (frames, height, width, 3), not {frames.shape}")
        if frames.dtype != np.uint8:
            low, high = frames.min(), frames.max()
            if not (low >= 0 and high <= 255) or 0 < high <= 1:
                raise UsageError(f"a video array must hold RGB from 0 to 255, but this one spans {low:g} to {high:g}")
        self._frames = frames
        count, height, width, _ = frames.shape
        self.info = VideoInfo(count, fps, count / fps, width, height)
        self.times = np.arange(count) / fps

    def __str__(self) -> str:
        return "the video array"

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        chosen, painter = self._frames[choose(self.info)], Painter(size)
        chosen = chosen if chosen.dtype == np.uint8 else np.rint(chosen).astype("uint8")
        return np.stack([painter.resize(frame) for frame in chosen])


class _Excerpt:
    """It keeps no frame numbers, since reading can renumber a damaged source."""

    def __init__(self, source: FrameSource, start: float, end: float) -> None:
        self._source, self._start, self._end = source, start, end

    def __str__(self) -> str:
        return f"{self._source} from {self._start:g} s"

    @property
    def info(self) -> VideoInfo:
        whole, times, (first, stop) = self._source.info, self._source.times, self._bounds()
        span, ending = times[stop - 1] - times[first], times[stop] if stop < len(times) else whole.duration
        fps = (stop - first - 1) / span if span else whole.fps
        return replace(whole, num_frames=stop - first, fps=float(fps), duration=float(ending - times[first]))

    @property
    def times(self) -> np.ndarray:
        times = self._source.times[slice(*self._bounds())]
        return times - times[0]

    @property
    def key(self) -> str | None:
        key = self._source.key
        return key and f"{key}[{self._start!r}:{self._end!r}]"

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        return self._source.read(lambda _: self._bounds()[0] + choose(self.info), size)

    def _bounds(self) -> tuple[int, int]:
        first, stop = np.searchsorted(self._source.times, [self._start - _ROUNDING, self._end - _ROUNDING]).tolist()
        return (first, stop) if first < stop else (max(first - 1, 0), max(first, 1))


def excerpt(source: FrameSource, start: float | None, end: float | None) -> FrameSource:
    """The frames from `start` up to `end` seconds, or the one on show then if no frame begins in between."""
    if start is None and end is None:
        return source
    start, end = float(start or 0), math.inf if end is None else float(end)
    if not 0 <= start < end:
        raise UsageError(f"{source}: {start:g} to {end:g} s is no stretch of time; give 0 <= start < end")
    if start >= (duration := source.info.duration):
        raise VideoError(f"{source}: it ends at {duration:g} s, so nothing starts at {start:g} s; correct the times")
    return _Excerpt(source, start, end)


def covering_size(info: VideoInfo, cover: Size) -> Size:
    """The smallest size of the video's true shape that covers `cover`."""
    height, width = info.height, info.width * info.pixel_aspect
    scale = max(cover[0] / height, cover[1] / width)
    return round(height * scale), round(width * scale)
