"""Finding the videos in a directory that has a folder for each class."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path

from keras_action.data.frame_names import is_image_name
from keras_action.errors import UsageError

VIDEO_SUFFIXES = frozenset(
    ".3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .h264 .h265 .hevc .m2ts .m2v .m4v .mkv .mod .mov .mp4 .mpeg .mpg "
    ".mts .mxf .ogv .qt .rm .rmvb .ts .vob .webm .wmv .y4m".split()
)
_SPLIT_NAMES = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}
_SYSTEM_NAMES = {"__macosx", "@eadir", "thumbs.db", "desktop.ini"}


def videos_by_class(root: Path) -> dict[str, list[Path]]:
    """Each class's video files and folders of frames, at any depth below its folder. Classes and paths are sorted."""
    layout = "give a directory with one folder of videos for each class"
    if not root.is_dir():
        raise UsageError(f"{root}: {'not a directory' if root.exists() else 'no such directory'}; {layout}")
    entries = _visible(root)
    found = {entry.name: list(videos_below(root / entry.name)) for entry in entries if entry.is_dir()}
    if not found:
        raise UsageError(f"{root} has no class folders; {layout}, or a list file")
    if len(found) > 1 and {name.lower() for name in found} <= _SPLIT_NAMES:
        raise UsageError(f"{root} is split already, into {', '.join(found)}; give one of those directories")
    if empty := [root / name for name, paths in found.items() if not paths]:
        if any(is_image_name(entry.name) for entry in _visible(empty[0])):
            raise UsageError(
                f"{empty[0]} holds no videos, only images; arrange frames as class/video/1.jpg, or list them"
            )
        raise UsageError(f"{empty[0]} holds no video files; add some, or move the folder out of {root}")
    if loose := [entry.name for entry in entries if not entry.is_dir() and has_video_suffix(entry.name)]:
        warnings.warn(f"{root}: {len(loose)} videos are in no class folder and are left out: {loose[0]}", stacklevel=3)
    return found


def has_video_suffix(name: str) -> bool:
    return name[name.rfind(".") :].lower() in VIDEO_SUFFIXES


def _visible(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        kept = [entry for entry in entries if entry.name[0] != "." and entry.name.lower() not in _SYSTEM_NAMES]
    return sorted(kept, key=lambda entry: entry.name)


def videos_below(folder: Path, above: tuple[Path, ...] = (), stems: frozenset[str] = frozenset()) -> Iterator[Path]:
    """`stems` are those of the video files in the folders above."""
    if (real := folder.resolve()) in above:  # a link back to a parent
        return
    entries = _visible(folder)
    own = {_stem(entry.name) for entry in entries if has_video_suffix(entry.name) and not entry.is_dir()}
    images = [_stem(entry.name) for entry in entries if is_image_name(entry.name)]
    if above and not own and _are_frames(images, stems):
        if folder.name not in stems:  # else they were extracted from that video, which would count twice
            yield folder
        return
    stems = stems | own
    for entry in entries:
        if entry.is_dir():
            yield from videos_below(folder / entry.name, (*above, real), stems)
        elif has_video_suffix(entry.name):
            yield folder / entry.name


def _are_frames(images: list[str], video_stems: frozenset[str]) -> bool:
    """Numbered images, unless they are the thumbnails of videos, which carry their names."""
    numbered = [stem for stem in images if any(map(str.isdigit, stem))]
    return len(numbered) > 1 and not all(stem in video_stems or _stem(stem) in video_stems for stem in numbered)


def _stem(name: str) -> str:
    return name.rpartition(".")[0]
