"""Reading a list of labelled videos, whatever its kind. `VideoSet.from_list` describes the arguments."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

from keras_action.data.folders import has_video_suffix
from keras_action.data.label_files import Classes, classes_for, name_matcher
from keras_action.data.labelled import Video
from keras_action.data.lists import headed, hmdb, plain
from keras_action.data.lists.entries import Entry, Listing
from keras_action.data.lists.finder import spread
from keras_action.data.lists.labels import settle_labels
from keras_action.data.lists.subsets import choose_subset
from keras_action.data.tables import NoHeaderError, parse_table, read_text
from keras_action.errors import UsageError
from keras_action.files import PathLike


class Listed(NamedTuple):
    videos: list[Video]
    class_names: list[str]
    multi_label: bool
    other_subsets: list[Video]


def read_list(
    path: Path,
    root: Path | None,
    classes: PathLike | Sequence[str] | None,
    subset: str | None,
    prefer: Sequence[str],
    multi_label: bool | None,
    allow_unlabelled: bool,
) -> Listed:
    listing = _read_entries(path, root)
    if not listing.entries:
        raise UsageError(f"{path}: it lists no videos; add a row for each")
    _require_videos(listing)
    known = classes_for(path, classes)
    listing = _labelled_by_folder(listing, known)
    chosen, others = choose_subset(listing, subset, prefer)
    labels, class_names = settle_labels(listing, known)
    if not allow_unlabelled and (bare := next((entry for entry in chosen if not labels[entry.label]), None)):
        raise listing.error(bare, f"{PurePath(bare.file).name} has no label; label it, or remove the row")
    several = next((entry for entry in chosen if len(labels[entry.label]) > 1), None)
    if several and multi_label is False:
        raise listing.error(several, "it has several labels; keep one, or leave multi_label unset")
    merge = bool(several or listing.plural) if multi_label is None else multi_label
    videos = _without_repeats(listing, chosen, labels, merge)
    rest = [Video(Path(entry.file), (), entry.start, entry.end) for entry in others if entry.start or entry.end]
    return Listed(videos, class_names, bool(multi_label or any(len(each) > 1 for each in labels.values())), rest)


def _read_entries(path: Path, root: Path | None) -> Listing:
    if not path.is_file() or has_video_suffix(path.name):
        cause = "no such file or directory" if not path.exists() else "not a list"
        raise UsageError(f"{path}: {cause}; give a list of videos and labels, or a directory with a folder a class")
    if hmdb.SPLIT_FILE.fullmatch(path.name):
        return hmdb.read_split(path, root)
    text = read_text(path)
    if "\0" in text:
        raise UsageError(f"{path}: not text, since it holds a zero byte; save the list as CSV UTF-8")
    if path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return headed.from_table(headed.json_table(path, text), root)
    try:
        table = parse_table(path, text, headed.REQUIRED, headed.OPTIONAL)
    except NoHeaderError as error:
        if error.partial:
            raise
        return plain.from_lines(path, text, root)
    return headed.from_table(table, root)


def _require_videos(listing: Listing) -> None:
    """A title, a total or an unknown header must not pass for a missing video, and its cells for classes."""
    entries = listing.entries
    if swapped := next((entry for entry in entries if has_video_suffix(entry.label)), None):
        raise listing.error(swapped, f"the label {swapped.label!r} is a file's name; head the columns video and label")
    odd = [entry for entry in entries if not has_video_suffix(entry.file)]
    if 2 * len(odd) > len(entries):  # frame folders, or ids whose files are missing
        labels = Counter(entry.label for entry in entries)
        ends = [entry for entry in (entries[0], entries[-1]) if labels[entry.label] == 1]
        any_found = any(os.access(entries[place].file, os.F_OK) for place in spread(len(entries)))
        odd = [entry for entry in ends if any_found and not re.search(r"\d", PurePath(entry.file).name)]
    if stray := next((entry for entry in odd if not os.access(entry.file, os.F_OK)), None):
        raise listing.error(
            stray,
            f"{PurePath(stray.file).name!r} is not a video or a folder of frames; "
            "remove the line or, if it is the header, name the columns video and label",
        )


def _labelled_by_folder(listing: Listing, classes: Classes | None) -> Listing:
    """UCF101's test lists have only paths, which start with the class."""
    if not classes or any(entry.label for entry in listing.entries):
        return listing
    match = name_matcher(classes.names)
    return replace(
        listing, entries=[e._replace(label=match(PurePath(e.file).parent.name) or "") for e in listing.entries]
    )


def _without_repeats(
    listing: Listing, entries: list[Entry], labels: Mapping[str, tuple[str, ...]], merge: bool
) -> list[Video]:
    found: dict[tuple[str, float, float | None], tuple[Entry, Video]] = {}
    repeats = []
    for entry in entries:
        video = Video(Path(entry.file), labels[entry.label], entry.start, entry.end, entry.maybe_trimmed)
        place = os.path.normpath(entry.file), entry.start or 0, entry.end
        earlier, kept = found.setdefault(place, (entry, video))
        if earlier is entry:
            continue
        if set(video.labels) == set(kept.labels):
            repeats.append(entry)
        elif merge and video.labels and kept.labels:
            found[place] = earlier, kept._replace(labels=tuple(dict.fromkeys(kept.labels + video.labels)))
        else:
            raise listing.error(
                entry,
                f"{video} is labelled {entry.label!r} here and {earlier.label!r} in {listing.unit} {earlier.line}; "
                "remove one or, if both hold, head the column 'labels'",
            )
    if repeats:
        problem = f"it repeats an earlier row; repeats count once ({len(repeats)} in all)"
        warnings.warn(str(listing.error(repeats[0], problem)), stacklevel=4)
    return [video for _, video in found.values()]
