"""A video file as a source of frames."""

import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import av
import numpy as np

from keras_action.backend import usable_cores
from keras_action.data.frame_index import FrameIndex, describe, index_by_decoding, require_convertible
from keras_action.data.limits import Size, require_clip_size, require_frame_size
from keras_action.data.packet_index import index_by_packets, is_short
from keras_action.data.pixels import Orientation, Painter
from keras_action.data.playback import Playback
from keras_action.data.seeking import find_by_seeking, share_out
from keras_action.data.source import Chooser, VideoInfo, covering_size
from keras_action.data.source_cache import version
from keras_action.data.timing import true_times
from keras_action.errors import VideoError

_MAX_THREADS = 4  # each holds a decoder and its frames
_SAME_TIME = 1e-6  # seconds


class VideoFile:
    """Opening reads the packets. The first read decodes a short file whole, and a long one if it shows a fault."""

    def __init__(self, path: Path) -> None:
        self._path, self._version = path, version(path)
        self._lock = threading.Lock()
        self._index = index_by_packets(path) or index_by_decoding(path)
        self.as_opened = self._index.info, self._index.times
        self.key = f"{path.resolve()}:{self._version}"
        _warn_if_damaged(path, self._index.fault, self.info.num_frames)

    def __str__(self) -> str:
        return str(self._path)

    @property
    def info(self) -> VideoInfo:
        return self._index.info

    @property
    def times(self) -> np.ndarray:
        return self._index.times

    @property
    def footprint(self) -> int:
        return 16 * self.info.num_frames + self._index.entries.nbytes

    def is_current(self) -> bool:
        return version(self._path) == self._version

    def verify(self, thorough: bool) -> None:
        """Decode the file whole now, if it is short or the check is to be `thorough`."""
        if thorough or is_short(self._index):
            self._decode_whole()

    def read(self, choose: Chooser, size: Size, skim: bool = False) -> np.ndarray:
        """To `skim` is to decode no more of a short file than of a long one."""
        index = self._index
        numbers = choose(index.info)
        if index.checksums is None:
            seeks = (skim and len(index.packets) > 0) or not is_short(index)
            if seeks and (frames := self._seek(index, numbers, size).if_complete()) is not None:
                return frames
            self._decode_whole(clip := _Clip(self._path, index, numbers, size))
            if len(self.times) != len(index.times) or np.abs(self.times - index.times).max() > _SAME_TIME:
                numbers = choose(self.info)
            elif (frames := clip.if_complete()) is not None:
                return frames
            del clip
        clip = self._seek(self._index, numbers, size)
        if clip.missing:
            put = clip.filler()
            with Playback(self._path) as playback:
                for number, shown in enumerate(islice(playback.frames, max(clip.missing) + 1)):
                    put(number, shown.frame)
        if (frames := clip.if_complete()) is None:
            raise VideoError(f"{self._path}: the file changed while it was read; try again when it is complete")
        return frames

    def _seek(self, index: FrameIndex, numbers: np.ndarray, size: Size) -> "_Clip":
        clip = _Clip(self._path, index, numbers, size)

        def fetch(part: list[int]) -> None:
            put = clip.filler()
            for run_up in (0, 1):  # with an open GOP or a gradual refresh, a keyframe is not a clean start
                if part := [number for number in part if number in clip.missing]:
                    for number, frame in find_by_seeking(self._path, index, part, run_up):
                        put(number, frame)

        # A loader's threads fill the cores already.
        if is_short(index) or threading.current_thread() is not threading.main_thread():
            fetch(sorted(clip.missing))
        else:
            with ThreadPoolExecutor(workers := min(usable_cores(), _MAX_THREADS)) as pool:
                list(pool.map(fetch, share_out(index, sorted(clip.missing), workers)))
        return clip

    def _decode_whole(self, clip: "_Clip | None" = None) -> None:
        with self._lock:
            if (before := self._index).checksums is None:
                self._index = index = index_by_decoding(self._path, clip.filler() if clip else None)
                if not before.fault or index.info.num_frames != before.info.num_frames:
                    _warn_if_damaged(self._path, index.fault, index.info.num_frames)


class SkimmedFile:
    """A file for data sets: it decodes only what the chosen frames need, and keeps the numbers that opening gave.

    So a clip never depends on which damage earlier reads have found. A lost frame gives the one on show at its time.
    """

    def __init__(self, file: VideoFile) -> None:
        self._file, self.key = file, file.key
        self.info, self.times = file.as_opened

    def __str__(self) -> str:
        return str(self._file)

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        numbers = choose(self.info)

        def renumbered(info: VideoInfo) -> np.ndarray:
            if info.num_frames == self.info.num_frames:
                return numbers
            return self._file.times.searchsorted(self.times[numbers] + _SAME_TIME) - 1

        return self._file.read(renumbered, size, skim=True)


class _Clip:
    """Frames as they arrive, each put wherever it was asked for."""

    def __init__(self, path: Path, index: FrameIndex, numbers: np.ndarray, size: Size) -> None:
        require_clip_size(path, len(numbers), size)
        self._path, self._size, self._orientation = path, size, index.orientation
        self._frames = np.empty((len(numbers), *size, 3), "uint8")
        self.missing: dict[int, list[int]] = {}
        for place, number in enumerate(numbers.tolist()):
            self.missing.setdefault(number, []).append(place)

    def filler(self) -> Callable[[int, av.VideoFrame], None]:
        """Takes frames by their number, on one thread."""
        painter = Painter(self._size, self._orientation)

        def put(number: int, frame: av.VideoFrame) -> None:
            if places := self.missing.pop(number, None):
                self._frames[places] = _paint(self._path, painter, frame)

        return put

    def if_complete(self) -> np.ndarray | None:
        return None if self.missing else self._frames


def stream_file(path: Path, cover: Size) -> Iterator[tuple[float, np.ndarray]]:
    with Playback(path) as playback:
        size = covering_size(describe(playback.track, playback.first, np.zeros(1), 0), cover)
        require_frame_size(path, size)
        painter, count = Painter(size, Orientation.of(playback.first)), 0
        painted = ((stamp, _paint(path, painter, frame)) for frame, stamp, _ in playback.frames)
        for timed in true_times(painted, playback.track):
            yield timed
            count += 1
    _warn_if_damaged(path, playback.fault, count)


def _paint(path: Path, painter: Painter, frame: av.VideoFrame) -> np.ndarray:
    try:
        return painter.paint(frame)
    except av.FFmpegError as error:
        require_convertible(path, frame)
        raise VideoError(f"{path}: its frames cannot be scaled that far; ask for a size nearer their own") from error


def _warn_if_damaged(path: Path, fault: str | None, count: int) -> None:
    if fault:
        warnings.warn(f"{path} is damaged ({fault}); using the {count} frames that decode", stacklevel=2)
