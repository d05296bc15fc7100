"""Which videos show the same footage: one file by any path, byte-identical copies, and overlapping parts."""

import hashlib
import math
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from keras_action.data.frame_names import frame_names
from keras_action.data.labelled import Video
from keras_action.errors import UsageError, VideoError

_GLANCE_BYTES = 4096
_SLACK = 1e-6  # a start plus a duration is not exactly the next start


def require_apart(train: Iterable[Video], val: Iterable[Video]) -> None:
    """Raise a `UsageError` if the two share footage. Different parts of one recording do not."""
    if shared := shared_footage(train, val):
        trained, scored = shared[0]
        also = "" if trained == scored else f", as {trained}"
        more = f" ({len(shared)} validation videos share footage in all)" if len(shared) > 1 else ""
        raise UsageError(f"{scored} is in both the training and the validation videos{also}{more}; keep it on one side")


def shared_footage(train: Iterable[Video], val: Iterable[Video]) -> list[tuple[Video, Video]]:
    """(a training video, a validation video) for each validation video that shares footage with one."""
    videos = list(train)
    boundary = len(videos)
    videos += val
    found = {}
    for items in _by_start(videos, recordings(videos)):
        longest: int | None = None  # of the training videos so far, the one that ends last
        waiting: list[int] = []
        for item in items:
            if item >= boundary:
                if longest is not None and _reaches(videos[longest], videos[item]):
                    found[item] = longest
                else:
                    waiting.append(item)
            else:
                found.update({earlier: item for earlier in waiting if _reaches(videos[earlier], videos[item])})
                waiting = []
                if longest is None or _span(videos[item])[1] > _span(videos[longest])[1]:
                    longest = item
    return [(videos[found[item]], videos[item]) for item in sorted(found)]


def overlaps(videos: Sequence[Video]) -> Iterator[tuple[int, int]]:
    """Pairs of places in `videos` that share footage: enough of them to link all that do."""
    for longest, *items in _by_start(videos, recordings(videos)):
        for item in items:
            if _reaches(videos[longest], videos[item]):
                yield longest, item
            if _span(videos[item])[1] > _span(videos[longest])[1]:
                longest = item


def duplicates(videos: Sequence[Video]) -> list[list[Video]]:
    """Groups of videos that are the same part of the same recording."""
    groups = defaultdict(list)
    for video, recording in zip(videos, recordings(videos), strict=True):
        groups[recording, _span(video)].append(video)
    return [group for group in groups.values() if len(group) > 1]


def recordings(videos: Sequence[Video]) -> list[Hashable]:
    """A key for each video, equal for those from one file or from its copies. Reads only files of equal size."""
    key_of: dict[str, Hashable] = {}
    path_of: dict[Hashable, str] = {}
    by_size = defaultdict(list)
    paths = [os.fspath(video.path) for video in videos]
    for path in dict.fromkeys(paths):
        key_of[path], size = _identity(path)
        if path_of.setdefault(key_of[path], path) == path and size:
            by_size[size].append(path)
    copies = _alike(_alike(by_size.values(), _glance), _digest)
    original = {key_of[copy]: key_of[group[0]] for group in copies for copy in group}
    return [original.get(key_of[path], key_of[path]) for path in paths]


def _identity(path: str) -> tuple[Hashable, int]:
    """What is the same for every path to the file, and its size. All folders count as one size."""
    try:
        status = os.stat(path)  # noqa: PTH116 (strings are faster)
    except (OSError, ValueError):
        return os.path.abspath(path), 0  # noqa: PTH100
    key = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
    return key, -1 if stat.S_ISDIR(status.st_mode) else status.st_size


def _alike(groups: Iterable[list[str]], measure: Callable[[str], Hashable]) -> Iterator[list[str]]:
    for group in groups:
        if len(group) > 1:
            found = defaultdict(list)
            for path in group:
                try:
                    found[measure(path)].append(path)
                except (OSError, VideoError):
                    continue  # it is reported when the videos are opened
            yield from (paths for paths in found.values() if len(paths) > 1)


def _files(path: str) -> list[str]:
    return [f"{path}/{name}" for name in frame_names(Path(path))] if os.path.isdir(path) else [path]  # noqa: PTH112


def _glance(path: str) -> Hashable:
    files = _files(path)
    with open(files[len(files) // 2], "rb", buffering=0) as file:  # noqa: PTH123
        file.seek(os.fstat(file.fileno()).st_size // 2)
        return len(files), hash(file.read(_GLANCE_BYTES))


def _digest(path: str) -> Hashable:
    digests = []
    for name in _files(path):
        with Path(name).open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(digests)).digest()


def _by_start(videos: Sequence[Video], keys: Sequence[Hashable]) -> Iterator[list[int]]:
    """The places of the videos of each recording that has several, in order of time."""
    members = defaultdict(list)
    for item, key in enumerate(keys):
        members[key].append(item)
    return (sorted(items, key=lambda item: _span(videos[item])) for items in members.values() if len(items) > 1)


def _span(video: Video) -> tuple[float, float]:
    return (0, math.inf) if video.maybe_trimmed else (video.start or 0, video.end or math.inf)


def _reaches(earlier: Video, later: Video) -> bool:
    return _span(earlier)[1] > _span(later)[0] + _SLACK
