"""Files of class names, and telling when two spellings mean one class."""

import csv
import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from keras_action.data.tables import is_comment, read_text
from keras_action.errors import UsageError
from keras_action.files import PathLike

_NUMBER = r'"?(?P<number>\d+)(?:\.0?)?"?'
_NUMBERED = re.compile(rf"{_NUMBER}[\s,;:|]+(?P<name>\S.*)"), re.compile(rf"(?P<name>.*?\S)\s*[\t,;|]\s*{_NUMBER}")
_HEADER = re.compile(r'"?(class|label|name|(class|label)[ _]name)s?"?', re.IGNORECASE)
_SPACING = re.compile(r"(?<!\d)[\s_]+|[\s_]+(?!\d)|(?<=[^\W\d])-(?=[^\W\d])|[\u200b\ufeff]")
_USUAL_FILES = ("classInd.txt", "classes.txt", "labels.json", "something-something-v2-labels.json")


class Classes(NamedTuple):
    """`first` is the number of the first name, if they are numbered. `chosen` is False for a file that was found."""

    names: list[str]
    source: str
    first: int | None = None
    chosen: bool = True


def class_key(name: object) -> str:
    """The same for names that differ only in letter case, spacing, Unicode form or a full stop at the end."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", str(name)).casefold().rstrip("."))


def name_matcher(names: Sequence[str]) -> Callable[[str], str | None]:
    """Gives the one of `names` that a label means: itself, or else the only one with its `class_key`."""
    exact, keys = set(names), Counter(map(class_key, names))
    loose = {key: name for name in names if keys[key := class_key(name)] == 1}
    return lambda label: label if label in exact else loose.get(class_key(label))


def classes_for(listed: Path, given: PathLike | Sequence[str] | None) -> Classes | None:
    """The classes that were given, or else those of a file with a usual name beside the list."""
    if isinstance(given, str | os.PathLike):
        classes = read_classes(Path(given))
    elif given is not None:
        classes = Classes(list(given), "`classes`")
    else:
        beside = (listed.with_name(name) for name in _USUAL_FILES if name != listed.name)
        if not (file := next(filter(Path.is_file, beside), None)):
            return None
        classes = read_classes(file)._replace(chosen=False)
    if repeated := [name for name, count in Counter(classes.names).items() if count > 1]:
        raise UsageError(f"{classes.source}: the class {repeated[0]!r} is named twice; give each class its own name")
    return classes


def read_class_names(path: Path) -> list[str]:
    return read_classes(path).names


def read_classes(path: Path) -> Classes:
    """One name a line, in the head's order, unless they are numbered, as in classInd.txt, a CSV or a JSON map."""
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    try:
        lines = _json_lines(text) if re.match(r'\s*(\{|\[\s*["{[])', text) else text.splitlines()
    except ValueError as error:
        raise UsageError(
            f"{path}: not a JSON list or map of classes ({error}); mend it, or write one name a line"
        ) from error
    lines = [line for raw in lines if (line := raw.strip().rstrip(",; \t"))]  # spreadsheets pad rows with separators
    lines = [line for line in lines if not is_comment(line)]
    if not lines:
        raise UsageError(f"{path}: it names no classes; write one name a line")
    names, first = _numbered_names(lines, path) or (lines[1:] if _HEADER.fullmatch(lines[0]) else lines, None)
    names = [name[1:-1].replace('""', '"') if re.fullmatch(r'".+"', name) else name for name in names]
    return Classes(names, str(path), first)


def _json_lines(text: str) -> list[str]:
    content = json.loads(text)
    if any(isinstance(value, dict | list) for value in (content.values() if isinstance(content, dict) else content)):
        raise ValueError("it holds more than class names and numbers")
    return [f"{key}\t{value}" for key, value in content.items()] if isinstance(content, dict) else [*map(str, content)]


def _numbered_names(lines: list[str], path: Path) -> tuple[list[str], int] | None:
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
            return [name for _, name in ordered], first
    if tables:
        raise UsageError(f"{path}: the class numbers have gaps or repeats; number every class, from 0 or 1")
    return None
