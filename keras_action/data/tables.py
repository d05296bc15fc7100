"""Tables with named columns, as spreadsheets and scripts save them. Every table is read through here."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from keras_action.data.folders import has_video_suffix
from keras_action.data.quantities import Marks, decimal_marks, parse_number, parse_seconds
from keras_action.errors import UsageError
from keras_action.files import PathLike

# Each column's headings, best first, without case, spaces or punctuation.
HEADINGS = {
    "video": "path filepath videopath clippath filename file videofile video videos videoname clip clipname "
    "framedir folder directory recording videoid youtubeid vidname clipid name id",
    "label": "classname labelname label labels label1 class classes classlabel action actions actionclass actionlabel "
    "activity category categories tag tags target classid labelid classindex event behaviour behavior",
    "start": "start starttime timestart tstart starttimestamp begin begintime onset from in",
    "end": "end endtime timeend tend endtimestamp stop stoptime stoptimestamp finish to out",
    "duration": "duration length",
    "score": "score confidence conf probability prob",
    "subset": "split subset partition",
}
DELIMITERS = "\t;,|"
_NUMERIC = ("start", "end", "duration", "score")
_TITLE_LINES = 50
_UNIT = re.compile(r"(in)?(s|secs?|seconds?|h*mm?ss|hms)")
_ABOUT_TIME = re.compile(r"(?<![a-z])(start|begin|onset|offset|stop|end|finish)(frame|time|ms)?(?![a-z])")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|NUM|NULL|SPILL|DIV/0)!)")


class NoHeaderError(UsageError):
    """No line names the columns that are needed. `partial` says that one names some of them."""

    partial = False


class Row:
    """`row["label"]` is that cell without the spaces around it, or "" if the table has no such column."""

    __slots__ = ("cells", "line", "table")

    def __init__(self, table: "Table", line: int, cells: list[str]) -> None:
        self.table, self.line, self.cells = table, line, cells

    def __getitem__(self, column: str) -> str:
        place = self.table.columns.get(column)
        return self.cell(place) if place is not None else ""

    def cell(self, place: int) -> str:
        text = self.cells[place].strip() if place < len(self.cells) else ""
        if "\n" in text:
            raise self.error(f"the cell {text[:40]!r} runs over several lines; look for a stray quote or line break")
        if text[:1] == "#" and _SPREADSHEET_ERROR.fullmatch(text):
            raise self.error(f"{text} is a spreadsheet's error; restore the cell")
        return text

    def number(self, column: str) -> float:
        return self._parsed(column, parse_number)

    def seconds(self, column: str) -> float:
        """From seconds, m:ss or h:mm:ss."""
        return self._parsed(column, parse_seconds)

    def span(self) -> tuple[float | None, float | None]:
        """(start, end), with None for an empty cell. A duration stands in for a missing end column."""
        start = self.seconds("start") if self["start"] else None
        end = self.seconds("end") if self["end"] else None
        if start is not None and "end" not in self.table.columns and self["duration"]:
            end = start + self.seconds("duration")
        if start is not None and start < 0:
            raise self.error(f"the start {self['start']} is negative; count from the first frame")
        if end is not None and end <= (start or 0):
            raise self.error(f"it ends at {end:g} s, which is not after its start at {start or 0:g} s; mend the times")
        return start, end

    def error(self, problem: str) -> UsageError:
        """`problem` is "cause; remedy"."""
        return UsageError(f"{self.table.path}, {self.table.unit} {self.line}: {problem}")

    def _parsed(self, column: str, parse: Callable[[str, Marks], float]) -> float:
        if not (text := self[column]):
            raise self.error(f"the {column} is empty; fill it in, or remove the row")
        try:
            return parse(text, lambda: self.table.decimal_marks)
        except ValueError as error:
            raise self.error(f"the {column} {text!r} {error}") from error


class Table:
    """Iterates over its rows. `columns` gives the place of each column that was asked for and found."""

    def __init__(
        self,
        path: Path,
        headings: Sequence[str],
        columns: Mapping[str, int],
        rows: Iterable[tuple[int, list[str]]],
        unit: str = "line",
    ) -> None:
        self.path, self.headings, self.columns, self.unit = path, list(headings), dict(columns), unit
        self.rows = [Row(self, line, cells) for line, cells in rows]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def decimal_marks(self) -> set[str]:
        return decimal_marks(row[column] for column in _NUMERIC if column in self.columns for row in self.rows)


def read_text(path: Path) -> str:
    """The file with "\\n" for each line end."""
    raw = path.read_bytes()
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path}: a workbook or an archive, not text; save the sheet as CSV UTF-8")
    try:
        return io.TextIOWrapper(io.BytesIO(raw), json.detect_encoding(raw)).read()
    except UnicodeError as error:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, as CSV UTF-8)") from error


def read_table(
    path: PathLike, required: Sequence[str], optional: Sequence[str] = (), headings: Mapping[str, str] = HEADINGS
) -> Table:
    """The rows below the header of a table whose cells are parted by tabs, semicolons, commas, bars or spaces.

    Titles above the header, empty rows, "# " comments and repeats of the header are passed over.

    Args:
        path: The file.
        required: Columns that the header must name, from the keys of `headings`. Raises `NoHeaderError`.
        optional: Columns to read if they are there.
        headings: The headings that each column may have, in the form of `HEADINGS`.
    """
    return parse_table(Path(path), read_text(Path(path)), required, optional, headings)


def parse_table(
    path: Path, text: str, required: Sequence[str], optional: Sequence[str] = (), headings: Mapping[str, str] = HEADINGS
) -> Table:
    wanted = {column: headings.get(column, column).split() for column in (*required, *optional)}
    lines = text.split("\n")
    header = _find_header(path, lines[:_TITLE_LINES], required, wanted)
    _require_clear(path, header.cells, header.columns, wanted)
    width = max(place for place, heading in enumerate(header.cells, 1) if heading.strip())
    open_ended = header.delimiter == " " and header.columns.get("label") == width - 1
    rows = []
    for line, cells in split_rows(path, lines, header.delimiter, header.line):
        if len(cells) > width and "".join(cells[width:]).strip():
            if not open_ended:
                raise UsageError(
                    f"{path}, line {line}: it has more cells than the header's {width}; put quotes around "
                    f"a cell that holds {header.delimiter!r}, or give each column a heading"
                )
            cells[width - 1 :] = [" ".join(cells[width - 1 :])]
        if cells != header.cells:
            rows.append((line, cells))
    return Table(path, header.cells, header.columns, rows)


def table_of_records(
    path: Path, records: Sequence[Mapping[str, str]], required: Sequence[str], optional: Sequence[str] = ()
) -> Table:
    """The table whose headings are the keys of `records`, as in a JSON list of objects."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    wanted = {column: HEADINGS[column].split() for column in (*required, *optional)}
    columns = _match(keys, wanted)
    if missing := [column for column in required if column not in columns]:
        raise UsageError(f"{path}: its entries have no {missing[0]}; give each the keys {' and '.join(required)}")
    _require_clear(path, keys, columns, wanted)
    rows = ([record.get(key, "") for key in keys] for record in records)
    return Table(path, keys, columns, enumerate(rows, 1), "entry")


def split_rows(path: Path, lines: Sequence[str], delimiter: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
    """(line number, cells) of each row after the first `skip` lines that is neither empty nor a comment."""
    kept = ("\n" if is_comment(line) else line.rstrip() + "\n" for line in lines[skip:])
    reader = csv.reader(kept, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skip + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{path}, line {line}: it cannot be parted into cells ({error}); mend its quotes") from error


def is_comment(line: str) -> bool:
    return line.startswith("# ")  # some of HMDB51's file names start with "#"


def plain_heading(heading: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", heading).casefold()))


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    columns: dict[str, int]


def _find_header(path: Path, lines: list[str], required: Sequence[str], wanted: Mapping[str, list[str]]) -> _Header:
    candidates = []
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("# ").rstrip()[:10_000]
        for delimiter in [mark for mark in DELIMITERS if mark in line] or [" "]:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if not any(has_video_suffix(cell.strip()) or (delimiter == " " and cell.isdecimal()) for cell in cells):
                candidates.append(_Header(number, delimiter, cells, _match(cells, wanted)))
    complete = [header for header in candidates if header.columns.keys() >= set(required)]
    if not complete:
        best = max(candidates, key=lambda header: len(header.columns), default=None)
        missing = next(column for column in required if not best or column not in best.columns)
        error = NoHeaderError(f"{path}: no header names a {missing} column; head the columns {', '.join(required)}")
        error.partial = any(
            (len(h.columns) > 1 or required[0] in h.columns) and (h.delimiter != " " or len(h.cells) == 1)
            for h in candidates
        )
        raise error
    header = max(complete, key=lambda header: (header.delimiter != " ", len(header.columns)))
    for number, line in enumerate(lines[: header.line - 1], 1):
        cells = line.split(header.delimiter)
        if len(cells) >= len(header.cells) and has_video_suffix(cells[header.columns.get("video", 0)].strip(' "')):
            raise UsageError(f"{path}, line {number}: a video comes before the header; move the header to the top")
    return header


def _match(cells: Sequence[str], wanted: Mapping[str, list[str]]) -> dict[str, int]:
    plain = [plain_heading(cell) for cell in cells]
    columns = {}
    for column, names in wanted.items():
        if places := [place for name in names for place, heading in enumerate(plain) if _fits(heading, name, column)]:
            columns[column] = places[0]
    return columns


def _fits(heading: str, name: str, column: str) -> bool:
    return heading == name or (
        column in _NUMERIC and heading.startswith(name) and bool(_UNIT.fullmatch(heading, len(name)))
    )


def _require_clear(path: Path, cells: Sequence[str], columns: Mapping[str, int], wanted: Mapping[str, object]) -> None:
    plain = [plain_heading(cell) for cell in cells]
    for column, place in columns.items():
        if plain.count(plain[place]) > 1:
            raise UsageError(f"{path}: two columns are headed {cells[place]!r}; keep one {column} column")
    if "start" in wanted and not columns.keys() >= {"start", "end"}:  # else whole recordings would pass for clips
        for place, cell in enumerate(cells):
            if place not in columns.values() and _ABOUT_TIME.search(cell.casefold()):
                raise UsageError(
                    f"{path}: the column {cell!r} is not understood; give times in seconds or as h:mm:ss "
                    "under the headings start and end, or remove the column"
                )
