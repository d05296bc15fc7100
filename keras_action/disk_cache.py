"""A bounded store, shared by processes, for bytes that can be computed again."""

import hashlib
import os
import shutil
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from keras_action.errors import UsageError
from keras_action.files import atomic, cache_dir

_DEFAULT_GB = "20"
_SLACK = 0.1  # the share of the limit that is written between two trims, each of which lists the whole folder


class DiskCache:
    """The least recently used entries go first. A missing, full or read-only folder only costs time."""

    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self._limit = folder, limit
        self._room = 0.0
        self._lock = threading.Lock()

    def get(self, key: str) -> bytes | None:
        path, value = self._path(key), None
        with suppress(OSError):
            value = path.read_bytes()
            os.utime(path)
        return value

    def put(self, key: str, value: bytes) -> None:
        with suppress(OSError):
            if self._reserve(len(value)):
                with atomic(self._path(key)) as draft:
                    draft.write_bytes(value)

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(os.fsencode(key)).hexdigest()
        return self._folder / name[:2] / name[2:]

    def _reserve(self, size: int) -> bool:
        with self._lock:
            if size > _SLACK * self._limit:
                return False
            if size > self._room:
                self._room = self._trim()
            self._room -= size
            return self._room >= 0

    def _trim(self) -> float:
        """Make room for the next writes, and give its size."""
        self._folder.mkdir(parents=True, exist_ok=True)
        entries = []
        for path in self._folder.rglob("*"):
            with suppress(OSError):  # another process trims too
                if path.is_file():
                    stat = path.stat()
                    entries.append((stat.st_mtime_ns, stat.st_size, path))
        used = sum(size for _, size, _ in entries)
        # Never the space that a run needs for its checkpoints.
        limit = min(self._limit, (used + shutil.disk_usage(self._folder).free) // 2)
        for _, size, path in sorted(entries):
            if used <= (1 - _SLACK) * limit:
                break
            path.unlink(missing_ok=True)
            used -= size
        return _SLACK * limit


def shared_cache() -> DiskCache:
    return _cache_at(cache_dir() / "computed", os.environ.get("KERAS_ACTION_CACHE_GB") or _DEFAULT_GB)


@cache
def _cache_at(folder: Path, gigabytes: str) -> DiskCache:
    try:
        return DiskCache(folder, int(float(gigabytes) * 1e9))
    except (ValueError, OverflowError) as error:
        raise UsageError(f"KERAS_ACTION_CACHE_GB is {gigabytes!r}; set it to a number, or to 0 for no cache") from error
