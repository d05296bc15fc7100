"""The user's videos, to set int8 ranges on and to measure the result with."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.clips import load_clip
from keras_action.data.folders import has_video_suffix
from keras_action.data.labelled import Video
from keras_action.data.video_set import VideoSet
from keras_action.errors import UsageError
from keras_action.files import PathLike
from keras_action.inference.exports.formats import Batch

MOST_VIDEOS = 200  # ranges stop changing long before this
FEWEST_TO_SPLIT = 16


class Clips(Sequence[Batch]):
    """Each video's centred clip as a batch of one, decoded when it is asked for."""

    def __init__(self, videos: Sequence[Video], spec: ClipSpec) -> None:
        self.videos, self.spec = videos, spec

    def __len__(self) -> int:
        return len(self.videos)

    def __getitem__(self, number: Any) -> Any:
        clip, _ = load_clip(self.videos[number].open(), self.spec)
        return {name: np.ascontiguousarray(array[None]) for name, array in clip.items()}


def calibration_clips(data: VideoSet | PathLike, spec: ClipSpec) -> tuple[Clips, Clips | None]:
    """Clips to calibrate on and, if there are enough videos, clips from other recordings to compare on."""
    videos = _videos(data)
    chosen = np.random.default_rng(0).permutation(len(videos))[:MOST_VIDEOS]
    readable, errors = VideoSet(videos[number] for number in chosen).without_unreadable()
    if errors:
        warnings.warn(f"calibration leaves out {len(errors)} videos that cannot be read: {errors[0]}", stacklevel=3)
    if len(readable) >= FEWEST_TO_SPLIT:
        with suppress(UsageError):  # they are all from one recording
            unlabelled = VideoSet(video._replace(labels=("",)) for video in readable)
            calibration, held_out = unlabelled.split(0.5)
            return Clips(calibration.videos, spec), Clips(held_out.videos, spec)
    return Clips(readable.videos, spec), None


def same_answers(logits: np.ndarray, expected: np.ndarray, spec: ClipSpec) -> np.ndarray:
    """For each clip, whether the best class is the same or, for a multi-label model, the classes that occur."""
    if spec.multi_label:
        return ((logits > 0) == (expected > 0)).all(axis=-1)
    return logits.argmax(axis=-1) == expected.argmax(axis=-1)


def _videos(data: VideoSet | PathLike) -> list[Video]:
    """Calibration needs no labels, so a plain folder of videos will do."""
    if not isinstance(data, VideoSet) and Path(data).is_dir():
        entries = sorted(entry for entry in Path(data).iterdir() if not entry.name.startswith("."))
        if not any(entry.is_dir() for entry in entries):
            if videos := [Video(entry) for entry in entries if has_video_suffix(entry.name)]:
                return videos
            raise UsageError(f"{data} holds no video files; give videos like those that the model will see")
    return VideoSet.open(data, prefer=("train", "all"), allow_unlabelled=True).videos
