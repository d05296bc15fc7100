"""From the probabilities of overlapping windows to timed labels, and to one answer for the video."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.inference.probabilities import PRESENT, names_of
from keras_action.inference.windows.sliding import Span


class TimedLabel(NamedTuple):
    """Seconds from the first frame, and the mean probability between them."""

    start: float
    end: float
    label: str
    score: float


def summarize(judged: Iterable[tuple[Span, np.ndarray]], spec: ClipSpec) -> tuple[np.ndarray, list[TimedLabel]]:
    """Each class's mean probability over time (its highest, if multi-label), and the labels in order of time."""
    runs: list[list[Any]] = []  # start, end, class and the integral of its probability
    going: dict[int, list[Any]] = {}
    total: Any = 0.0
    for start, end, row in _nearest(judged):
        total = np.maximum(total, row) if spec.multi_label else total + row * (end - start)
        present = np.flatnonzero(row >= PRESENT).tolist() if spec.multi_label else [int(row.argmax())]
        going = {number: going.get(number) or [start, end, number, 0.0] for number in present}
        for number, run in going.items():
            if run[0] == start:
                runs.append(run)
            run[1], run[3] = end, run[3] + row[number] * (end - start)
    names = names_of(spec, len(total))
    labels = [TimedLabel(round(a, 3), round(b, 3), names[n], float(area / (b - a))) for a, b, n, area in runs]
    return total if spec.multi_label else total / end, labels


def _nearest(judged: Iterable[tuple[Span, np.ndarray]]) -> Iterator[tuple[float, float, np.ndarray]]:
    """Each moment goes to the window whose middle is nearest. A frame stays on show until the next window starts."""
    windows, start = iter(judged), 0.0
    span, row = next(windows)
    for following, next_row in windows:
        border = max((span[1] + following[0]) / 2, following[0])
        if border > start:
            yield start, border, row
            start = border
        span, row = following, next_row
    yield start, span[1], row
