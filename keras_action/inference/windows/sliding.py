"""Which stretches of time are judged."""

import math
import warnings
from dataclasses import dataclass

from keras_action.clip_spec import ClipSpec
from keras_action.data.sampling import DENSE_WINDOW
from keras_action.errors import UsageError

_MANY_TIMES = 4
ROUNDING = 0.00051  # Matroska and FLV round times to milliseconds
_USUAL_CLIP_SECONDS = 10.0  # Kinetics'
_SHORTEST_DEFAULT, _SHORTEST = 0.5, 0.01
Span = tuple[float, float]


@dataclass(frozen=True)
class Windows:
    """Each lasts `length` seconds, and starts `stride` seconds after the one before."""

    length: float
    stride: float

    @classmethod
    def of(cls, spec: ClipSpec, length: float | None, stride: float | None) -> "Windows":
        """By default as long as the training clips, and overlapping by half."""
        if length is None:
            length = _clip_seconds(spec)
            if spec.sampling == "dense":  # it sees no more of a longer one
                length = min(length, DENSE_WINDOW / spec.fps)
        if not 2 * _SHORTEST <= length < math.inf:
            raise UsageError(f"the window must be {2 * _SHORTEST} seconds or more, not {length:g}")
        stride = length / 2 if stride is None else stride
        if not _SHORTEST <= stride <= length:
            raise UsageError(
                f"the stride must be from {_SHORTEST} seconds to the window's {length:g}, "
                f"so that nothing is skipped, not {stride:g}"
            )
        return cls(length, stride)


def is_long(spec: ClipSpec, duration: float) -> bool:
    """Whether a video is too long to judge as one clip."""
    return duration > _MANY_TIMES * _clip_seconds(spec)


def warn_if_guessed(spec: ClipSpec, windows: Windows) -> None:
    if not spec.clip_seconds:
        warnings.warn(
            f"the model does not record the length of its training clips, so windows last {windows.length:g} s; "
            "set the window to that length, or build the model with clip_seconds",
            stacklevel=3,
        )


def _clip_seconds(spec: ClipSpec) -> float:
    return max(spec.clip_seconds or _USUAL_CLIP_SECONDS, _SHORTEST_DEFAULT)


class Slider:
    """Told each frame's time, it says when a window is complete."""

    def __init__(self, windows: Windows) -> None:
        self._windows = windows
        self._number = 0
        self._latest: float | None = None
        self._step = 0.0

    def advance(self, seconds: float) -> Span | None:
        """The window that ended before this frame, if any. Times start at 0.

        Of several that end between two frames only the first is given, since the others show nothing new.
        """
        length, stride = self._windows.length, self._windows.stride
        self._step, self._latest = (seconds - (self._latest or 0)) or self._step, seconds
        start = self._number * stride
        if seconds < start + length - ROUNDING:
            return None
        self._number = max(math.floor((seconds + ROUNDING - length) / stride), self._number) + 1
        return start, start + length

    def finish(self, duration: float | None = None) -> Span | None:
        """A last window that ends with the video. By default the last frame lasts as long as the one before."""
        if self._latest is None:
            return None
        end = self._latest + self._step if duration is None else duration
        return max(min(end - self._windows.length, self._number * self._windows.stride), 0), end
