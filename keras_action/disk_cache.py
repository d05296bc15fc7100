"""A bounded store, shared by processes and private to its user, for bytes that can be computed again."""

import hashlib
import math
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from io import BufferedReader
from pathlib import Path

from keras_action.errors import UsageError
from keras_action.files import atomic, cache_dir

_DEFAULT_GB = "20"
_SLACK = 0.1  # the share of the limit that is written between two trims, each of which lists the whole folder
_HOUR, _DAY = 3600, 86_400
_RETRY_SECONDS = 300


class DiskCache:
    """The least recently used entries go first. A missing, full or read-only folder only costs time.

    Entries can be cut short by a power cut, so readers must check them.
    """

    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self._limit = folder, limit
        self._room = 0.0  # for `put`, until the next trim
        self._spare = 0.0  # likewise for `spare_room`
        self._promised = 0  # by `spare_room`, and not yet on the disk
        self._full_until, self._started = -math.inf, time.time()
        self._lock = threading.Lock()

    def open(self, key: str) -> BufferedReader:
        """Raises `OSError` if the entry is not there."""
        path = self._path(key)
        with suppress(OSError):
            os.utime(path)
        return path.open("rb")

    def get(self, key: str) -> bytes | None:
        with suppress(OSError), self.open(key) as file:
            return file.read()
        return None

    def put(self, key: str, value: bytes) -> None:
        """Store the value, at the cost of older ones."""
        with suppress(OSError):
            if self._make_room(len(value)):
                self.write(key, value)

    @contextmanager
    def spare_room(self, size: int) -> Iterator[bool]:
        """Whether the block may `write` that many bytes, which displace only entries that have long been idle.

        For values that cost more to store than to do without. If they pushed each other out, a pass over more data
        than fits would store all of it and find none of it again.
        """
        granted = self._promise(size)
        try:
            yield granted
        finally:
            with self._lock:
                self._promised -= size * granted

    def write(self, key: str, *parts: bytes | memoryview) -> None:
        try:
            self._make_folder()
            with atomic(self._path(key), durable=False) as draft:
                draft.touch(0o600)
                with draft.open("ab") as file:
                    file.writelines(parts)
        except OSError:
            self._rest()

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(os.fsencode(key)).hexdigest()
        return self._folder / name[:2] / name[2:]

    def _make_folder(self) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)

    def _rest(self) -> None:
        self._spare, self._full_until = 0, time.monotonic() + _RETRY_SECONDS

    def _make_room(self, size: int) -> bool:
        with self._lock:
            if size > _SLACK * self._limit:
                return False
            if size > self._room:
                self._room = _SLACK * self._trim(1 - _SLACK, used_before=math.inf)[1]
            self._room -= size
            self._spare -= size
            return self._room >= 0

    def _promise(self, size: int) -> bool:
        with self._lock:
            if size > self._spare:
                if size > (1 - _SLACK) * self._limit or time.monotonic() < self._full_until:
                    return False
                used, limit = 0, 0
                with suppress(OSError):
                    used, limit = self._trim(1 - 2 * _SLACK, used_before=self._idle_before())
                # The top of the limit is left to `put`, or the two would take turns at it.
                self._spare = min(max(_SLACK * limit, size), (1 - _SLACK) * limit - used)
                if size > self._spare:
                    self._rest()
                    return False
            self._spare -= size
            self._promised += size
            return True

    def _idle_before(self) -> float:
        """Another process may need what was used in the last hour, and a long epoch what this one used today."""
        now = time.time()
        return min(now - _HOUR, max(self._started, now - _DAY))

    def _trim(self, share: float, used_before: float) -> tuple[int, int]:
        """Drop entries from before a time, down to a share of the limit. Gives the bytes in use and the limit."""
        self._make_folder()
        entries = []
        for path in self._folder.rglob("*"):
            with suppress(OSError):  # another process trims too
                if path.is_file():
                    stat = path.stat()
                    entries.append((stat.st_mtime_ns, stat.st_size, path))
        stored = sum(size for _, size, _ in entries)
        # Never the space that a run needs for its checkpoints.
        limit = min(self._limit, (stored + shutil.disk_usage(self._folder).free) // 2)
        used = stored + self._promised
        for last_use, size, path in sorted(entries):
            if used <= share * limit or (last_use / 1e9 >= used_before and used <= limit):
                break
            path.unlink(missing_ok=True)
            used -= size
        return used, limit


def shared_cache() -> DiskCache:
    return _cache_at(cache_dir() / "computed", os.environ.get("KERAS_ACTION_CACHE_GB") or _DEFAULT_GB)


@cache
def _cache_at(folder: Path, gigabytes: str) -> DiskCache:
    try:
        return DiskCache(folder, int(float(gigabytes) * 1e9))
    except (ValueError, OverflowError) as error:
        raise UsageError(f"KERAS_ACTION_CACHE_GB is {gigabytes!r}; set it to a number, or to 0 for no cache") from error
