"""HMDB51's split files: one for each class, whose numbers are not labels but say which side a video is on."""

import re
from pathlib import Path

from keras_action.data.lists.entries import Entry, Listing
from keras_action.data.lists.finder import finder_for, spread
from keras_action.data.tables import is_comment, read_text
from keras_action.errors import UsageError

SPLIT_FILE = re.compile(r"(?P<label>[^.].*)_test_split(?P<number>\d)\.txt", re.IGNORECASE)
_ROW = re.compile(r"(?P<name>.*?\S)[\s,;]+(?P<mark>[012])")
_SUBSETS = {"0": "unused", "1": "train", "2": "test"}


def read_split(path: Path, root: Path | None) -> Listing:
    """Every class's file of the split that `path` belongs to."""
    number = path.stem[-1]
    rows = []
    for file in sorted(path.parent.iterdir()):
        if (title := SPLIT_FILE.fullmatch(file.name)) and title["number"] == number:
            for line, text in enumerate(read_text(file).split("\n"), 1):
                if row := _ROW.fullmatch(text.strip()):
                    rows.append((line, title["label"], row["name"], _SUBSETS[row["mark"]]))
                elif text.strip() and not is_comment(text):
                    raise UsageError(f"{file}, line {line}: not as in HMDB51; write a video's name and 0, 1 or 2")
    sample = [f"{rows[place][1]}/{rows[place][2]}" for place in spread(len(rows))]
    finder = finder_for(path, root, lambda finder: any(map(finder.find, sample)))
    entries = [
        Entry(
            line, finder.find(f"{label}/{name}") or finder.find(name) or finder.locate(f"{label}/{name}"), label
        )._replace(subset=subset)
        for line, label, name, subset in rows
    ]
    return Listing(path.with_name(f"*_test_split{number}.txt"), entries)
