"""Lists without a header: `path label`, `path frames label`, and the same with another separator."""

import re
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from keras_action.data.folders import VIDEO_SUFFIXES, has_video_suffix
from keras_action.data.lists.entries import Entry, Listing
from keras_action.data.lists.finder import Finder, finder_for, spread
from keras_action.data.tables import DELIMITERS, Table, is_comment, split_rows
from keras_action.data.video import probe
from keras_action.errors import UsageError, VideoError

_SUFFIX = rf"\.(?:{'|'.join(suffix[1:] for suffix in sorted(VIDEO_SUFFIXES))})"
_AFTER_FILE = re.compile(rf'{_SUFFIX}"? *([{DELIMITERS}]| |$)', re.IGNORECASE)
_QUOTED_OR_FILE = re.compile(rf'"([^"]+)"(?!\S)|(.*{_SUFFIX})(?!\S)', re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d[\d.,:]*")
_WHOLE = re.compile(r"\d+(\.0*)?")
_ADD_HEADER = "start the file with a header, such as video,label or video,frames,label or video,label,start,end"


class _Row(NamedTuple):
    line: int
    file: str
    values: list[str]


def from_lines(path: Path, text: str, root: Path | None) -> Listing:
    lines = text.split("\n")
    filled = [(n, line.strip()) for n, line in enumerate(lines, 1) if line.strip() and not is_comment(line)]
    sample = [filled[place][1] for place in spread(len(filled))]
    if delimiter := _delimiter(sample):
        table = Table(path, (), {}, dropwhile(lambda row: _is_title(row[1]), split_rows(path, lines, delimiter)))
        names = [row.cell(0) for row in table]
        if "" in names:
            raise table.rows[names.index("")].error(f"its first cell names no video; {_ADD_HEADER}")
        finder = finder_for(path, root, lambda f: any(f.find(names[place]) for place in spread(len(names))))
        rows = [
            _Row(row.line, finder.locate(name), list(filter(None, map(row.cell, range(1, len(row.cells))))))
            for name, row in zip(names, table, strict=True)
        ]
    else:
        finder = finder_for(path, root, lambda f: any(f.find(_part_at_spaces(line, f)[0]) for line in sample))
        parts = ((n, *_part_at_spaces(line, finder)) for n, line in filled)
        rows = [_Row(line, finder.locate(name), values) for line, name, values in parts]
    return Listing(path, _entries(path, rows, spaced=not delimiter))


def _delimiter(sample: list[str]) -> str | None:
    """What follows the file's name in most lines, unless that is a space."""
    if after := [found[1] for line in sample if (found := _AFTER_FILE.search(line)) and found[1]]:
        return max(sorted(set(after)), key=after.count).strip(" ") or None
    return next((mark for mark in DELIMITERS if sum(mark in line for line in sample) > 0.8 * len(sample)), None)


def _is_title(cells: list[str]) -> bool:
    return (
        not "".join(cells[1:]).strip() and not has_video_suffix(cells[0].strip()) and bool(re.search("[ =]", cells[0]))
    )


def _part_at_spaces(line: str, finder: Finder) -> tuple[str, list[str]]:
    if clear := _QUOTED_OR_FILE.match(line):
        return clear[1] or clear[2], line[clear.end() :].split()
    # With no extension to end the name, the disk shows where it ends.
    ends = [gap.start() for gap in islice(re.finditer(r"\s+", line), 50)]
    end = next((end for end in [*reversed(ends), len(line)] if finder.find(line[:end])), None)
    if end is None:
        words = line.split()
        numbers = next((n for n, word in enumerate(reversed(words[1:])) if not word.isdecimal()), len(words) - 1)
        return " ".join(words[: -max(numbers, 1)] or words), words[1:][-max(numbers, 1) :]
    return line[:end], line[end:].split()


def _entries(path: Path, rows: list[_Row], spaced: bool) -> list[Entry]:
    several = [row for row in rows if len(row.values) > 1]
    if several and all(_WHOLE.fullmatch(row.values[0]) for row in several):
        if _counts_frames(several, len(rows)):
            rows = [row._replace(values=row.values[1:]) for row in rows]
            several = [row for row in rows if len(row.values) > 1]
        elif all(_WHOLE.fullmatch(value) for row in several for value in row.values) and len(several) > 0.95 * len(
            rows
        ):
            raise UsageError(
                f"{path}, line {several[0].line}: {several[0].values[0]} is not the video's frame count, "
                f"and could be a label or a time; {_ADD_HEADER}"
            )
    worded = [row for row in several if not all(map(_WHOLE.fullmatch, row.values))]
    if worded and all(len(row.values) == 3 and _is_range(*row.values) for row in several):
        columns = {"label": 0, "start": 1, "end": 2}
        table = Table(path, list(columns), columns, ((row.line, row.values) for row in rows))
        return [
            Entry(row.line, row.file, cells["label"], *cells.span()) for row, cells in zip(rows, table, strict=True)
        ]
    # Words parted by spaces are one label, unless numbers among them look like columns of their own.
    numbered = [row for row in worded if any(map(_NUMBER.fullmatch, row.values))]
    timed = [row for row in numbered if sum(bool(_NUMBER.fullmatch(value)) for value in row.values) > 1]
    if unclear := (numbered if 2 * len(numbered) > len(rows) else timed) if spaced else worded:
        raise UsageError(f"{path}, line {unclear[0].line}: it is not clear what {unclear[0].values} are; {_ADD_HEADER}")
    return [Entry(row.line, row.file, " ".join(row.values)) for row in rows]


def _is_range(label: str, start: str, end: str) -> bool:
    return bool(not _NUMBER.fullmatch(label) and _NUMBER.fullmatch(start) and _NUMBER.fullmatch(end))


def _counts_frames(several: list[_Row], total: int) -> bool:
    """Whether the first of several numbers is a frame count. Only the videos can tell it from a label."""
    sample = (several[place] for place in spread(len(several), 200))
    agree = list(islice((verdict for verdict in map(_has_that_many_frames, sample) if verdict is not None), 5))
    return 2 * sum(agree) > len(agree) if agree else len(several) == total


def _has_that_many_frames(row: _Row) -> bool | None:
    try:
        frames = probe(row.file).num_frames
    except VideoError:
        return None
    return abs(float(row.values[0]) - frames) <= max(0.1 * frames, 1)
