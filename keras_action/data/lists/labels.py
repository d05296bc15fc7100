"""From the label cells of a list to class names."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from keras_action.data.label_files import Classes, class_key, name_matcher
from keras_action.data.lists.entries import Entry, Listing

_WHOLE = re.compile(r"\d{1,15}(\.0*)?|\d(\.\d+)?[eE]\+0\d")
_NUMBERS = re.compile(r"\d+(\.0*)?([\s,]+\d+(\.0*)?)+")
_WITH_TIMES = re.compile(r" \d+[.:]\d+ \d+[.:]\d+$")
_MISSING = {"na", "n/a", "nan", "null", "<na>", "-", "?"}


def settle_labels(listing: Listing, classes: Classes | None) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """The labels that each distinct cell stands for, and all class names in order."""
    counts = Counter(entry.label for entry in listing.entries)
    first = {entry.label: entry for entry in reversed(listing.entries)}
    parts = _split_cells(listing, first, classes.names if classes else ())
    uses: Counter[str] = Counter()
    for cell, count in counts.items():
        uses.update(dict.fromkeys(parts[cell], count))
    origin = {label: first[cell] for cell in reversed(counts) for label in parts[cell]}

    numeric = all(map(_WHOLE.fullmatch, uses))
    match = name_matcher(classes.names if classes else ())
    fitting = {label for label in uses if match(label) or _WHOLE.fullmatch(label)}
    if classes and numeric and not all(map(match, uses)):
        meaning, names = _named_numbers(listing, parts, origin, classes), classes.names
    elif classes and (classes.chosen or 2 * sum(map(uses.__getitem__, fitting)) > uses.total()):
        if strangers := [label for label in uses if not match(label)]:
            stranger = min(strangers, key=fitting.__contains__)
            problem = f"{stranger!r} is not among the classes of {classes.source}; mend the label, or add the class"
            raise listing.error(origin[stranger], problem)
        meaning, names = {label: str(match(label)) for label in uses}, classes.names
    else:
        meaning = {label: str(_number(label)) for label in uses} if numeric else _usual_spellings(listing, uses, origin)
        names = sorted(set(meaning.values()), key=int if numeric else None)
    return {cell: tuple(dict.fromkeys(meaning[label] for label in parts[cell])) for cell in counts}, list(names)


def _split_cells(listing: Listing, first: Mapping[str, Entry], known: Sequence[str]) -> dict[str, list[str]]:
    match = name_matcher(known)
    pieces = {cell: [cell] if match(cell) else _pieces(cell) for cell in first}
    alone = {class_key(piece) for found in pieces.values() for piece in found} | set(map(class_key, known))

    commas_part = any(class_key(word) in alone for cell in first if "," in cell for word in cell.split(","))

    # A spreadsheet with decimal commas writes class 3 as "3,0", which is not classes 3 and 0.
    if all(re.fullmatch(r"\d+,0+|", cell) for cell in first):
        return {cell: cell.split(",")[:1] if cell else [] for cell in first}

    def split(piece: str, entry: Entry) -> list[str]:
        """Commas and spaces occur inside class names too, so the rest of the list decides."""
        if match(piece):
            return [piece]
        if _NUMBERS.fullmatch(piece):
            return re.split(r"[\s,]+", piece)
        if _WITH_TIMES.search(piece):
            raise listing.error(entry, f"the label {piece!r} seems to hold times; put them in columns start and end")
        words = [word.strip() for word in piece.split("," if "," in piece else None) if word.strip()]
        familiar = [class_key(word) in alone for word in words]
        if "," in piece:
            sentence = ", " in piece and not any(familiar) and any(word.count(" ") > 1 for word in words)
            if all(familiar) or ", " not in piece or (listing.plural and (commas_part or not sentence)):
                return words
            if sentence and not listing.plural:
                return [piece]
        elif len(words) == 1 or not all(familiar):
            return [piece]
        remedy = "part labels with ';', or name the classes with --classes"
        raise listing.error(entry, f"{piece!r} could be one label or several; {remedy}")

    return {cell: [label for piece in found for label in split(piece, first[cell])] for cell, found in pieces.items()}


def _pieces(cell: str) -> list[str]:
    if re.fullmatch(r"\[\s*([\d'\"].{0,10000})?\]", cell):  # a list, as pandas writes it
        try:
            return [str(item) for item in ast.literal_eval(cell)]
        except (ValueError, SyntaxError, TypeError):
            pass
    pieces = re.split("[;|]", unicodedata.normalize("NFC", cell))
    return [" ".join(words) for piece in pieces if (words := piece.strip('" ').split())]


def _usual_spellings(listing: Listing, uses: Counter[str], origin: Mapping[str, Entry]) -> dict[str, str]:
    """Labels that differ only in case, spacing or Unicode form are one class, under its most common spelling."""
    if blank := next((label for label in uses if label.casefold() in _MISSING), None):
        problem = f"{blank!r} marks a missing label; label the row or remove it, or name the classes with --classes"
        raise listing.error(origin[blank], problem)
    spellings: dict[str, str] = {}
    for label in sorted(uses, key=lambda label: (-uses[label], not label.islower(), label)):
        spellings.setdefault(class_key(label), label)
    return {label: spellings[class_key(label)] for label in uses}


def _named_numbers(
    listing: Listing, parts: Mapping[str, list[str]], origin: Mapping[str, Entry], classes: Classes
) -> dict[str, str]:
    numbers = {label: _number(label) for label in origin}
    first = _first_by_folders(listing, parts, classes)
    first = classes.first if first is None else first
    if first is None:
        first = 0 if 0 in numbers.values() else 1 if len(classes.names) in numbers.values() else None
    if first is None:
        raise listing.error(
            listing.entries[0],
            f"the labels could count the classes of {classes.source} from 0 or from 1; "
            "give a file that has each class's number before its name",
        )
    for label, number in numbers.items():
        if not first <= number < first + len(classes.names):
            raise listing.error(
                origin[label],
                f"there is no class {number} in {classes.source}, which counts from {first} to "
                f"{first + len(classes.names) - 1}; number the labels and the classes alike",
            )
    return {label: classes.names[number - first] for label, number in numbers.items()}


def _first_by_folders(listing: Listing, parts: Mapping[str, list[str]], classes: Classes) -> int | None:
    """Lists that count from 0 often lie beside a classInd.txt that counts from 1. Folders named by class show it."""
    places = {class_key(name): place for place, name in enumerate(classes.names)}
    sample = listing.entries[:: max(len(listing.entries) // 1000, 1)]
    votes = Counter(
        _number(label) - place
        for entry in sample
        if (place := places.get(class_key(PurePath(entry.file).parent.name))) is not None
        for label in parts[entry.label]
    )
    return next((first for first in (0, 1) if 2 * votes[first] > len(sample)), None)


def _number(label: str) -> int:
    return round(float(label))
