"""Lists that name their columns: tables with a header, Kinetics' CSV, and JSON such as Something-Something's."""

import json
import re
from functools import lru_cache
from itertools import product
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
    list_name = table.path.stem
    kinetics = headings[table.columns["video"]] == "youtubeid"

    def find(finder: Finder, row: Row, start: float | None, end: float | None) -> str | None:
        if not (name := row["video"]):
            raise row.error("it names no video; fill it in, or remove the row")
        if not kinetics:
            return finder.find(name)
        stems = (name + _kinetics_times(start, end), f"{name}_{start or 0:06.0f}", name)
        return finder.find_first(_kinetics_folders(row["label"], row["subset"], list_name), stems)

    def finds_any(finder: Finder) -> bool:
        sample = (table.rows[place] for place in spread(len(table)))
        return any(find(finder, row, *row.span()) for row in sample)

    entries = []
    finder = finder_for(table.path, root, finds_any)
    for row in table:
        start, end = row.span()
        ending = f"{_kinetics_times(start, end)}.mp4" if kinetics else ""
        file = find(finder, row, start, end) or finder.locate(row["video"] + ending)
        label = ";".join([row["label"], *map(row.cell, further)]) if further else row["label"]
        trimmed = end is not None and (kinetics or _kinetics_times(start, end) in file)
        entries.append(Entry(row.line, file, label, start, end, row["subset"], trimmed))
    if table.columns.keys() & {"start", "end", "duration"} == {"start"} and len({e.file for e in entries}) < len(
        entries
    ):
        raise UsageError(f"{table.path}: it has several starts in one video, and no ends; add an end column")
    return Listing(table.path, entries, headings[first] in _PLURALS, table.unit)


@lru_cache(maxsize=4096)
def _kinetics_folders(label: str, subset: str, list_name: str) -> list[str]:
    """Where the various downloaders put a clip."""
    ways = product(("", subset, list_name), ("", label, label.replace(" ", "_")))
    return list(dict.fromkeys("".join(f"{name}/" for name in way if name) for way in ways))


@lru_cache(maxsize=4096)
def _kinetics_times(start: float | None, end: float | None) -> str:
    return f"_{start or 0:06.0f}_{end or 0:06.0f}"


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
