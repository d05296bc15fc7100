"""Drawing text on frames, in any script that an installed font has."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from keras_action.pictures import fonts_for


def with_caption(frame: np.ndarray, lines: Sequence[str], lines_high: int = 16) -> np.ndarray:
    """A copy with the lines, white on a dark band, in its lower left corner. They take at most half its height."""
    frame, (height, width, _) = frame.copy(), frame.shape
    bottom = height
    for line in lines:
        ink = _lettered(line, max(min(height, width) // lines_high, 10), width)
        if bottom - len(ink) < height // 2:
            break
        band = frame[bottom - len(ink) : bottom, : ink.shape[1]]
        band[:] = np.maximum(band // 4, ink[..., None])
        bottom -= len(ink)
    return frame


@lru_cache(maxsize=64)
def _lettered(text: str, size: int, room: int) -> np.ndarray:
    """Too long a text is set smaller, and then loses its middle."""
    file = font_manager.findfont(font_manager.FontProperties(family=fonts_for(text)[-1]))
    margin = size // 3
    room -= 2 * margin
    natural = ImageFont.truetype(file, size).getlength(text)
    font = ImageFont.truetype(file, max(int(size * min(room / max(natural, 1), 1)), size * 2 // 3))
    shown, kept = text, min(len(text) // 2, room)
    while kept > 1 and font.getlength(shown) > room:
        kept -= 1
        shown = f"{text[:kept]}…{text[-kept:]}"
    image = Image.new("L", (min(int(font.getlength(shown)), room) + 2 * margin, size + 2 * margin))
    ImageDraw.Draw(image).text((margin, image.height / 2), shown, 255, font, anchor="lm")
    return np.asarray(image)
