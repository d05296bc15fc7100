"""Keeping a data set's frames on disk, resized and uncropped, so that later epochs need not decode them."""

import math
from contextlib import suppress

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.labelled import Video
from keras_action.data.limits import Size, require_clip_size
from keras_action.data.one_pass import take
from keras_action.data.pixels import PIXELS_VERSION
from keras_action.data.source import Chooser, FrameSource, SourceWrapper
from keras_action.disk_cache import shared_cache

# The usual gap between keyframes. With segments up to that long, each epoch decodes much of a video anyway, so storing
# all of it pays within a few epochs.
_LONGEST_SEGMENT = 250
_BLOCK_BYTES = 128 << 20  # each of a loader's threads holds a block while it is stored
_SUM = np.dtype("<u8")


def open_for_epoch(video: Video, spec: ClipSpec, epoch: int, training: bool) -> FrameSource:
    """The video, read through the cache where that helps. The first epoch stores nothing, as it may be the last."""
    source = video.open(skim=True)
    too_long = training and source.info.num_frames > _LONGEST_SEGMENT * spec.num_segments
    # Flow has its own entries, and a folder's images are decoded only when they are drawn.
    if too_long or "rgb" not in spec.streams or video.path.is_dir():
        return source
    return CachedFrames(source, whole=training, stores=epoch > 0)


class CachedFrames(SourceWrapper):
    """Gives exactly the frames of a source whose numbering is fixed.

    An entry is a block of consecutive frames if the `whole` video may be drawn from, and otherwise the frames of one
    read. It holds a checksum for each frame and then the frames, uncompressed: any lossless codec is slower to read
    than a small video is to decode.
    """

    def __init__(self, source: FrameSource, whole: bool, stores: bool) -> None:
        super().__init__(source)
        self._whole, self._stores = whole, stores

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        numbers, places = np.unique(choose(self.info), return_inverse=True)
        require_clip_size(str(self), len(numbers), size)
        frames, found = np.empty((len(numbers), *size, 3), "uint8"), np.zeros(len(numbers), bool)
        for held in self._entries(numbers, size):
            part = slice(*numbers.searchsorted([held[0], held[-1] + 1]))
            if len(rows := held.searchsorted(numbers[part])):
                key = f"frames 1 {PIXELS_VERSION} {size} {self.key} {held.tobytes().hex()}"
                found[part] = _load(key, len(held), rows, frames[part]) or self._fill(key, held, rows, frames[part])
        if not found.any():
            frames = self._source.read(lambda _: numbers, size)
        elif not found.all():
            frames[~found] = self._source.read(lambda _: numbers[~found], size)
        return take(frames, places)

    def _entries(self, numbers: np.ndarray, size: Size) -> list[np.ndarray]:
        """The numbers of the frames in each entry."""
        held = np.arange(self.info.num_frames) if self._whole else numbers
        count = math.ceil(len(held) * size[0] * size[1] * 3 / _BLOCK_BYTES)
        return np.array_split(held, min(count, len(held))) if count else []

    def _fill(self, key: str, held: np.ndarray, rows: np.ndarray, out: np.ndarray) -> bool:
        """Decode and store an entry if there is room for it, and put its `rows` in `out`."""
        if not self._stores:
            return False
        cache = shared_cache()
        with cache.spare_room(len(held) * (_SUM.itemsize + out[0].nbytes)) as granted:
            if granted:
                frames = self._source.read(lambda _: held, out.shape[1:3])
                cache.write(key, _checksums(frames).data, frames.data)
                out[:] = frames[rows]
        return granted


def _load(key: str, count: int, rows: np.ndarray, out: np.ndarray) -> bool:
    """Read `rows` of an entry of `count` frames into `out`. False if they are not there, or not intact."""
    with suppress(OSError), shared_cache().open(key) as file:
        sums = np.zeros(count, _SUM)
        file.readinto(sums.data)
        for row, frame in zip(rows.tolist(), out, strict=True):
            file.seek(sums.nbytes + row * frame.nbytes)
            if file.readinto(frame.data) != frame.nbytes:
                return False
        return np.array_equal(_checksums(out), sums[rows])
    return False


def _checksums(frames: np.ndarray) -> np.ndarray:
    """A plain sum finds the holes that a crash leaves, and a CRC would take as long as the rest of the read."""
    rows = frames.reshape(len(frames), -1)
    whole_words = rows.shape[1] // _SUM.itemsize * _SUM.itemsize
    words, rest = rows[:, :whole_words].view(_SUM), rows[:, whole_words:]
    return words.sum(1, _SUM) + rest.sum(1, _SUM, initial=1)  # from 1, so that a file of zeros fails
