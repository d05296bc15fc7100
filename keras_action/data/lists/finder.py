"""From the names in a list to the files on this disk."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from keras_action.data.folders import has_video_suffix
from keras_action.errors import UsageError

# Where the field's archives unpack their videos, beside the list or beside its folder.
_USUAL_FOLDERS = "videos UCF-101 hmdb51_org 20bn-something-something-v2 20bn-something-something-v1 rawframes".split()


class Finder:
    """Finds a name as written, or else despite backslashes, Unicode form, letter case or a missing extension."""

    def __init__(self, root: Path) -> None:
        self.root = os.fspath(root)
        self._folders: dict[str, str | None] = {"": self.root}
        self._contents: dict[str, dict[str, list[str]]] = {}

    def locate(self, name: str) -> str:
        """Where `name` is, or else where it should have been."""
        return self.find(name) or os.path.join(self.root, name.replace("\\", "/"))  # noqa: PTH118

    def find(self, name: str) -> str | None:
        # Strings, because `Path` would take most of the time that a long list needs.
        above, slash, last = name.replace("\\", "/").rstrip("/").rpartition("/")
        listed = self._folders.get(above + slash) in self._contents and "\\" not in name
        if not listed and os.access(written := os.path.join(self.root, name), os.F_OK):  # noqa: PTH118
            return written
        return self.find_first([above + slash], [last]) if last else None

    def find_first(self, folders: Sequence[str], names: Sequence[str]) -> str | None:
        """The first of `names` that is in one of `folders`, each of which is "" or ends in "/"."""
        for folder in folders:
            if folder not in self._folders:
                self._folders[folder] = self.find(folder)
        places = [place for folder in folders if (place := self._folders[folder]) is not None]
        return next((found for name in names for place in places if (found := self._find_in(place, name))), None)

    def _find_in(self, folder: str, name: str) -> str | None:
        if name in (".", ".."):
            return f"{folder}/{name}"
        if folder not in self._contents:
            self._contents[folder] = _by_loose_name(folder)
        matches = self._contents[folder].get(_loose(name), [])
        if len(matches) > 1:
            composed = unicodedata.normalize("NFC", name)
            spelled = [match for match in matches if unicodedata.normalize("NFC", match).startswith(composed)]
            matches = [name] if name in matches else spelled or matches
        if len(matches) > 1:
            raise UsageError(f"{folder}: {name!r} could be {' or '.join(sorted(matches))}; list it by its full name")
        return f"{folder.rstrip('/')}/{matches[0]}" if matches else None


def finder_for(listed: Path, root: Path | None, finds_any: Callable[[Finder], bool]) -> Finder:
    """Names start at `root`, or else at the list's folder. If no video is there, at the usual folder that has them."""
    if root is not None:
        if not root.is_dir():
            raise UsageError(f"{root}: no such directory; give the folder that the list's paths start from")
        return Finder(root)
    if finds_any(beside := Finder(listed.parent)):
        return beside
    places = [folder / name for folder in (listed.parent, listed.absolute().parent.parent) for name in _USUAL_FOLDERS]
    finders = [finder for place in places if place.is_dir() and finds_any(finder := Finder(place))]
    if len(finders) > 1:
        raise UsageError(f"{listed}: its videos could be in {finders[0].root} or {finders[1].root}; choose with --root")
    return finders[0] if finders else beside


def spread(count: int, wanted: int = 50) -> Sequence[int]:
    """About `wanted` places among `count`, from first to last."""
    return range(0, count, max(count // wanted, 1))


def _by_loose_name(folder: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    with suppress(OSError):  # its videos are reported when they are opened
        for name in os.listdir(folder):  # noqa: PTH208
            found[loose := _loose(name)].append(name)
            if has_video_suffix(name):
                found[loose.rpartition(".")[0]].append(name)
    return found


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\N{NO-BREAK SPACE}", " ")
