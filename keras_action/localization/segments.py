"""A labelled stretch of time, and how much two of them overlap."""

from typing import NamedTuple

import numpy as np


class Segment(NamedTuple):
    """`start` and `end` are seconds. Ground truth has the score 1."""

    label: str
    start: float
    end: float
    score: float = 1.0


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of each (start, end) in `first` with each in `second`. Time is continuous."""
    (start, end), (other_start, other_end) = first.T[..., None], second.T
    shared = (np.minimum(end, other_end) - np.maximum(start, other_start)).clip(0)
    union = (other_end - other_start) + (end - start) - shared
    return np.divide(shared, union, out=np.zeros(shared.shape), where=union > 0)
