"""Figures that save themselves, and show themselves in a notebook."""

import io
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from matplotlib import font_manager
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


def fonts_for(text: str) -> list[str]:
    """The usual font and, if that lacks some of the letters, an installed one that has them."""
    usual = "DejaVu Sans"
    glyphs = font_manager.get_font(font_manager.findfont(usual))
    lacking = frozenset(letter for letter in text if letter.isprintable() and not glyphs.get_char_index(ord(letter)))
    return [usual, other] if lacking and (other := _font_with(lacking)) else [usual]


@lru_cache(maxsize=256)
def _font_with(letters: frozenset[str]) -> str | None:
    for font in font_manager.fontManager.ttflist:
        with suppress(OSError, RuntimeError):  # the list outlives fonts that are removed
            glyphs = font_manager.get_font(font.fname)
            if "Last Resort" not in font.name and all(glyphs.get_char_index(ord(letter)) for letter in letters):
                return font.name
    return None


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
        axes.set_title(f" {caption}", loc="left", fontsize=10, pad=4, parse_math=False, family=fonts_for(caption))
    return Picture(figure)
