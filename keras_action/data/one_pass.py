"""Serving several reads of a video from one decoding."""

from collections.abc import Sequence

import numpy as np

from keras_action.data.limits import Size
from keras_action.data.source import Chooser, FrameSource, SourceWrapper, VideoInfo


class OnePass(SourceWrapper):
    """A `FrameSource` whose first read at `size` also fetches the frames that the `expected` reads will choose."""

    def __init__(self, source: FrameSource, size: Size, expected: Sequence[Chooser]) -> None:
        super().__init__(source)
        self._size, self._expected = size, expected
        self._numbers, self._frames = np.empty(0, int), np.empty(0, "uint8")

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        if size != self._size:
            return self._source.read(choose, size)
        chosen = choose(self.info)

        def everything(info: VideoInfo) -> np.ndarray:
            nonlocal chosen
            chosen = choose(info)
            self._numbers = np.unique(np.concatenate([chosen, *(other(info) for other in self._expected)]))
            return self._numbers

        if not np.isin(chosen, self._numbers).all():
            self._frames = self._source.read(everything, size)
        return take(self._frames, self._numbers.searchsorted(chosen))


def take(frames: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`frames[places]`, without the copy if that is all of them in order."""
    return frames if np.array_equal(places, np.arange(len(frames))) else frames[places]
