"""Reading a checkpoint's class names."""

import csv
import json
import re
from pathlib import Path

from keras_action.errors import UsageError

_NUMBER = r'"?(?P<number>\d+)(?:\.0?)?"?'
_NUMBERED = re.compile(rf"{_NUMBER}[\s,;:|]+(?P<name>\S.*)"), re.compile(rf"(?P<name>.*?\S)\s*[\t,;|]\s*{_NUMBER}")
_HEADER = re.compile(r'"?(class|label|name|(class|label)[ _]name)s?"?', re.IGNORECASE)


def read_class_names(path: Path) -> list[str]:
    """One name a line, in the head's order, unless they are numbered, as in classInd.txt, a CSV or a JSON map."""
    try:
        text = path.read_text("utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        lines = _json_lines(text) if re.match(r'\s*(\{|\[\s*")', text) else text.splitlines()
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except ValueError as error:
        raise UsageError(f"{path}: not valid JSON ({error}); mend it, or write one name a line") from error
    lines = [line for raw in lines if (line := raw.strip().rstrip(",; \t"))]  # spreadsheets pad rows with separators
    names = _numbered_names(lines, path) or (lines[1:] if lines and _HEADER.fullmatch(lines[0]) else lines)
    return [name[1:-1].replace('""', '"') if re.fullmatch(r'".+"', name) else name for name in names]


def _json_lines(text: str) -> list[str]:
    content = json.loads(text)
    return [f"{key}\t{value}" for key, value in content.items()] if isinstance(content, dict) else [*map(str, content)]


def _numbered_names(lines: list[str], path: Path) -> list[str] | None:
    """If most lines are numbered, the others are titles, a header or notes."""
    tables = [{i: row for i, line in enumerate(lines) if (row := pattern.fullmatch(line))} for pattern in _NUMBERED]
    tables = [rows for rows in tables if rows and 2 * len(rows) >= len(lines)]
    for rows in tables:
        header = lines[: min(rows)][-1:]
        if any(len(cells) > 2 for delimiter in ",;\t|" for cells in csv.reader(header, delimiter=delimiter)):
            raise UsageError(f"{path}: it has more than two columns; keep only the class numbers and names")
        ordered = sorted((int(row["number"]), row["name"]) for row in rows.values())
        first = min(ordered[0][0], 1)
        if [number for number, _ in ordered] == list(range(first, first + len(ordered))):
            return [name for _, name in ordered]
    if tables:
        raise UsageError(f"{path}: the class numbers have gaps or repeats; number every class, from 0 or 1")
    return None
