"""Writing frames as an MP4 that any player and browser opens."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from keras_action.data.container import open_video
from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike, atomic

_TICK = Fraction(1, 90_000)
_MARK = "Drawn by keras-action"
_BT601 = 6  # what frames are converted with; untagged, players would guess from the size


def require_replaceable(path: PathLike) -> None:
    """A slip of the hand must not cost a recording."""
    if not Path(path).exists():
        return
    with suppress(VideoError), open_video(Path(path)) as (container, _):
        if container.metadata.get("comment") == _MARK:
            return
    raise UsageError(f"{path} exists, and keras-action did not draw it; choose another name")


def write_video(path: PathLike, frames: Iterable[tuple[float, np.ndarray]], fps: float) -> None:
    """H.264 without sound, from (seconds, uint8 RGB), in constant memory. An odd last row or column is lost."""
    require_replaceable(path)
    with atomic(path) as draft, av.open(f"file:{draft}", "w", "mp4", {"movflags": "faststart"}) as container:
        container.metadata["comment"] = _MARK
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), {"preset": "veryfast"})
        stream.codec_context.time_base, stream.codec_context.colorspace = _TICK, _BT601
        tick = -1
        for seconds, pixels in frames:
            if tick < 0:
                stream.height, stream.width = (side // 2 * 2 for side in pixels.shape[:2])
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels[: stream.height, : stream.width]), "rgb24")
            tick = max(round(seconds / _TICK), tick + 1)
            frame.pts, frame.time_base = tick, _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
