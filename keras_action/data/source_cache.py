"""Keeping opened videos, so that each is indexed once while it stays the same."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Generic, Protocol, TypeVar
from weakref import WeakValueDictionary

_OVERHEAD = 2048  # bytes of Python objects around each index


def version(path: Path) -> tuple[int, ...] | None:
    """Changes when the file is written to or replaced. None if it is not there."""
    try:
        stat = path.stat()
    except (OSError, ValueError):
        return None
    return stat.st_ino, stat.st_size, stat.st_ctime_ns, stat.st_mtime_ns


class Cacheable(Protocol):
    @property
    def footprint(self) -> int:
        """About how many bytes it holds."""

    def is_current(self) -> bool: ...


Source = TypeVar("Source", bound=Cacheable)


class SourceCache(Generic[Source]):
    """Drops the least recently used beyond `max_bytes`. Threads that ask for one path share one opening."""

    def __init__(self, open_source: Callable[[Path], Source], max_bytes: int) -> None:
        self._open, self._room = open_source, max_bytes
        self._kept: OrderedDict[Path, tuple[Source, int]] = OrderedDict()
        self._lock = threading.Lock()
        self._opening: WeakValueDictionary[Path, threading.Lock] = WeakValueDictionary()

    def get(self, path: Path) -> Source:
        with self._lock:
            opening = self._opening.setdefault(path, threading.Lock())
        with opening:
            kept = self._kept.get(path)
            source = kept[0] if kept and kept[0].is_current() else self._open(path)
            self._keep(path, source)
        return source

    def _keep(self, path: Path, source: Source) -> None:
        with self._lock:
            if path in self._kept:
                self._room += self._kept.pop(path)[1]
            self._kept[path] = source, (size := source.footprint + _OVERHEAD)
            self._room -= size
            while self._room < 0 and len(self._kept) > 1:
                self._room += self._kept.popitem(last=False)[1][1]
