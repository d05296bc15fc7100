"""From a model's raw outputs to the probabilities of named classes."""

from collections.abc import Sequence

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.clips import load_batch_of_one
from keras_action.data.video import FrameSource
from keras_action.errors import UsageError
from keras_action.inference.classifier import Classifier

Ranking = list[tuple[str, float]]
PRESENT = 0.5  # from this probability on, a multi-label model says that a class occurs


def judge(classifier: Classifier, video: FrameSource) -> np.ndarray:
    """Each class's probability, from the centred clip."""
    return probabilities(classifier.logits(load_batch_of_one(video, classifier.spec)), classifier.spec)[0]


def probabilities(outputs: np.ndarray, spec: ClipSpec) -> np.ndarray:
    """float64 of shape (clips, classes), from a batch of outputs."""
    outputs = np.asarray(outputs, "float64")
    if outputs.ndim != 2 or (spec.class_names and outputs.shape[1] != len(spec.class_names)):
        raise UsageError(
            f"the model gives shape {outputs.shape[1:]} for a clip, not one score for each class; add a head"
        )
    if not np.isfinite(outputs).all():
        raise UsageError("the model gives scores that are not numbers; train it again with a lower learning rate")
    if spec.multi_label:
        return np.exp(-np.logaddexp(0, -outputs))
    if ends_in_softmax(outputs):
        return outputs
    odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def ends_in_softmax(outputs: np.ndarray) -> bool:
    """A user's own head may."""
    return bool(outputs.min() >= 0 and np.abs(outputs.sum(axis=1) - 1).max() < 1e-5)


def names_of(spec: ClipSpec, count: int) -> Sequence[str]:
    """Classes without names go by their numbers."""
    return spec.class_names or [str(number) for number in range(count)]


def require_top_k(top_k: int | None) -> None:
    if top_k is not None and top_k < 1:
        raise UsageError(f"top_k must be positive, not {top_k}")


def ranked(row: np.ndarray, spec: ClipSpec, top_k: int | None) -> Ranking:
    names = names_of(spec, len(row))
    return [(names[number], float(row[number])) for number in np.argsort(-row, kind="stable")[:top_k]]
