"""Which files of a folder are its frames, in what order and at what rate."""

import os
import re
import warnings
from pathlib import Path

from keras_action.errors import VideoError

IMAGE_SUFFIXES = frozenset(".bmp .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split())
RATE_FILE = "fps.txt"
DEFAULT_FPS = 25.0
_FLOW = re.compile(r"(flow_?)?[xy]_\d", re.IGNORECASE)  # what denseflow writes beside the frames
_NUMBER = re.compile(r"(\d+)")
_RATE = re.compile(r"\s*(\d+(?:[.,]\d+)?)\s*(?:/\s*([1-9]\d*))?\s*(?:fps)?\s*", re.IGNORECASE)


def is_image_name(name: str) -> bool:
    return not name.startswith(".") and name[name.rfind(".") :].lower() in IMAGE_SUFFIXES


def frame_names(folder: Path) -> list[str]:
    """In natural order: 2.jpg comes before 10.jpg."""
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if is_image_name(entry.name) and not entry.is_dir()]
    except OSError as error:
        raise VideoError(f"{folder}: cannot be listed ({error.strerror}); check its permissions") from error
    if not names:
        raise VideoError(f"{folder}: it is a folder with no images; give a video file or a folder of its frames")
    names = sorted([name for name in names if not _FLOW.match(name)] or names, key=_natural_key)
    numbered: dict[tuple[int | str, ...], str] = {}
    for name in names:
        if (numbers := _natural_key(name)[1::2]) and numbered.setdefault(numbers, name) != name:
            raise VideoError(
                f"{folder}: {numbered[numbers]} and {name} have the same number; keep one series of frames in a folder"
            )
    if 0 < len(numbered) < len(names):
        stray = next(name for name in names if not _NUMBER.search(name))
        warnings.warn(f"{folder}: images with no frame number are left out, such as {stray}", stacklevel=2)
    return list(numbered.values()) or names


def frame_rate(folder: Path) -> float:
    if not (file := folder / RATE_FILE).is_file():
        return DEFAULT_FPS
    match = _RATE.fullmatch(file.read_text("utf-8-sig", errors="replace"))
    if not match or not (rate := float(match[1].replace(",", ".")) / int(match[2] or 1)):
        raise VideoError(f"{file}: it does not hold a frame rate; write one such as 30 or 30000/1001, in UTF-8")
    return rate


def _natural_key(name: str) -> tuple[int | str, ...]:
    parts = _NUMBER.split(name.rpartition(".")[0].casefold())
    return tuple(int(part) if place % 2 else part for place, part in enumerate(parts))
