"""From a decoded frame to upright uint8 RGB."""

import platform
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from keras_action.data.colour import is_ordinary, to_ordinary
from keras_action.data.limits import Size

# For the keys of whatever is cached. Raise the number with any change to the pixels that a video gives.
PIXELS_VERSION = f"2 {av.__version__} {av.library_versions} {cv2.__version__} {platform.machine()}"


class Orientation(NamedTuple):
    """How to stand a stored frame upright: swap its axes or not, then step through each by 1 or -1."""

    transposed: bool = False
    down: int = 1
    across: int = 1

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
        """The quarter turn or mirror image nearest to the frame's display matrix."""
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
            return cls()
        a, b, _, c, d = np.frombuffer(matrix, "int32")[:5].tolist()
        transposed = abs(b) > abs(a)
        down, across = (b, c) if transposed else (d, a)
        return cls(transposed, -1 if down < 0 else 1, -1 if across < 0 else 1)


class Painter:
    """Gives frames of any format and size as upright RGB of `size`. Each thread needs its own."""

    def __init__(self, size: Size, orientation: Orientation | None = None) -> None:
        self._orientation = orientation or Orientation()
        self._height, self._width = size[::-1] if self._orientation.transposed else size
        self._scaler = VideoReformatter()

    def paint(self, frame: av.VideoFrame) -> np.ndarray:
        if not is_ordinary(frame):
            rgb = to_ordinary(self._scale(frame, "gbrp16le", "<u2"), frame.color_trc, frame.color_primaries)
        elif (frame.height, frame.width) == (self._height, self._width):
            rgb = self._scaler.reformat(frame, format="rgb24", threads=1).to_ndarray()
        else:
            rgb = self._scale(frame, "gbrp", "u1")
        transposed, down, across = self._orientation
        return np.ascontiguousarray((rgb.swapaxes(0, 1) if transposed else rgb)[::down, ::across])

    def resize(self, rgb: np.ndarray) -> np.ndarray:
        return self.paint(av.VideoFrame.from_ndarray(rgb, "rgb24"))

    def _scale(self, frame: av.VideoFrame, format: str, dtype: str) -> np.ndarray:
        """Convert and scale in one pass. FFmpeg's bilinear filter widens as it shrinks, so it antialiases.

        Planes, because FFmpeg's packed RGB takes up to twice as long, and at 16 bits some odd widths spoil its colours.
        """
        planes = self._scaler.reformat(frame, self._width, self._height, format, threads=1).planes
        green, blue, red = (np.asarray(p).view(dtype).reshape(self._height, -1)[:, : self._width] for p in planes)
        return cv2.merge((red, green, blue))
