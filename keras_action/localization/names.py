"""Finding a video by name, when one file says `match` and another `videos/match.mp4`."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from keras_action.data.folders import has_video_suffix
from keras_action.errors import UsageError


def short_names(paths: Sequence[str]) -> list[str]:
    """Each file's name without its suffix, and with as many folders as tell it from the others."""
    every = {path: _split(path) for path in paths}
    endings = Counter(_loose(parts[first:]) for parts in every.values() for first in range(len(parts)))

    def shortest(path: str, parts: tuple[str, ...]) -> str:
        unique = (parts[-count:] for count in range(1, len(parts) + 1) if endings[_loose(parts[-count:])] == 1)
        return "/".join(next(unique, (path,)))

    return [shortest(path, every[path]) for path in paths]


class NameIndex:
    """Two names mean one video if the shorter is the end of the longer, whatever their suffix and letter case."""

    def __init__(self, names: Iterable[str], source: object) -> None:
        self._source = source
        self._by_file: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for name in names:
            parts = _loose(_split(name))
            self._by_file[parts[-1]][name] = parts

    def find(self, name: str) -> str | None:
        parts = _loose(_split(name))
        known = self._by_file.get(parts[-1], {})
        if name in known:
            return name
        found = [other for other, its in known.items() if its == parts] or [
            other for other, its in known.items() if its[-len(parts) :] == parts[-len(its) :]
        ]
        if len(found) > 1:
            raise UsageError(f"{self._source}: {name} could be {found[0]} or {found[1]}; name it with its folder")
        return found[0] if found else None


def _split(name: str) -> tuple[str, ...]:
    bare = name.rpartition(".")[0] if has_video_suffix(name) else name
    return tuple(part for part in bare.replace("\\", "/").split("/") if part not in ("", ".", "..")) or (name,)


def _loose(parts: tuple[str, ...]) -> tuple[str, ...]:
    # ActivityNet's files are v_ID, and its annotations say ID.
    return tuple(unicodedata.normalize("NFC", part).casefold().removeprefix("v_") for part in parts)
