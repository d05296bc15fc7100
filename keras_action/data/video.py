"""A video to take frames from: a file, or an array in memory."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from keras_action.data.decode import Size, decode_frames, to_rgb
from keras_action.data.frame_index import VideoInfo, index_by_decoding, index_by_packets
from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike

# Picks frame numbers. It is asked again if reading shows a file to have fewer frames than it seemed.
Chooser = Callable[[VideoInfo], np.ndarray]


class FrameSource(Protocol):
    info: VideoInfo
    key: str | None  # for caches: it changes whenever the pixels do

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        """uint8 RGB of shape (frames, *size, 3)."""


class VideoFile:
    def __init__(self, path: Path, key: str) -> None:
        self._path = path
        self.key: str | None = key
        self._index = index_by_packets(path) or index_by_decoding(path)
        self.info = self._index.info

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        index = self._index
        frames = decode_frames(self._path, index, choose(index.info), size)
        if frames is None:
            index = index_by_decoding(self._path)
            self._index, self.info = index, index.info
            frames = decode_frames(self._path, index, choose(index.info), size)
        if frames is None:
            raise VideoError(f"{self._path}: the file changed while it was read; try again when it is complete")
        return frames


class VideoArray:
    def __init__(self, frames: np.ndarray, fps: float) -> None:
        if frames.ndim != 4 or frames.shape[-1] != 3 or frames.size == 0:
            raise UsageError(f"a video array must have shape (frames, height, width, 3), not {frames.shape}")
        if frames.dtype != np.uint8:
            low, high = frames.min(), frames.max()
            if not (low >= 0 and high <= 255) or 0 < high <= 1:
                raise UsageError(f"a video array must hold RGB from 0 to 255, but this one spans {low:g} to {high:g}")
        self._frames = frames
        self.key: str | None = None
        count, height, width, _ = frames.shape
        self.info = VideoInfo(count, fps, count / fps, width, height)

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        chosen, scaler = self._frames[choose(self.info)], VideoReformatter()
        chosen = chosen if chosen.dtype == np.uint8 else np.rint(chosen).astype("uint8")
        return np.stack([to_rgb(av.VideoFrame.from_ndarray(frame, "rgb24"), size, scaler) for frame in chosen])


def video_file(path: PathLike) -> VideoFile:
    """The file with its frame index, which is kept until the file changes."""
    path = Path(path)
    stat = path.stat() if path.is_file() else None
    return _indexed(path, stat and (stat.st_dev, stat.st_ino, stat.st_size, stat.st_ctime_ns, stat.st_mtime_ns))


@lru_cache(maxsize=50_000)
def _indexed(path: Path, version: object) -> VideoFile:
    return VideoFile(path, f"{path.resolve()}{version}")


def covering_size(info: VideoInfo, cover: Size) -> Size:
    """The smallest size of the video's true shape that covers `cover`."""
    height, width = info.height, info.width * info.pixel_aspect
    scale = max(cover[0] / height, cover[1] / width)
    return round(height * scale), round(width * scale)


def probe(path: PathLike) -> VideoInfo:
    """The video's `num_frames`, `fps`, `duration`, `width` and `height`. Raises `VideoError`."""
    return video_file(path).info


def read_frames(
    path: PathLike, indices: Sequence[int] | np.ndarray | None = None, short_side: int | None = None
) -> np.ndarray:
    """Upright uint8 RGB of shape (frames, height, width, 3). Raises `VideoError`.

    Args:
        path: A local video file.
        indices: Frame numbers from 0, in any order and with any repeats. None reads all.
        short_side: Resize so that the shorter side has this length and pixels are square.
    """

    def choose(info: VideoInfo) -> np.ndarray:
        if indices is None:
            return np.arange(info.num_frames)
        numbers = np.asarray(indices)
        if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
            raise UsageError(f"{path}: indices must be a list of whole numbers")
        if (outside := numbers[(numbers < 0) | (numbers >= info.num_frames)]).size:
            raise UsageError(f"{path} has frames 0 to {info.num_frames - 1}, so frame {outside[0]} cannot be read")
        return numbers

    if short_side is not None and short_side < 1:
        raise UsageError(f"short_side must be positive, not {short_side}")
    video = video_file(path)
    info = video.info
    return video.read(choose, covering_size(info, (short_side,) * 2) if short_side else (info.height, info.width))
