"""Which videos a command is about: files, folders, a list, or ActivityNet's ground truth."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from keras_action.data import VideoSet
from keras_action.data.folders import videos_below
from keras_action.data.labelled import Video
from keras_action.data.lists.finder import Finder
from keras_action.errors import UsageError
from keras_action.files import PathLike
from keras_action.localization.annotations import read_annotations

_LIST_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl")


def labelled_videos(data: VideoSet | PathLike, root: PathLike | None = None, subset: str | None = None) -> VideoSet:
    """Rows of `video,labels[,start,end]`. Of ActivityNet's ground truth it takes the labels, and never the times."""
    if isinstance(data, VideoSet) or Path(data).is_dir():
        return VideoSet.open(data, root=root, subset=subset)
    if _is_ground_truth(Path(data)):
        return _from_ground_truth(Path(data), root, subset, ("train", "training"))
    return VideoSet.from_list(
        data, root=root, subset=subset, prefer=("train",), multi_label=True, allow_unlabelled=True
    )


def video_paths(
    sources: PathLike | Iterable[PathLike], root: PathLike | None = None, subset: str | None = None
) -> list[Path]:
    """Each video once, from files, from folders at any depth and from lists."""
    paths: list[Path] = []
    for source in map(Path, [sources] if isinstance(sources, str | os.PathLike) else sources):
        if source.is_dir():
            if not (found := list(videos_below(source, (Path(),)))):
                raise UsageError(f"{source} holds no videos; give video files, a folder of them, or a list")
            paths += found
        elif _is_ground_truth(source):
            paths += [video.path for video in _from_ground_truth(source, root, subset, ())]
        elif source.suffix.lower() in _LIST_SUFFIXES:
            paths += [video.path for video in labelled_videos(source, root, subset or "all")]
        else:
            paths.append(source)
    return list(dict.fromkeys(paths))


def _is_ground_truth(path: Path) -> bool:
    return path.suffix.lower() == ".json" and bool(re.search(rb'"database"\s*:\s*\{', path.read_bytes()))


def _from_ground_truth(path: Path, root: PathLike | None, subset: str | None, prefer: tuple[str, ...]) -> VideoSet:
    truth = read_annotations(path)
    present = sorted({name.casefold() for name in truth.subsets.values()})
    subset = subset or next((name for name in prefer if name in present), None)
    if subset is None and prefer and len(present) > 1:
        raise UsageError(f"{path}: it marks the subsets {', '.join(present)}; choose one, or all, with --subset")
    if subset not in (None, "all"):
        truth = truth.only(str(subset))
    finder = Finder(Path(root or path.parent))
    return VideoSet(
        Video(Path(finder.find(f"v_{name}") or finder.locate(name)), tuple(sorted({each.label for each in segments})))
        for name, segments in truth.segments.items()
    )
