"""Crops and flips. One view is drawn for a clip, and all its frames get it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from keras_action.clip_spec import ClipSpec

CROP_COUNTS = (1, 3, 10)
CROP_SCALES = (1.0, 0.875, 0.75, 0.66)
# The two sides' scales are at most one step apart, which limits the distortion.
_SCALE_PAIRS = [(a, b) for i, a in enumerate(CROP_SCALES) for j, b in enumerate(CROP_SCALES) if abs(i - j) <= 1]


@dataclass(frozen=True)
class View:
    """A box in the resized frame, and whether it is mirrored."""

    top: int
    left: int
    height: int
    width: int
    flipped: bool = False

    @classmethod
    def centre(cls, spec: ClipSpec, frame_size: tuple[int, int]) -> "View":
        height, width = spec.crop
        return cls((frame_size[0] - height) // 2, (frame_size[1] - width) // 2, height, width)

    @classmethod
    def spread(cls, spec: ClipSpec, frame_size: tuple[int, int], count: int) -> list["View"]:
        """The centre; three along the longer side; or ten: the corners and the centre, and their mirror images."""
        centre = cls.centre(spec, frame_size)
        down, across = frame_size[0] - centre.height, frame_size[1] - centre.width
        if count == 1:
            return [centre]
        if count == 3:
            side, spare = ("top", down) if down > across else ("left", across)
            return [replace(centre, **{side: place}) for place in (0, spare // 2, spare)]  # type: ignore[arg-type]
        five = [*(replace(centre, top=top, left=left) for top in (0, down) for left in (0, across)), centre]
        return five + [replace(view, flipped=True) for view in five]

    @classmethod
    def random(cls, spec: ClipSpec, frame_size: tuple[int, int], rng: np.random.Generator, flip: bool) -> "View":
        scales = _SCALE_PAIRS[rng.integers(len(_SCALE_PAIRS))]
        height, width = (max(int(side * scale), 1) for side, scale in zip(spec.resize, scales, strict=True))
        top, left = rng.integers(frame_size[0] - height + 1), rng.integers(frame_size[1] - width + 1)
        return cls(int(top), int(left), height, width, flip and bool(rng.integers(2)))

    def scaled(self, old: tuple[int, ...], new: tuple[int, ...]) -> "View":
        """The same box in a frame of another size."""
        down, across = new[0] / old[0], new[1] / old[1]
        height, width = max(round(self.height * down), 1), max(round(self.width * across), 1)
        top, left = min(round(self.top * down), new[0] - height), min(round(self.left * across), new[1] - width)
        return View(top, left, height, width, self.flipped)

    def apply(self, frames: np.ndarray | list[np.ndarray], size: tuple[int, int]) -> np.ndarray:
        shown = np.empty((len(frames), *size, frames[0].shape[-1]), frames[0].dtype)
        for frame, place in zip(frames, shown, strict=True):
            box = frame[self.top : self.top + self.height, self.left : self.left + self.width]
            cv2.resize(box, size[::-1], place, interpolation=cv2.INTER_LINEAR)
            if self.flipped:
                cv2.flip(place, 1, place)  # NumPy copies a reversed row a byte at a time
        return shown
