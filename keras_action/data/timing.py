"""From a file's timestamps, which may be missing, shuffled or restarted, to seconds from its first frame."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

from keras_action.data.container import Track

T = TypeVar("T")
DIGITS = 9  # times are rounded, so that every way to compute one gives the same
MAX_REORDER = 16  # no codec shows a frame further than this from where it is stored


def longest_gap(track: Track) -> float:
    """A longer wait between frames is a splice. Only MPEG streams can be spliced, and FFmpeg also draws it at 10 s."""
    return max(10, MAX_REORDER * track.step) if track.format in ("mpegts", "mpeg") else float("inf")


def true_times(stamped: Iterable[tuple[float | None, T]], track: Track) -> Iterator[tuple[float, T]]:
    """The items in their own order, with times that start at 0 and never fall."""
    origin, latest = None, 0.0
    for stamp, item in _ascending(_unbroken(stamped, track)):
        origin = stamp if origin is None else origin
        latest = max(latest, stamp - origin)
        yield round(latest, DIGITS), item


def _unbroken(stamped: Iterable[tuple[float | None, T]], track: Track) -> Iterator[tuple[float, T]]:
    """Where the clock is missing or jumps, carry on one step after the latest frame."""
    longest_fall, longest_rise = max(1, MAX_REORDER * track.step), longest_gap(track)
    latest, shift, opening = -track.step, 0.0, None
    for stamp, item in stamped:
        if stamp is None:
            time = latest + track.step
        else:
            if opening is None or stamp <= opening or not -longest_fall <= stamp + shift - latest <= longest_rise:
                opening, shift = stamp, latest + track.step - stamp
            time = stamp + shift
        latest = max(latest, time)
        yield time, item


def _ascending(timed: Iterable[tuple[float, T]]) -> Iterator[tuple[float, T]]:
    """Deal the times out again in rising order. The decoder's order of the items is the right one."""
    times: list[float] = []
    items: deque[T] = deque()
    for time, item in timed:
        heapq.heappush(times, time)
        items.append(item)
        if len(items) > MAX_REORDER:
            yield heapq.heappop(times), items.popleft()
    yield from zip(sorted(times), items, strict=True)
