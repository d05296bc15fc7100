"""What a model said about each labelled video, and the figures that follow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.video_set import VideoSet
from keras_action.inference.probabilities import PRESENT
from keras_action.inference.scores import average_precisions, score

History = Mapping[str, Sequence[float]]


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    """A model's answers beside the labels.

    Attributes:
        videos: The videos, with the model's class names.
        probabilities: A row for each video, and a column for each class.
        spec: How the (first) model saw them.
        settings: The models, the data and the protocol.
        history: The figures of each epoch of training, if known.
    """

    videos: VideoSet
    probabilities: np.ndarray
    spec: ClipSpec
    settings: Mapping[str, Any]
    history: History = field(default_factory=dict)

    @property
    def class_names(self) -> list[str]:
        return self.videos.class_names

    @cached_property
    def truth(self) -> np.ndarray:
        """Booleans in the shape of `probabilities`: which classes each video has."""
        numbers = {name: number for number, name in enumerate(self.class_names)}
        truth = np.zeros(self.probabilities.shape, bool)
        for row, video in zip(truth, self.videos, strict=True):
            row[[numbers[label] for label in video.labels]] = True
        return truth

    @cached_property
    def predicted(self) -> np.ndarray:
        """Booleans in the shape of `probabilities`: which classes the model gives to each video."""
        if self.spec.multi_label:
            return self.probabilities >= PRESENT
        return self.probabilities.argmax(axis=1)[:, None] == np.arange(len(self.class_names))

    @cached_property
    def correct(self) -> np.ndarray:
        return np.all(self.truth == self.predicted, axis=1)

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """`top1`, `top1_interval`, `top5` and `mean_class_accuracy`, or `mAP` and `top1`, from 0 to 1."""
        labels = self.truth if self.spec.multi_label else self.truth.argmax(axis=1)
        return score(self.probabilities, labels, [video.path for video in self.videos])

    @cached_property
    def per_class(self) -> dict[str, dict[str, Any]]:
        """Each class's `videos`, `predicted`, `recall`, `precision` and `average_precision`. Undefined is None."""
        videos, predicted, hits = (x.sum(axis=0) for x in (self.truth, self.predicted, self.truth & self.predicted))
        precisions = average_precisions(self.probabilities, self.truth)
        return {
            name: {
                "videos": int(videos[n]),
                "predicted": int(predicted[n]),
                "recall": float(hits[n] / videos[n]) if videos[n] else None,
                "precision": float(hits[n] / predicted[n]) if predicted[n] else None,
                "average_precision": float(precisions[n]) if videos[n] else None,
            }
            for n, name in enumerate(self.class_names)
        }

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts of videos, with a row for each true class and a column for each predicted one.

        With several labels, each missed class is paired with each false one, or else with a last row and
        column that stand for no class.
        """
        missed, false = self.truth & ~self.predicted, self.predicted & ~self.truth
        hits = np.sum(self.truth & self.predicted, axis=0)
        if self.spec.multi_label:
            missed, false = (np.column_stack([x, ~x.any(axis=1)]) for x in (missed, false))
            hits = np.append(hits, np.sum(self.correct & ~self.truth.any(axis=1)))
        counts = (missed[~self.correct].T.astype("float32") @ false[~self.correct].astype("float32")).astype(int)
        return counts + np.diag(hits)

    def mistakes(self) -> list[int]:
        """The places of the videos that are wrong, the most confidently wrong first."""
        errors = np.abs(self.probabilities - self.truth)
        badness = errors.max(axis=1) if self.spec.multi_label else np.sum(errors * self.predicted, axis=1)
        return [place for place in np.argsort(-badness, kind="stable").tolist() if not self.correct[place]]

    def headline(self) -> dict[str, str]:
        """The main figures, by their titles."""
        metrics = self.metrics
        if self.spec.multi_label:
            return {"mAP": f"{metrics['mAP']:.1%}", "Best class is a label": f"{metrics['top1']:.1%}"}
        return {
            "Top-1": f"{metrics['top1']:.1%}",
            "95% interval of top-1": "{:.1%} to {:.1%}".format(*metrics["top1_interval"]),
            **({"Top-5": f"{metrics['top5']:.1%}"} if "top5" in metrics else {}),
            "Mean class accuracy": f"{metrics['mean_class_accuracy']:.1%}",
        }
