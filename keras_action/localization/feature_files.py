"""One video's features on disk: this project's records, and public I3D arrays."""

import hashlib
import io
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from keras_action.data.frame_names import frame_names
from keras_action.errors import UsageError, VideoError
from keras_action.localization.features import Features

_BLOCKS, _BLOCK_BYTES = 64, 16384


def fingerprint(video: Path) -> str:
    """The same for a copy on any machine. It reads the size and a megabyte from all through the video."""
    digest = hashlib.sha256()
    try:
        files = [video / name for name in frame_names(video)] if video.is_dir() else [video]
        digest.update(str([file.stat().st_size for file in files]).encode())
        chosen = files[:: max(len(files) // _BLOCKS, 1)]
        for file in chosen:
            with file.open("rb") as opened:
                last = max(file.stat().st_size - _BLOCK_BYTES, 0)
                for offset in np.linspace(0, last, max(_BLOCKS // len(chosen), 2), dtype=int).tolist():
                    opened.seek(offset)
                    digest.update(opened.read(_BLOCK_BYTES))
    except OSError as error:
        raise VideoError(f"{video}: cannot be opened ({error.strerror}); check the path and its permissions") from error
    return digest.hexdigest()[:16]


def write_records(path: Path, dtype: np.dtype, after: Callable[[int], Iterable[np.ndarray]]) -> None:
    """Append `after(count)` to the `count` records that an interrupted call left, and then name the file `path`."""
    draft, start = path.with_suffix(".partial"), len(_header(dtype, 0))
    draft.touch()
    with draft.open("rb+") as file:
        count = _sound_records(file, dtype, start)
        file.truncate(start + count * dtype.itemsize)
        file.seek(0, os.SEEK_END)
        for records in after(count):
            file.write(records.tobytes())
            file.flush()
            count += len(records)
        file.seek(0)
        file.write(_header(dtype, count))  # NumPy leaves room for the count to grow
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def _header(dtype: np.dtype, count: int) -> bytes:
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": dtype.descr, "fortran_order": False, "shape": (count,)})
    return header.getvalue()


def _sound_records(file: io.BufferedRandom, dtype: np.dtype, start: int) -> int:
    """After a power cut, the end of a file may be missing or zeros. The record before that may be part zeros."""
    file.seek(start)
    count, reached = 0, 0.0
    while len(raw := file.read(dtype.itemsize)) == dtype.itemsize:
        begins, ends = np.frombuffer(raw, dtype)["times"][0]
        if not reached == begins < ends:
            break
        count, reached = count + 1, ends
    return max(count - 1, 0)


def read_records(path: Path, extractor: str) -> Features:
    records = _mapped(path)
    if records.dtype.names != ("times", "rgb", "flow"):
        raise UsageError(f"{path}: not snippet features; delete it, and extract again")
    return Features(records["rgb"], records["flow"], records["times"], extractor)


def read_i3d(paths: dict[str, Path], snippet_seconds: float) -> Features:
    """From {"rgb": path, "flow": path}, or {"both": path} with RGB in the first half of each row."""
    arrays = {stream: _mapped(path) for stream, path in paths.items()}
    path = next(iter(paths.values()))
    for stream, array in arrays.items():
        if array.ndim != 2 or not array.size or array.dtype.kind != "f" or (stream == "both" and array.shape[1] % 2):
            raise UsageError(
                f"{paths[stream]}: {array.dtype} of shape {array.shape} is not snippet features; give floats of shape "
                "(snippets, width), in rgb/ and flow/ or with the two side by side"
            )
    if "both" in arrays:
        rgb, flow = np.split(arrays["both"], 2, 1)
        return Features.evenly(rgb, flow, snippet_seconds)
    if len(arrays) < 2:
        raise UsageError(f"{path}: the other stream is missing; put a file of this name in both rgb/ and flow/")
    shorter, longer = sorted(map(len, arrays.values()))
    if longer - shorter > 1:  # flow has one frame fewer, which can cost it a snippet
        raise UsageError(f"{path}: its streams have {shorter} and {longer} snippets; extract both alike")
    return Features.evenly(arrays["rgb"][:shorter], arrays["flow"][:shorter], snippet_seconds)


def _mapped(path: Path) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError) as error:
        raise UsageError(f"{path}: not a whole NumPy array of numbers ({error}); copy or extract it again") from error
