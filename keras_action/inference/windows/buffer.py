"""The latest window of a stream of frames."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.limits import Size
from keras_action.data.pixels import Painter
from keras_action.data.source import Chooser, FrameSource, VideoInfo
from keras_action.inference.windows.sliding import ROUNDING, Slider, Span, Windows

Window = tuple[Span, FrameSource]


class WindowBuffer:
    """Holds one window of frames, at about the model's frame rate. They have one size, and times from 0."""

    def __init__(self, spec: ClipSpec, windows: Windows) -> None:
        self._fps, self._length, self._slider = spec.fps, windows.length, Slider(windows)
        self._held: deque[tuple[float, np.ndarray]] = deque()
        self._latest = 0.0

    def push(self, seconds: float, frame: np.ndarray) -> Window | None:
        """The window that is complete now that this frame has come, if any."""
        span = self._slider.advance(seconds)
        window = span and self._window(span)
        # Half a frame of slack keeps every `frame_step`-th frame of steady footage.
        if not self._held or seconds - self._held[-1][0] >= 1 / self._fps - (seconds - self._latest) / 2:
            self._held.append((seconds, frame))
        while len(self._held) > 1 and self._held[0][0] < seconds - self._length - ROUNDING:
            self._held.popleft()
        self._latest = seconds
        return window

    def finish(self) -> Window | None:
        span = self._slider.finish()
        return span and self._window((span[0], span[1] or 1 / self._fps))

    def _window(self, span: Span) -> Window:
        inside = [timed for timed in self._held if timed[0] >= span[0] - ROUNDING] or [self._held[-1]]
        return span, _Frames(inside, self._fps)


class _Frames:
    """Unlike a `VideoArray`, it copies only the frames that are read."""

    key = None

    def __init__(self, timed: Sequence[tuple[float, np.ndarray]], fps: float) -> None:
        times, self._frames = zip(*timed, strict=True)
        self.times = np.array(times) - times[0]
        count, (height, width, _) = len(times), self._frames[0].shape
        fps = float((count - 1) / self.times[-1]) if self.times[-1] else fps
        self.info = VideoInfo(count, fps, count / fps, width, height)

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        chosen = [self._frames[number] for number in choose(self.info)]
        return np.stack(chosen if chosen[0].shape[:2] == size else list(map(Painter(size).resize, chosen)))
