"""How well a classifier's logits or probabilities fit the labels."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

_Z_95 = 1.959964


def score(logits: np.ndarray, labels: np.ndarray, groups: Sequence[Hashable] | None = None) -> dict[str, Any]:
    """`top1`, `top1_interval`, `mean_class_accuracy` and, past five classes, `top5`. All are from 0 to 1.

    Args:
        logits: A row for each video.
        labels: Class numbers. Multi-hot rows give `mAP`, and a `top1` that asks whether the best class is among them.
        groups: The recording that each row is cut from.
    """
    if labels.ndim == 2:
        labelled = labels.any(axis=1)
        top1 = labels[labelled, logits.argmax(axis=1)[labelled]].mean()
        return {"top1": float(top1), "mAP": float(np.nanmean(average_precisions(logits, labels)))}
    places = label_ranks(logits, labels)
    right, videos = places == 0, np.bincount(labels)
    return {
        "top1": float(right.mean()),
        "top1_interval": accuracy_interval(right, groups),
        **({"top5": float(np.mean(places < 5))} if logits.shape[1] > 5 else {}),
        "mean_class_accuracy": float(np.mean(np.bincount(labels, right)[videos > 0] / videos[videos > 0])),
    }


def label_ranks(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How many classes come before each row's label. A tie goes to the earlier class, as in `argmax`."""
    return (np.argsort(-logits, axis=1, kind="stable") == labels[:, None]).argmax(axis=1)


def average_precisions(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each class, from multi-hot rows. NaN for a class that no video has."""
    from sklearn.metrics import average_precision_score

    columns = zip(labels.T, logits.T, strict=True)
    return np.array([average_precision_score(truth, scores) if truth.any() else np.nan for truth, scores in columns])


def accuracy_interval(right: np.ndarray, groups: Sequence[Hashable] | None = None) -> list[float]:
    """Wilson's 95% interval. Clips of one group count for less, as far as they are right or wrong together."""
    share, count = right.mean(), float(len(right))
    if groups is not None:
        numbers: dict[Hashable, int] = {}
        residuals = np.bincount([numbers.setdefault(group, len(numbers)) for group in groups], right - share)
        if (variance := np.sum(residuals**2) / count**2) > 0:
            count = min(count, share * (1 - share) / variance)
    pull = _Z_95**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.clip((share + pull / 2 + np.array([-half, half])) / (1 + pull), 0, 1).tolist()
