"""Average precision of detections, as ActivityNet defines it."""

import gc
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from statistics import fmean
from typing import Any

import numpy as np

from keras_action.data.label_files import class_key
from keras_action.errors import UsageError
from keras_action.localization.annotations import Annotations, read_annotations
from keras_action.localization.names import NameIndex
from keras_action.localization.segments import Segment, overlaps

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
ByVideo = dict[str, list[Segment]]


@dataclass(frozen=True)
class Scores:
    """`by_class[label][threshold]` is an average precision, from 0 to 1, over `videos` videos."""

    by_class: dict[str, dict[float, float]]
    videos: int

    @property
    def mean(self) -> dict[float, float]:
        """The mAP at each threshold."""
        rows = list(self.by_class.values())
        return {threshold: fmean(row[threshold] for row in rows) for threshold in rows[0]}

    @property
    def average(self) -> float:
        return fmean(self.mean.values())

    def table(self, per_class: bool = False) -> str:
        """In percent, with a column for each threshold."""
        rows = [*(self.by_class.items() if per_class else ()), ("mAP", self.mean)]
        width = max(len(name) for name, _ in rows)
        lines = [f"{'IoU':<{width}}" + "".join(f"{threshold:>7g}" for threshold in self.mean) + "  average"]
        for name, row in rows:
            cells = "".join(f"{100 * value:7.2f}" for value in row.values())
            lines.append(f"{name:<{width}}{cells}{100 * fmean(row.values()):9.2f}")
        return "\n".join([*lines, f"{self.videos} videos, {len(self.by_class)} classes"])


def parse_thresholds(text: str) -> list[float]:
    """From "0.3,0.5", or from "0.5:0.05:0.95", which includes its last."""
    try:
        if ":" not in text:
            return [float(word) for word in text.replace(",", " ").split()]
        first, step, last = map(float, text.split(":"))
        if not (step >= 0.001 and 0 < first <= last - step + 1e-9 and last <= 1):
            raise ValueError
        return np.arange(first, last + 1e-9, step).round(9).tolist()
    except ValueError:
        raise UsageError(f"{text}: not IoU thresholds; write 0.3,0.5 or first:step:last, as 0.5:0.05:0.95") from None


def mean_average_precision(
    ground_truth: Any, detections: Any, thresholds: Iterable[float] = THRESHOLDS, subset: str | None = None
) -> dict[float, float]:
    """The mAP, from 0 to 1, at each IoU threshold. It takes the arguments of `score`."""
    return score(ground_truth, detections, thresholds, subset).mean


@contextmanager
def _collector_paused() -> Iterator[None]:
    """So many new tuples set off a full collection, which with a framework loaded doubles the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def score(
    ground_truth: Any, detections: Any, thresholds: Iterable[float] = THRESHOLDS, subset: str | None = None
) -> Scores:
    """The average precision of each class in the ground truth.

    Args:
        ground_truth: Anything that `read_annotations` takes.
        detections: Likewise, with scores.
        thresholds: The least IoU at which a detection is right.
        subset: The videos to score on. By default, every subset of which the detections name a video.
    """
    thresholds = [float(threshold) for threshold in thresholds]
    if not thresholds or not all(0 < threshold <= 1 for threshold in thresholds):
        raise UsageError(f"IoU thresholds must be above 0 and at most 1, not {thresholds}")
    truth, found = read_annotations(ground_truth), read_annotations(detections)
    detected = _under_true_names(found, truth)
    if subset is not None:
        everywhere, truth = truth.segments, truth.only(subset)
        strays = [video for video in detected if video in everywhere and video not in truth.segments]
        if truth.segments.keys().isdisjoint(detected) and strays:
            raise UsageError(f"{found.source}: none of its videos is in the subset {subset!r}; choose another subset")
        if strays:
            message = f"{len(strays)} videos, such as {strays[0]}, are not in {subset!r}, so their detections are wrong"
            warnings.warn(f"{found.source}: {message}; predict on that subset alone", stacklevel=3)
    elif detected and len(truth.subsets) == len(truth.segments):
        truth = truth.only(*{truth.subsets[video] for video in detected if video in truth.subsets})

    true_by_class, found_by_class = _by_class(truth.segments), _by_class(detected)
    if not true_by_class:
        raise UsageError(f"{truth.source}: no segments to score against; give ground truth with labels and times")
    if unknown := [_label(videos) for key, videos in found_by_class.items() if key not in true_by_class]:
        warnings.warn(f"{truth.source} has no {', '.join(unknown)}, so those detections are not scored", stacklevel=3)
    by_class = {
        _label(videos): _average_precisions(videos, found_by_class.get(key, {}), thresholds)
        for key, videos in sorted(true_by_class.items())
    }
    return Scores(by_class, len(truth.segments))


def _under_true_names(found: Annotations, truth: Annotations) -> ByVideo:
    index = NameIndex(truth.segments, truth.source)
    names: dict[str, str] = {}
    for video in found.segments:
        if (other := names.setdefault(name := index.find(video) or video, video)) != video:
            raise UsageError(f"{found.source}: {other} and {video} both match {name}; name videos with their folder")
    if names and truth.segments.keys().isdisjoint(names):
        raise UsageError(
            f"{found.source}: none of its videos, such as {next(iter(names))}, is in {truth.source}; "
            "name them alike in both"
        )
    return {name: found.segments[video] for name, video in names.items()}


def _by_class(videos: ByVideo) -> dict[str, ByVideo]:
    key = cache(class_key)
    classes: dict[str, ByVideo] = defaultdict(lambda: defaultdict(list))
    for video, segments in videos.items():
        for segment in segments:
            classes[key(segment.label)][video].append(segment)
    return classes


def _label(videos: ByVideo) -> str:
    return next(iter(videos.values()))[0].label


def _average_precisions(truth: ByVideo, found: ByVideo, thresholds: list[float]) -> dict[float, float]:
    scores = np.array([segment.score for segments in found.values() for segment in segments])
    # Here and for IoU, ties fall as in ActivityNet's evaluator, through NumPy's default sort, reversed.
    ranks = np.empty(len(scores), int)
    ranks[scores.argsort()[::-1]] = np.arange(len(scores))
    pairs = _overlapping_pairs(truth, found, ranks, min(thresholds))
    total = sum(map(len, truth.values()))
    return {threshold: _area(_hits(pairs, threshold), total) for threshold in thresholds}


def _overlapping_pairs(truth: ByVideo, found: ByVideo, ranks: np.ndarray, least: float) -> list[tuple[int, float, int]]:
    """(detection's rank, IoU, ground truth's number), in the order in which they get to claim."""
    pairs: list[tuple[int, float, int]] = []
    detections_before, truths_before = 0, 0
    for video, segments in found.items():
        if video in truth:
            iou = overlaps(_times(segments), _times(truth[video]))
            order = iou.argsort()[:, ::-1]
            rows, places = np.nonzero(np.take_along_axis(iou, order, 1) >= least)
            columns = order[rows, places]
            numbers = ranks[detections_before + rows], iou[rows, columns], truths_before + columns
            pairs += zip(*(array.tolist() for array in numbers), strict=True)
            truths_before += len(truth[video])
        detections_before += len(segments)
    return sorted(pairs, key=itemgetter(0))


def _times(segments: list[Segment]) -> np.ndarray:
    return np.array([(segment.start, segment.end) for segment in segments])


def _hits(pairs: list[tuple[int, float, int]], threshold: float) -> list[int]:
    """The ranks of the detections that claim a ground truth."""
    hits, claimed = [-1], set()
    for rank, iou, target in pairs:
        if iou >= threshold and rank != hits[-1] and target not in claimed:
            hits.append(rank)
            claimed.add(target)
    return hits[1:]


def _area(hits: list[int], total: int) -> float:
    """Precision peaks only at hits, and recall rises only there, so the misses between need no visit."""
    precision = np.arange(1, len(hits) + 1) / (np.array(hits) + 1)
    return float(np.maximum.accumulate(precision[::-1]).sum() / total)
