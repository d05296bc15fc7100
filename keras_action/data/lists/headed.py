"""Lists that name their columns: tables with a header, Kinetics' CSV, and JSON such as Something-Something's."""

import json
import re
from pathlib import Path
from typing import Any

from keras_action.data.lists.entries import Entry, Listing
from keras_action.data.lists.finder import Finder, finder_for, spread
from keras_action.data.tables import Row, Table, plain_heading, table_of_records
from keras_action.errors import UsageError

REQUIRED, OPTIONAL = ("video", "label"), ("start", "end", "duration", "subset")
_PLURALS = ("labels", "classes", "actions", "categories", "tags")
_NUMBERED_LABEL = re.compile(r"(label|class|action|tag)\d+")


def from_table(table: Table, root: Path | None) -> Listing:
    headings = [plain_heading(heading) for heading in table.headings]
    first = table.columns["label"]
    further = [place for place, name in enumerate(headings) if place != first and _NUMBERED_LABEL.fullmatch(name)]
    kinetics = headings[table.columns["video"]] == "youtubeid"

    def names(row: Row, start: float | None, end: float | None) -> list[str]:
        if not (name := row["video"]):
            raise row.error("it names no video; fill it in, or remove the row")
        return _kinetics_names(row, start or 0, end or 0) if kinetics else [name]

    def finds_any(finder: Finder) -> bool:
        rows = [table.rows[place] for place in spread(len(table))]
        return any(finder.find(name) for row in rows for name in names(row, *row.span()))

    finder = finder_for(table.path, root, finds_any)
    entries = []
    for row in table:
        start, end = row.span()
        choices = names(row, start, end)
        file = next(filter(None, map(finder.find, choices)), None) or finder.locate(choices[0] + ".mp4" * kinetics)
        label = ";".join([row["label"], *map(row.cell, further)]) if further else row["label"]
        trimmed = end is not None and (kinetics or _kinetics_times(start or 0, end) in file)
        entries.append(Entry(row.line, file, label, start, end, row["subset"], trimmed))
    return Listing(table.path, entries, headings[first] in _PLURALS, table.unit)


def _kinetics_names(row: Row, start: float, end: float) -> list[str]:
    """What the various downloaders call a clip, and where they put it."""
    video, label, subset = row["video"], row["label"], row["subset"]
    stems = (video + _kinetics_times(start, end), f"{video}_{start:06.0f}", video)
    tops = dict.fromkeys(("", f"{subset or row.table.path.stem}/", f"{row.table.path.stem}/"))
    folders = dict.fromkeys(("", f"{label}/", f"{label.replace(' ', '_')}/") if label else ("",))
    return [top + folder + stem for stem in stems for top in tops for folder in folders]


def _kinetics_times(start: float, end: float) -> str:
    return f"_{start:06.0f}_{end:06.0f}"


def json_table(path: Path, text: str) -> Table:
    """A list of objects, or one object a line."""
    try:
        lines = re.match(r"\s*\{.*\}\s*\n\s*\{", text)
        content = [json.loads(line) for line in text.split("\n") if line.strip()] if lines else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not valid JSON ({error}); mend it") from error
    if not isinstance(content, list) or not all(isinstance(record, dict) for record in content):
        raise UsageError(f'{path}: not a list of videos; write it like [{{"video": "a.mp4", "label": "serve"}}]')
    return table_of_records(path, [_as_cells(record) for record in content], REQUIRED, OPTIONAL)


def _as_cells(record: dict[str, Any]) -> dict[str, str]:
    cells = {key.strip().lower(): value if isinstance(value, str) else _as_cell(value) for key, value in record.items()}
    if "template" in cells or "placeholders" in cells:  # Something-Something's "label" is a caption of that one video
        cells["label"] = cells.get("template", "").replace("[", "").replace("]", "")
    return cells


def _as_cell(value: Any) -> str:
    if isinstance(value, list):
        return "".join(f"{_as_cell(item)};" for item in value)
    return "" if value is None else str(value)
