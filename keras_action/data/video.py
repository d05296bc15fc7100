"""Opening and reading a video: a file, or a folder of frames."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from keras_action.data.file_source import SkimmedFile, VideoFile, stream_file
from keras_action.data.folder_source import FrameFolder
from keras_action.data.limits import Size
from keras_action.data.source import Chooser, FrameSource, VideoArray, VideoInfo, covering_size, excerpt
from keras_action.data.source_cache import SourceCache
from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike

__all__ = [
    "Chooser",
    "FrameSource",
    "VideoArray",
    "VideoInfo",
    "covering_size",
    "excerpt",
    "frame_times",
    "probe",
    "read_frames",
    "stream_frames",
    "video_file",
]


def _open(path: Path) -> VideoFile | FrameFolder:
    return FrameFolder(path) if _is_folder(path) else VideoFile(path)


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError as error:
        raise VideoError(f"{path}: cannot be opened ({error.strerror}); check the path and its permissions") from error


_opened = SourceCache(_open, max_bytes=512 << 20)


def video_file(path: PathLike, skim: bool = False) -> FrameSource:
    """The file or the folder of frames, with an index that is kept until it changes. Raises `VideoError`."""
    video = _opened.get(Path(path))
    return SkimmedFile(video) if skim and isinstance(video, VideoFile) else video


def _verified(path: PathLike, thorough: bool = False) -> FrameSource:
    video = _opened.get(Path(path))
    video.verify(thorough)
    return video


def probe(path: PathLike, thorough: bool = False) -> VideoInfo:
    """The video's `num_frames`, `fps`, `duration`, `width` and `height`. Raises `VideoError`.

    `thorough` decodes every frame however long the video is, which finds damage anywhere in it.
    """
    return _verified(path, thorough).info


def frame_times(path: PathLike) -> np.ndarray:
    """When each frame is shown, in seconds from the first. Raises `VideoError`."""
    return _verified(path).times.copy()


def stream_frames(path: PathLike, cover: Size) -> Iterator[tuple[float, np.ndarray]]:
    """Each frame's time and upright uint8 RGB of `covering_size`, in one pass and constant memory."""
    path = Path(path)
    return FrameFolder(path).stream(cover) if _is_folder(path) else stream_file(path, cover)


def read_frames(
    path: PathLike, indices: Sequence[int] | np.ndarray | None = None, short_side: int | None = None
) -> np.ndarray:
    """Upright uint8 RGB of shape (frames, height, width, 3). Raises `VideoError`.

    Args:
        path: A local video file, or a folder of its frames.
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
        return numbers.astype(int)

    if short_side is not None and short_side < 1:
        raise UsageError(f"short_side must be positive, not {short_side}")
    video = video_file(path)
    info = video.info
    return video.read(choose, covering_size(info, (short_side,) * 2) if short_side else (info.height, info.width))
