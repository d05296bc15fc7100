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
from keras_action.data.parallel import map_on_threads
from keras_action.data.video_set import VideoSet
from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike
from keras_action.inference.exports.formats import Batch

_MOST_VIDEOS = 200
_FEWEST_TO_SPLIT = 16


class Clips(Sequence[Batch]):
    """Batches of one clip. They wait on disk, since they are read several times and can fill gigabytes."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = files

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return Clips(self.files[number])
        with np.load(self.files[number]) as arrays:
            return dict(arrays)


def calibration_videos(data: VideoSet | PathLike) -> list[Video]:
    """A fixed random sample. Calibration needs no labels, so a plain folder of videos will do."""
    entries = [] if isinstance(data, VideoSet) or not Path(data).is_dir() else sorted(Path(data).glob("[!.]*"))
    if entries and not any(entry.is_dir() for entry in entries):
        videos = [Video(entry) for entry in entries if has_video_suffix(entry.name)]
        if not videos:
            raise UsageError(f"{data} holds no video files; give videos like those that the model will see")
    else:
        videos = VideoSet.open(data, prefer=("train", "all"), allow_unlabelled=True).videos
    chosen = np.random.default_rng(0).permutation(len(videos))[:_MOST_VIDEOS]
    return list(dict.fromkeys(videos[number]._replace(labels=()) for number in chosen))


def decode(videos: Sequence[Video], spec: ClipSpec, scratch: Path) -> tuple[Clips, Clips]:
    """Centred clips to calibrate on, and those held out: half the recordings, or none if there are too few."""
    files = {video: scratch / f"clip{number}.npz" for number, video in enumerate(videos)}

    def store(video: Video) -> str | None:
        try:
            clip: dict[str, Any] = {name: array[None] for name, array in load_clip(video.open(), spec)[0].items()}
        except VideoError as error:
            return str(error)
        np.savez(files[video], **clip)
        return None

    errors = [error for error in map_on_threads(store, videos) if error]
    readable = [video for video in videos if files[video].exists()]
    if not readable:
        raise VideoError(f"none of the {len(videos)} videos to calibrate on can be read; the first is {errors[0]}")
    if errors:
        warnings.warn(f"calibration leaves out {len(errors)} of the videos; the first is {errors[0]}", stacklevel=2)
    parts = [readable, []]
    if len(readable) >= _FEWEST_TO_SPLIT:
        with suppress(UsageError):  # they are all from one recording
            parts = [part.videos for part in VideoSet(readable).split(0.5)]
    calibration, held_out = (Clips([files[video] for video in part]) for part in parts)
    return calibration, held_out
