"""A folder of images as a source of frames."""

import hashlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from keras_action.data.frame_names import RATE_FILE, frame_names, frame_rate
from keras_action.data.limits import Size, require_clip_size, require_frame_size
from keras_action.data.pixels import Painter
from keras_action.data.source import Chooser, VideoInfo, covering_size
from keras_action.data.source_cache import version
from keras_action.errors import VideoError

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "PPM")  # Pillow would hand some others to outside programs


class FrameFolder:
    """The frames have the size of the first. Once one image fails to decode, all are tried and the bad left out."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._watched = {path: version(path) for path in (folder, folder / RATE_FILE)}
        self._names, self._fps = frame_names(folder), frame_rate(folder)
        self._places = np.arange(len(self._names))  # of the images not known to be bad
        if (first := self._image(0)) is None:
            self._leave_out_bad()
            first = self._image(self._places[0])
        assert first is not None
        self._height, self._width, _ = first.shape
        self._watch(self._places[0])
        self.footprint = sum(len(name) + 72 for name in self._names)

    def __str__(self) -> str:
        return str(self._folder)

    @property
    def info(self) -> VideoInfo:
        return self._describe(self._places)

    @property
    def times(self) -> np.ndarray:
        return (self._places - self._places[0]) / self._fps

    @property
    def key(self) -> str:
        versions = [(name, version(self._folder / name)) for name in self._names]
        return f"{self._folder.resolve()}:{hashlib.sha256(ascii((self._fps, versions)).encode()).hexdigest()}"

    def is_current(self) -> bool:
        return all(version(path) == seen for path, seen in list(self._watched.items()))

    def verify(self, thorough: bool) -> None:
        if thorough:
            self._leave_out_bad()

    def read(self, choose: Chooser, size: Size) -> np.ndarray:
        if (frames := self._try_reading(choose, size)) is None:
            self._leave_out_bad()
            frames = self._try_reading(choose, size)
        if frames is None:
            raise VideoError(f"{self._folder}: its images changed while they were read; try again when it is complete")
        return frames

    def stream(self, cover: Size) -> Iterator[tuple[float, np.ndarray]]:
        require_frame_size(self._folder, size := covering_size(self.info, cover))
        painter, places, bad = Painter(size), self._places.tolist(), []
        for place in places:
            if (image := self._image(place)) is None:
                bad.append(place)
            else:
                yield (place - places[0]) / self._fps, painter.resize(image)
        self._leave_out(bad)

    def _describe(self, places: np.ndarray) -> VideoInfo:
        duration = int(places[-1] - places[0] + 1) / self._fps
        return VideoInfo(len(places), self._fps, duration, self._width, self._height)

    def _try_reading(self, choose: Chooser, size: Size) -> np.ndarray | None:
        places = self._places
        chosen = places[choose(self._describe(places)).astype(int)]
        require_clip_size(self._folder, len(chosen), size)
        frames, painter = np.empty((len(chosen), *size, 3), "uint8"), Painter(size)
        first_rows: dict[int, int] = {}
        for row, place in enumerate(chosen.tolist()):
            if (earlier := first_rows.setdefault(place, row)) != row:
                frames[row] = frames[earlier]
            elif (image := self._image(place)) is None:
                return None
            else:
                frames[row] = painter.resize(image)
        return frames

    def _image(self, place: int) -> np.ndarray | None:
        return _read_image(self._folder / self._names[place])

    def _watch(self, place: int) -> None:
        """Writing over an image does not show in its folder's times."""
        path = self._folder / self._names[place]
        self._watched[path] = version(path)

    def _leave_out_bad(self) -> None:
        self._leave_out([place for place in self._places.tolist() if self._image(place) is None])

    def _leave_out(self, bad: list[int]) -> None:
        if not bad:
            return
        if not len(good := np.setdiff1d(self._places, bad)):
            raise VideoError(f"{self._folder}: none of its images decodes; remove or replace the folder")
        self._places = good
        for place in bad:
            self._watch(place)
        cause = f"{self._names[bad[0]]} cannot be read"
        warnings.warn(f"{self._folder} is damaged ({cause}); using the {len(good)} frames that decode", stacklevel=2)


def _read_image(path: Path) -> np.ndarray | None:
    """Upright uint8 RGB, or None if it does not decode. Alpha is dropped, as it is from videos."""
    if not path.is_file():
        return None
    try:
        with Image.open(path, formats=_FORMATS) as image:
            require_frame_size(path, (image.height, image.width))
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
                return np.dstack([np.rint(np.asarray(image) / 257).clip(0, 255).astype("uint8")] * 3)
            return np.asarray(image if image.mode == "RGB" else image.convert("RGBA").convert("RGB"))
    except Image.DecompressionBombError as error:
        raise VideoError(f"{path}: it is over the limit on frame size; use smaller frames") from error
    except (OSError, SyntaxError, ValueError):  # Pillow's readers raise all three
        return None
