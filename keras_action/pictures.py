"""Figures that save themselves, and show themselves in a notebook."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from keras_action.errors import UsageError
from keras_action.files import PathLike, atomic

_FRAME_INCHES, _CAPTION_INCHES = 1.4, 0.3


@dataclass(frozen=True)
class Picture:
    """Give users' text to `figure` with `parse_math=False`, so that a "$" stays one."""

    figure: Figure

    def save(self, path: PathLike) -> None:
        """Write it in the format that the extension names, such as .png, .jpg, .svg or .pdf."""
        kind = Path(path).suffix.lower().removeprefix(".")
        if kind not in self.figure.canvas.get_supported_filetypes():
            raise UsageError(f"{path}: not the name of a picture; end it in .png, .jpg, .svg or .pdf")
        with atomic(path) as draft:
            draft.write_bytes(self.encode(kind))

    def encode(self, kind: str = "png") -> bytes:
        encoded = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # one for each letter that the font lacks
            self.figure.savefig(encoded, format=kind)
        return encoded.getvalue()

    def _repr_png_(self) -> bytes:
        return self.encode()


def film_strips(rows: Sequence[np.ndarray], captions: Sequence[str]) -> Picture:
    """Each row is uint8 RGB of shape (frames, height, width, 3), drawn side by side under its caption."""
    strips = [np.hstack(list(np.pad(row, ((0, 0), (0, 0), (0, 2), (0, 0)), constant_values=255))) for row in rows]
    width = max(_FRAME_INCHES * max(strip.shape[1] / strip.shape[0] for strip in strips), 5)
    height = (_FRAME_INCHES + _CAPTION_INCHES) * len(rows)
    figure = Figure((width, height))
    for number, (strip, caption) in enumerate(zip(strips, captions, strict=True), 1):
        axes = figure.add_axes((0, 1 - number / len(rows), 1, _FRAME_INCHES / height), anchor="W")
        axes.imshow(strip)
        axes.set_axis_off()
        axes.set_title(f" {caption}", loc="left", fontsize=10, pad=4, parse_math=False)
    return Picture(figure)
