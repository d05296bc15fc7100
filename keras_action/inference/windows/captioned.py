"""A copy of a video with its timed labels drawn in."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from keras_action.data.video import stream_frames, video_file
from keras_action.files import PathLike
from keras_action.inference.lettering import with_caption
from keras_action.inference.video_writing import write_video
from keras_action.inference.windows.timeline import TimedLabel
from keras_action.inference.windows.webvtt import caption

_SHORT_SIDES = (240, 720)  # room for the text, and quick to encode
Frames = Iterable[tuple[float, np.ndarray]]


def write_captioned(path: PathLike, video: PathLike, labels: Sequence[TimedLabel]) -> None:
    """`labels` are in order of their starts."""
    info = video_file(video).info
    side = int(np.clip(min(info.height, info.width * info.pixel_aspect), *_SHORT_SIDES))
    write_video(path, _captioned(stream_frames(video, (side, side)), labels), info.fps)


def _captioned(frames: Frames, labels: Sequence[TimedLabel]) -> Iterator[tuple[float, np.ndarray]]:
    coming = deque(labels)
    showing: list[TimedLabel] = []
    for seconds, frame in frames:
        while coming and coming[0].start <= round(seconds, 3):
            showing.append(coming.popleft())
        showing = [one for one in showing if round(seconds, 3) < one.end]
        yield seconds, with_caption(frame, [caption(one) for one in showing])
