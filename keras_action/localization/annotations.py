"""Reading ground truth and detections: ActivityNet JSON, THUMOS14's text files and CSV."""

import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keras_action.data.tables import read_table, read_text
from keras_action.errors import UsageError
from keras_action.localization.segments import Segment

_NOT_A_CLASS = "ambiguous"
_GUARDED_FORMULA = re.compile(r"^'(?=[=+@-])")  # as `formats.as_csv` writes it
_THUMOS_FILE = re.compile(r"(?P<label>[^.].*)_(?P<subset>train|val|validation|test)\.txt", re.IGNORECASE)


@dataclass
class Annotations:
    """The segments of each video, and the subset of those videos that have one."""

    source: str
    segments: dict[str, list[Segment]] = field(default_factory=dict)
    subsets: dict[str, str] = field(default_factory=dict)

    def add(self, video: str, segment: Segment, where: str) -> None:
        label, start, end, score = segment
        if not (label and math.isfinite(start + end + score) and start <= end):
            raise UsageError(
                f"{where}: {label!r} from {start:g} to {end:g} with score {score:g} is not a segment; "
                "give a label, and a start that is not after the end"
            )
        segments = self.segments.setdefault(video, [])
        if label.casefold() != _NOT_A_CLASS:
            segments.append(segment)

    def only(self, *subsets: str) -> "Annotations":
        known = {name.casefold() for name in self.subsets.values()}
        wanted = {name.casefold() for name in subsets}
        if missing := wanted - known:
            remedy = f"choose one of {', '.join(sorted(known))}" if known else "it has none, so leave the subset out"
            raise UsageError(f"{self.source}: no subset {missing.pop()!r}; {remedy}")
        kept = {video: name for video, name in self.subsets.items() if name.casefold() in wanted}
        return Annotations(self.source, {video: self.segments[video] for video in kept}, kept)


def read_annotations(source: Any) -> Annotations:
    """From a JSON or CSV file, a folder of THUMOS14's files, loaded JSON, or `{video: [Segment, ...]}`."""
    if isinstance(source, Annotations):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_activitynet(source, "the annotations")
    path = Path(source)
    if not path.exists():
        raise UsageError(f"{path}: no such file; give ActivityNet JSON, a CSV file or a folder of THUMOS14's files")
    if path.is_dir() or _THUMOS_FILE.fullmatch(path.name):
        return _from_thumos(path)
    if path.suffix.lower() != ".json":
        return _from_table(path)
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not JSON ({error}); mend it, or save it again") from error
    return _from_activitynet(content, str(path))


def _from_activitynet(content: Any, source: str) -> Annotations:
    videos = content.get("database", content.get("results", content)) if isinstance(content, Mapping) else None
    if not isinstance(videos, Mapping):
        raise UsageError(f'{source}: no videos; ActivityNet JSON lists them by name under "database" or "results"')
    annotations = Annotations(source)
    for name, entries in videos.items():
        video = str(name)
        where, annotations.segments[video] = f"{source}, video {video}", []
        try:
            if isinstance(entries, Mapping):
                if "subset" in entries:
                    annotations.subsets[video] = str(entries["subset"])
                entries = entries["annotations"]
            segments = [_segment(entry) for entry in entries]
        except (KeyError, TypeError, ValueError) as error:
            cause = f"no {error}" if isinstance(error, KeyError) else error
            raise UsageError(f'{where}: {cause}; each annotation needs "label" and "segment": [start, end]') from error
        for segment in segments:
            annotations.add(video, segment, where)
    return annotations


def _segment(entry: Any) -> Segment:
    if isinstance(entry, tuple):
        return Segment(str(entry[0]), *map(float, entry[1:]))
    start, end = entry["segment"]
    label = "" if entry["label"] is None else str(entry["label"]).strip()
    return Segment(label, float(start), float(end), float(entry.get("score", 1)))


def _from_table(path: Path) -> Annotations:
    annotations = Annotations(str(path))
    table = read_table(path, ("video", "label", "start"), ("end", "duration", "score", "subset"))
    for row in table:
        video, label = (_GUARDED_FORMULA.sub("", row[column]) for column in ("video", "label"))
        if not video:
            raise row.error("it names no video; fill it in, or remove the row")
        annotations.segments.setdefault(video, [])
        if row["subset"]:
            annotations.subsets[video] = row["subset"]
        start, end = row.span()
        if start is None and end is None and not label:  # a video in which nothing happens
            continue
        if start is None or end is None or not label:
            raise row.error("a segment needs a label, a start and an end; fill them in, or leave all three empty")
        score = row.number("score") if "score" in table.columns else 1.0
        annotations.add(video, Segment(label, start, end, score), f"{path}, line {row.line}")
    return annotations


def _from_thumos(path: Path) -> Annotations:
    annotations = Annotations(str(path))
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if not (named := _THUMOS_FILE.fullmatch(file.name)):
            continue
        for number, line in enumerate(read_text(file).split("\n"), 1):
            if not line.strip():
                continue
            where = f"{file}, line {number}"
            try:
                video, start, end = line.strip().rsplit(None, 2)
                segment = Segment(named["label"], float(start), float(end))
            except ValueError as error:
                raise UsageError(f"{where}: {line[:80]!r} is not a segment; write `video start end`") from error
            annotations.add(video, segment, where)
            annotations.subsets[video] = named["subset"].lower()
    if not annotations.segments:
        raise UsageError(f"{path}: no segments; THUMOS14 has one file for each class, such as Diving_test.txt")
    return annotations
