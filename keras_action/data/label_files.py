"""Reading a checkpoint's class names."""

import json
import re
from pathlib import Path

from keras_action.errors import UsageError

_NUMBER_FIRST = re.compile(r'"?(?P<number>\d+)"?[\s,;:|]+(?P<name>\S.*)')
_NUMBER_LAST = re.compile(r'(?P<name>.*?\S)\s*[\t,;|]\s*"?(?P<number>\d+)"?')
_HEADER = re.compile(r'("?(id|index|number|class|label|name|(class|label)[ _](id|name))s?"?[\s,;|]*)+', re.IGNORECASE)


def read_class_names(path: Path) -> list[str]:
    """One name a line, in the head's order, unless all are numbered, as in classInd.txt or a JSON map."""
    try:
        text = path.read_text("utf-8-sig")
        lines = _json_lines(text) if text.lstrip().startswith(("{", '["', "[\n")) else text.splitlines()
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except ValueError as error:
        raise UsageError(f"{path}: not valid JSON ({error}); mend it, or write one name a line") from error
    lines = [line for raw in lines if (line := raw.strip().rstrip(",; \t"))]  # spreadsheets pad rows with separators
    if lines and _HEADER.fullmatch(lines[0]):
        del lines[0]
    return [line[1:-1].replace('""', '"') if re.fullmatch(r'".+"', line) else line for line in _in_order(lines, path)]


def _json_lines(text: str) -> list[str]:
    content = json.loads(text)
    return [f"{key}\t{value}" for key, value in content.items()] if isinstance(content, dict) else [*map(str, content)]


def _in_order(lines: list[str], path: Path) -> list[str]:
    numbered = False
    for pattern in (_NUMBER_FIRST, _NUMBER_LAST):
        rows = sorted((int(row["number"]), row["name"]) for line in lines if (row := pattern.fullmatch(line)))
        if rows and len(rows) == len(lines):
            first, numbered = min(rows[0][0], 1), True
            if [number for number, _ in rows] == list(range(first, first + len(rows))):
                return [name for _, name in rows]
    if numbered:
        raise UsageError(f"{path}: the class numbers have gaps or repeats; count up from 0 or 1")
    return lines
