"""Lists that hold training and test rows together, which must never be mixed unasked."""

from collections.abc import Sequence

from keras_action.data.label_files import class_key
from keras_action.data.lists.entries import Entry, Listing
from keras_action.errors import UsageError

_SUBSETS = {"training": "train", "testing": "test", **dict.fromkeys(("validation", "validate", "valid", "dev"), "val")}


def choose_subset(listing: Listing, subset: str | None, prefer: Sequence[str]) -> tuple[list[Entry], list[Entry]]:
    """The entries to take, and the rest."""
    names = {mark: _subset_name(mark) for mark in {entry.subset for entry in listing.entries}}
    present = sorted(set(names.values()) - {""})
    wanted = _subset_name(subset) if subset else next((name for name in prefer if name in (*present, "all")), None)
    if wanted == "all" or (not subset and len(present) < 2):
        return listing.entries, []
    if wanted not in present:
        cause = f"it marks the subsets {', '.join(present)}" if present else "it has no split column"
        remedy = "choose one, or all, with --subset" if present else "leave --subset out"
        raise UsageError(f"{listing.path}: {cause}; {remedy}")
    if unmarked := next((entry for entry in listing.entries if not entry.subset), None):
        raise listing.error(unmarked, f"it is in no subset; mark it as one of {', '.join(present)}")
    return (
        [entry for entry in listing.entries if names[entry.subset] == wanted],
        [entry for entry in listing.entries if names[entry.subset] != wanted],
    )


def _subset_name(mark: str) -> str:
    return _SUBSETS.get(class_key(mark), class_key(mark))
