"""Finding the videos in a directory that has a folder for each class."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path

from keras_action.errors import UsageError

VIDEO_SUFFIXES = frozenset(
    ".3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .h264 .h265 .hevc .m2ts .m2v .m4v .mkv .mod .mov .mp4 .mpeg .mpg "
    ".mts .mxf .ogv .qt .rm .rmvb .ts .vob .webm .wmv .y4m".split()
)
_SPLIT_NAMES = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}
_SYSTEM_NAMES = {"__macosx", "@eadir", "thumbs.db", "desktop.ini"}


def videos_by_class(root: Path) -> dict[str, list[Path]]:
    """Each class's videos, at any depth below its folder. Classes and paths are sorted."""
    layout = "give a directory with one folder of videos for each class"
    if not root.is_dir():
        raise UsageError(f"{root}: {'not a directory' if root.exists() else 'no such directory'}; {layout}")
    entries = _visible(root)
    found = {folder.name: list(filter(_is_video, _files_below(folder))) for folder in entries if folder.is_dir()}
    if not found:
        raise UsageError(f"{root} has no class folders; {layout}")
    if len(found) > 1 and {name.lower() for name in found} <= _SPLIT_NAMES:
        raise UsageError(f"{root} is split already, into {', '.join(found)}; give one of those directories")
    if empty := [name for name, paths in found.items() if not paths]:
        raise UsageError(f"{root / empty[0]} holds no video files; add some, or move the folder out of {root}")
    if loose := [entry for entry in entries if not entry.is_dir() and _is_video(entry)]:
        warnings.warn(
            f"{root}: {len(loose)} videos are in no class folder and are left out: {loose[0].name}", stacklevel=3
        )
    return found


def _visible(folder: Path) -> list[Path]:
    names = sorted(os.listdir(folder))  # noqa: PTH208 (strings sort alike on every system)
    return [folder / name for name in names if not name.startswith(".") and name.lower() not in _SYSTEM_NAMES]


def _files_below(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link back to a parent
        return
    for entry in _visible(folder):
        yield from _files_below(entry, (*above, real)) if entry.is_dir() else (entry,)


def _is_video(path: Path) -> bool:
    return has_video_suffix(path.name)


def has_video_suffix(name: str) -> bool:
    return name[name.rfind(".") :].lower() in VIDEO_SUFFIXES


def frame_files(folder: str) -> list[str]:
    return [str(file) for file in _visible(Path(folder)) if file.is_file()]
