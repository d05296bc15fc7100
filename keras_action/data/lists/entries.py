"""What every kind of list is read into, before its labels are settled."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from keras_action.errors import UsageError


class Entry(NamedTuple):
    line: int
    file: str
    label: str
    start: float | None = None
    end: float | None = None
    subset: str = ""
    maybe_trimmed: bool = False


@dataclass(frozen=True)
class Listing:
    """`plural` says that the label column is headed as holding several, and `unit` what `Entry.line` counts."""

    path: Path
    entries: list[Entry]
    plural: bool = False
    unit: str = "line"

    def error(self, entry: Entry, problem: str) -> UsageError:
        return UsageError(f"{self.path}, {self.unit} {entry.line}: {problem}")
