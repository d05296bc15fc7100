"""How well a classifier's logits fit the labels."""

import numpy as np


def score(logits: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """`labels` are class numbers, or multi-hot rows, for which `top1` asks whether the best class is among them."""
    best = logits.argmax(axis=1)
    if labels.ndim == 1:
        return {"top1": float(np.mean(best == labels))}
    from sklearn.metrics import average_precision_score

    labelled, present = labels.any(axis=1), np.flatnonzero(labels.any(axis=0))
    return {
        "top1": float(labels[labelled, best[labelled]].mean()),
        "mAP": float(np.mean([average_precision_score(labels[:, n], logits[:, n]) for n in present])),
    }
