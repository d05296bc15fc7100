"""The videos that a run trains on and scores on."""

import hashlib
import json
import warnings
from typing import Any, NamedTuple

from keras_action.data import VideoSet
from keras_action.data.overlap import require_apart
from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike

_HELD_OUT = 0.2


class RunVideos(NamedTuple):
    """`skipped` says what is wrong with each video that was left out."""

    train: VideoSet
    val: VideoSet
    skipped: list[str]


def run_videos(
    data: VideoSet | PathLike, val: VideoSet | PathLike | None, seed: int, skip_bad: bool, **listing: Any
) -> RunVideos:
    """`listing` holds arguments for `VideoSet.from_list`."""
    val_subset = listing.pop("val_subset", None)
    train_set = VideoSet.open(data, ("train",), **listing)
    if len(train_set.class_names) < 2 and not train_set.multi_label:
        raise UsageError(f"{data} has only the class {train_set.class_names[0]!r}; add videos of at least one more")
    parts = [train_set]
    if val is not None:
        parts.append(
            VideoSet.open(val, ("val", "test"), **listing | {"subset": val_subset}).matched_to(train_set.class_names)
        )
        require_apart(*parts)

    skipped = list(dict.fromkeys(message for part in parts for message in part.unreadable()))
    if skipped and not skip_bad:
        raise VideoError("\n".join([*skipped, f"{len(skipped)} cannot be read; --skip-bad trains without them"]))
    for message in skipped:
        warnings.warn(f"left out {message}", stacklevel=3)
    parts = [part.without_unreadable()[0] for part in parts]
    if lost := _labels(train_set) - _labels(parts[0]):
        raise VideoError(f"{data}: no video of the class {min(lost)!r} can be read; replace them, or remove the class")
    train_set, val_set = parts if val is not None else parts[0].split(_HELD_OUT, seed)
    return RunVideos(train_set, val_set, skipped)


def fingerprint(videos: VideoSet) -> str:
    """The same after the data has moved to another folder."""
    rows = [
        (video.path.name, video.labels, video.start, video.end, info.num_frames)
        for video, info in zip(videos, videos.probe(), strict=True)
    ]
    return hashlib.sha256(json.dumps([videos.class_names, rows]).encode()).hexdigest()


def _labels(videos: VideoSet) -> set[str]:
    return {label for video in videos for label in video.labels}
