"""From one class's activation over time to scored stretches of snippets."""

import heapq
import math

import numpy as np

LEVELS = np.linspace(0.05, 0.95, 19)
FLANK = 0.25
SIGMA = 0.3


def runs_above(activation: np.ndarray, levels: np.ndarray = LEVELS) -> np.ndarray:
    """Each distinct (first, stop) of consecutive snippets that are above one of the levels."""
    steps = np.diff(np.pad(activation > levels[:, None], ((0, 0), (1, 1))).astype("int8"))
    return np.unique(np.stack([np.nonzero(steps > 0)[1], np.nonzero(steps < 0)[1]], 1), axis=0)


def contrast(activation: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """The mean inside each run, less the mean on its flanks."""
    first, stop = runs.T
    flank = np.maximum(np.rint(FLANK * (stop - first)), 1).astype(int)
    before, after = np.maximum(first - flank, 0), np.minimum(stop + flank, len(activation))
    total = np.concatenate([[0], np.cumsum(activation, dtype="float64")])
    inside = total[stop] - total[first]
    outside = total[after] - total[before] - inside
    return inside / (stop - first) - outside / np.maximum(after - before - (stop - first), 1)


def soft_nms(spans: np.ndarray, scores: np.ndarray, sigma: float = SIGMA) -> np.ndarray:
    """Each span's score, lowered by exp(−IoU² / sigma) for every better span. Scores must not be negative.

    Only spans that overlap meet, so the time grows with the video's length and not with its square.
    """
    bounds, current = spans.tolist(), scores.tolist()
    neighbours: list[list[tuple[int, float]]] = [[] for _ in bounds]
    reaching: list[int] = []
    for this in np.argsort(spans[:, 0], kind="stable").tolist():
        start, end = bounds[this]
        reaching = [other for other in reaching if bounds[other][1] > start]
        for other in reaching:
            other_start, other_end = bounds[other]
            iou = (min(end, other_end) - start) / (max(end, other_end) - other_start)
            decay = math.exp(-(iou**2) / sigma)
            neighbours[this].append((other, decay))
            neighbours[other].append((this, decay))
        reaching.append(this)

    final = np.zeros(len(bounds))
    waiting = sorted((-score, number) for number, score in enumerate(current))
    while waiting:
        negated, best = heapq.heappop(waiting)
        if -negated > current[best]:  # it was lowered while it waited
            heapq.heappush(waiting, (-current[best], best))
            continue
        final[best] = current[best]
        for other, decay in neighbours[best]:
            current[other] *= decay
    return final
