"""What `explain` gives: maps that draw themselves on the video."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np

from keras_action.clip_spec import ClipSpec, Modality
from keras_action.data.clips import segment_frames
from keras_action.data.transforms import View
from keras_action.data.video import FrameSource, covering_size
from keras_action.errors import UsageError
from keras_action.files import PathLike
from keras_action.inference.explanation.overlay import enlarged, overlay
from keras_action.inference.lettering import with_caption
from keras_action.inference.markup import data_url, fragment, plain, tag
from keras_action.inference.video_writing import write_video
from keras_action.pictures import Picture, film_strips

_SHORT_SIDE, _IN_A_ROW, _MOST_VIDEO_FRAMES = 256, 8, 300
_STREAM_TITLES = {"rgb": "RGB", "flow": "flow", "both": "RGB and flow"}


class Peak(NamedTuple):
    """Where a map is highest. `x` and `y` are shares of the whole frame's width and height, from the top left."""

    seconds: float
    x: float
    y: float
    stream: Modality


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """A notebook shows it as a film strip and a video.

    Attributes:
        label: The class that is explained.
        score: Its probability.
        maps: For each stream, (segments, height, width) over the model's crop, from 0 to 1.
        layers: The layers that they come from.
        video: The part that is explained, which begins `start` seconds into the whole.
    """

    label: str
    score: float
    maps: dict[Modality, np.ndarray]
    layers: list[str]
    video: FrameSource
    start: float
    spec: ClipSpec

    @property
    def times(self) -> dict[Modality, np.ndarray]:
        """For each stream, the seconds that its maps belong to."""
        return {stream: self.start + self.video.times[self._numbers(stream)] for stream in self.maps}

    @property
    def peak(self) -> Peak | None:
        """None if nothing speaks for the class."""
        stream = max(self.maps, key=lambda stream: self.maps[stream].max())
        if not self.maps[stream].any():
            return None
        size = covering_size(self.video.info, self.spec.resize)
        view, segment = View.centre(self.spec, size), int(self.maps[stream].max(axis=(1, 2)).argmax())
        x, y = cv2.minMaxLoc(enlarged(self.maps[stream][segment], view))[3]
        seconds = float(self.times[stream][segment])
        return Peak(seconds, (view.left + x + 0.5) / size[1], (view.top + y + 0.5) / size[0], stream)

    def strip(self) -> Picture:
        """The sampled frames, with the evidence for the class lit up."""
        rows, captions = [], []
        for stream, heat in self.maps.items():
            frames = self._read(self._numbers(stream))
            drawn = [
                with_caption(overlay(frame, one, self._view(frame)), [f"{seconds:.2f} s"], lines_high=10)
                for frame, one, seconds in zip(frames, heat, self.times[stream], strict=True)
            ]
            if len(drawn) > _IN_A_ROW:
                drawn += [np.full_like(drawn[0], 255)] * (-len(drawn) % _IN_A_ROW)
            for first in range(0, len(drawn), _IN_A_ROW):
                rows.append(np.stack(drawn[first : first + _IN_A_ROW]))
                captions.append("" if first else self._title(stream))
        return film_strips(rows, captions)

    def save(self, path: PathLike) -> None:
        """Write the video if the name ends in .mp4, and the strip for .png, .jpg, .svg or .pdf."""
        kind = Path(path).suffix.lower()
        if kind == ".mp4":
            write_video(path, self._frames(), self.video.info.fps / self._frame_step())
        elif kind in (".png", ".jpg", ".jpeg", ".svg", ".pdf"):
            self.strip().save(path)
        else:
            raise UsageError(f"{path}: not the name of a picture or a video; end it in .png, .jpg, .svg, .pdf or .mp4")

    def __repr__(self) -> str:
        span = f"{self.start:.2f} to {self.start + self.video.info.duration:.2f} s"
        where = "nothing speaks for it"
        if peak := self.peak:
            where = f"strongest at {peak.seconds:.2f} s, {peak.x:.0%} across and {peak.y:.0%} down"
        return f"{plain(self.label)} ({self.score:.1%}) in {span}: {where}"

    def _repr_png_(self) -> bytes:
        return self.strip().encode()

    def _repr_html_(self) -> str:
        with TemporaryDirectory() as scratch:
            self.save(file := Path(scratch, "explanation.mp4"))
            video = tag("video", src=data_url(file.read_bytes(), "video/mp4"), controls="", loop="", muted="")
        strip = tag("img", src=data_url(self._repr_png_(), "image/png"), alt=repr(self), style="max-width: 100%")
        return fragment(tag("div", strip), video)

    def _frames(self) -> Iterator[tuple[float, np.ndarray]]:
        """Streams stand side by side. Between two segments their maps are blended."""
        numbers = np.arange(0, self.video.info.num_frames, self._frame_step())
        places = {s: np.interp(numbers, self._numbers(s), np.arange(len(heat))) for s, heat in self.maps.items()}
        for count, frame in enumerate(self._read(numbers)):
            panels = []
            for stream, heat in self.maps.items():
                shares = np.maximum(1 - np.abs(np.arange(len(heat)) - places[stream][count]), 0)
                drawn = overlay(frame, np.tensordot(shares, heat, 1), self._view(frame))
                panels.append(with_caption(drawn, [self._title(stream)]))
            yield float(self.video.times[numbers[count]]), np.hstack(panels)

    def _frame_step(self) -> int:
        return -(-self.video.info.num_frames // _MOST_VIDEO_FRAMES)

    def _title(self, stream: Modality) -> str:
        source = "" if self.spec.modality == "rgb" else f", from {_STREAM_TITLES[stream]}"
        return f"{plain(self.label)} ({self.score:.0%}){source}" + ("" if self.maps[stream].any() else ": no evidence")

    def _numbers(self, stream: Modality) -> np.ndarray:
        return segment_frames(self.spec, self.video.info, "rgb" if stream == "both" else stream)

    def _read(self, numbers: np.ndarray) -> np.ndarray:
        size = covering_size(self.video.info, (_SHORT_SIDE, _SHORT_SIDE))
        return self.video.read(lambda info: np.minimum(numbers, info.num_frames - 1), size)

    def _view(self, frame: np.ndarray) -> View:
        size = covering_size(self.video.info, self.spec.resize)
        return View.centre(self.spec, size).scaled(size, frame.shape[:2])
