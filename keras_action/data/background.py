"""Clips from the stretches of recordings that no row labels."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from keras_action.data.labelled import Video
from keras_action.data.overlap import recordings
from keras_action.data.video import probe
from keras_action.errors import UsageError, VideoError


def background_clips(videos: Sequence[Video], avoid: Sequence[Video], label: str) -> list[Video]:
    """Evenly spread, as long as the median labelled part, and no more of them than there are `videos`.

    They are as long as the others so that a model cannot tell them by their pace. None touches `avoid`.
    """
    lengths = [v.end - (v.start or 0) for v in videos if v.end is not None and not v.maybe_trimmed]
    if not lengths:
        raise UsageError("background clips come from between labelled parts; give the list start and end columns")
    seconds = statistics.median(lengths)
    keys = recordings([*videos, *avoid])
    taken = defaultdict(list)
    for key, video in zip(keys, [*videos, *avoid], strict=True):
        taken[key].append(video)
    gaps = [gap for key in dict.fromkeys(keys[: len(videos)]) for gap in _gaps(taken[key])]
    room = np.array([(end - start) // seconds for _, start, end in gaps], int)
    if not (total := room.sum()):
        raise UsageError(f"no unlabelled stretch lasts {seconds:g} s, as the labelled ones do; leave background out")
    count, before = min(total, len(videos)), room.cumsum() - room
    clips = []
    for slot in ((np.arange(count) + 0.5) * total / count).astype(int):
        gap = np.searchsorted(before, slot, "right") - 1
        video, start, end = gaps[gap]
        start += float((end - start - room[gap] * seconds) / 2 + (slot - before[gap]) * seconds)
        clips.append(Video(video.path, (label,), start, start + seconds))
    return clips


def _gaps(parts: list[Video]) -> Iterator[tuple[Video, float, float]]:
    if any(part.is_whole or part.maybe_trimmed for part in parts):
        return
    try:
        duration = probe(parts[0].path).duration
    except VideoError:
        return  # its labelled parts are reported as unreadable
    reached = 0.0
    for start, end in [*sorted((part.start or 0, part.end or duration) for part in parts), (duration, duration)]:
        if min(start, duration) > reached:
            yield parts[0], reached, min(start, duration)
        reached = max(reached, end)
