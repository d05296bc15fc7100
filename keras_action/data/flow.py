"""Optical flow between a video's frames, computed once and kept on disk."""

from itertools import pairwise

import cv2
import numpy as np

from keras_action.clip_spec import FlowMethod
from keras_action.data.pixels import PIXELS_VERSION
from keras_action.data.video import FrameSource
from keras_action.disk_cache import shared_cache

_SHORTEST_SIDE = 64  # OpenCV's image pyramids need room
_FIELDS_IN_AN_ENTRY = 5
# Fields are stored in fixed point, as 16-bit PNG: smooth as they are, it shrinks them several times.
_STEPS_IN_A_PIXEL, _ZERO = 64, 1 << 15


def count_fields(num_frames: int, step: int) -> int:
    """Field n is the motion from frame n × step to frame (n + 1) × step. A single frame has one, of no motion."""
    return max((num_frames - 1) // step, 1)


def read_fields(
    video: FrameSource, numbers: np.ndarray, step: int, size: tuple[int, int], method: FlowMethod
) -> np.ndarray:
    """float32 (fields, height, width, 2): motion right and down, in the fields' own pixels.

    It is measured on frames of `size`. The fields have half of that, which is all the detail that DIS finds.
    """
    enlargement = max(_SHORTEST_SIDE / min(size), 1)
    size = round(size[0] * enlargement), round(size[1] * enlargement)
    length = _FIELDS_IN_AN_ENTRY if video.key else 1
    name = f"flow 1 {method} {PIXELS_VERSION} {size} {step} {video.info.num_frames} {video.key}"
    entries = {int(entry): _load(f"{name} {entry}") if video.key else None for entry in np.unique(numbers // length)}

    if missing := [entry for entry, fields in entries.items() if fields is None]:
        runs = step * (length * np.array(missing)[:, None] + np.arange(length + 1))
        needed, places = np.unique(runs, return_inverse=True)
        frames = video.read(lambda info: np.minimum(needed, info.num_frames - 1), size)
        grey = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
        for entry, run in zip(missing, places.reshape(runs.shape), strict=True):
            entries[entry] = fields = np.stack([_measure(grey[a], grey[b], method) for a, b in pairwise(run)])
            if video.key:
                _store(f"{name} {entry}", fields)

    stored = np.stack([entries[number // length][number % length] for number in numbers])  # type: ignore[index]
    return (stored.astype("float32") - _ZERO).transpose(0, 2, 3, 1) / _STEPS_IN_A_PIXEL


def _measure(before: np.ndarray, after: np.ndarray, method: FlowMethod) -> np.ndarray:
    """One field as it is stored, uint16 (2, height, width), so that a cached run equals a fresh one."""
    if method == "dis":
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(before, after, None)  # type: ignore
    else:
        flow = cv2.calcOpticalFlowFarneback(before, after, None, 0.5, 4, 15, 3, 5, 1.2, 0)
    height, width = before.shape
    half = cv2.resize(flow, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    half = half.transpose(2, 0, 1) * np.array([width // 2 / width, height // 2 / height], "float32")[:, None, None]
    return np.rint(half * _STEPS_IN_A_PIXEL + _ZERO).clip(0, 2 * _ZERO - 1).astype("uint16")


def _store(key: str, fields: np.ndarray) -> None:
    shared_cache().put(key, cv2.imencode(".png", fields.reshape(-1, fields.shape[-1]))[1].tobytes())


def _load(key: str) -> np.ndarray | None:
    encoded = shared_cache().get(key)
    image = cv2.imdecode(np.frombuffer(encoded, "uint8"), cv2.IMREAD_UNCHANGED) if encoded else None
    return None if image is None else image.reshape(_FIELDS_IN_AN_ENTRY, 2, -1, image.shape[-1])
