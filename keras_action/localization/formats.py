"""Segments as text: a table to read, CSV, ActivityNet JSON and WebVTT."""

import csv
import io
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from keras_action.errors import UsageError
from keras_action.files import PathLike, atomic
from keras_action.inference.spreadsheet import defused
from keras_action.inference.windows.timeline import TimedLabel
from keras_action.inference.windows.webvtt import as_webvtt
from keras_action.localization.names import short_names
from keras_action.localization.segments import Segment

Detections = Mapping[str, Sequence[Segment]]


def as_table(detections: Detections) -> str:
    lines = []
    for video, segments in detections.items():
        rows = [f"{start:10.2f}{end:10.2f}{score:7.2f}  {label}" for label, start, end, score in segments]
        lines += [
            str(video),
            *([f"{'start':>10}{'end':>10}{'score':>7}  label", *rows] if rows else ["  no action found"]),
        ]
    return "".join(f"{line}\n" for line in lines)


def as_csv(detections: Detections) -> str:
    """A video with no segment gets a row with its name alone."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["video", "label", "start", "end", "score"])
    for video, segments in detections.items():
        rows = [[defused(s.label), round(s.start, 3), round(s.end, 3), f"{s.score:.6g}"] for s in segments]
        writer.writerows([defused(str(video)), *row] for row in rows or [[""] * 4])
    return text.getvalue()


def as_json(detections: Detections) -> str:
    """Videos are named as in ActivityNet's ground truth, without folder or suffix, unless two would be alike."""
    results = {
        name: [{"label": s.label, "segment": [round(s.start, 3), round(s.end, 3)], "score": s.score} for s in segments]
        for name, segments in zip(short_names(list(map(str, detections))), detections.values(), strict=True)
    }
    return json.dumps({"version": "keras-action", "results": results, "external_data": {}}) + "\n"


def as_vtt(detections: Detections) -> str:
    if len(detections) != 1:
        raise UsageError(f"WebVTT is about one video, not {len(detections)}; write a file for each")
    (segments,) = detections.values()
    return as_webvtt(sorted(TimedLabel(s.start, s.end, " ".join(s.label.split()), s.score) for s in segments))


FORMATS: dict[str, Callable[[Detections], str]] = {"table": as_table, "csv": as_csv, "json": as_json, "vtt": as_vtt}


def format_of(path: PathLike | None, format: str | None = None) -> str:
    """`format`, or else the one that the file's suffix names."""
    suffix = Path(path or "out.txt").suffix.lower().removeprefix(".")
    chosen = format.lower() if format else "table" if suffix == "txt" else suffix
    if chosen not in FORMATS:
        raise UsageError(f"{format or path}: not a format of segments; choose table (.txt), csv, json or vtt")
    return chosen


def write_segments(detections: Detections, path: PathLike, format: str | None = None) -> None:
    """Write `{video: segments}` as .csv, .json, .vtt or .txt."""
    text = FORMATS[format_of(path, format)](detections)
    with atomic(path) as draft:
        draft.write_text(text, "utf-8", "backslashreplace")
