"""The models of an evaluation: their names, their classes and their training."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_action.data.clips import as_batch
from keras_action.data.video_set import VideoSet
from keras_action.errors import UsageError
from keras_action.inference.classifier import Classifier
from keras_action.inference.evaluation.outcome import History
from keras_action.inference.probabilities import probabilities


@dataclass(frozen=True)
class Member:
    """A model as the user gave it, and opened."""

    given: Any
    classifier: Classifier

    @property
    def name(self) -> str:
        given = self.given
        return os.fspath(given) if isinstance(given, str | os.PathLike) else getattr(given, "name", "the model")

    def history(self) -> History:
        """What a run recorded of its epochs, if this is a run or the model.keras in one."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            path = Path(self.given)
            run = path.parent if path.name == "model.keras" else path
            history = json.loads((run / "metrics.json").read_bytes())["history"]
            return {name: [float(value) for value in history[name]] for name in history}
        return {}

    def class_names(self, videos: VideoSet, batch_size: int) -> Sequence[str]:
        """As in training, a model without names takes the videos' classes in order.

        Its classes are counted on a batch of the evaluation's size, so that it compiles once.
        """
        spec = self.classifier.spec
        if spec.class_names:
            return spec.class_names
        blank = {name: np.zeros(shape, "uint8") for name, shape in spec.input_shapes.items()}
        count = probabilities(self.classifier.logits(as_batch([blank] * batch_size, spec)), spec).shape[1]
        if count != len(videos.class_names):
            raise UsageError(
                f"{self.name} has {count} unnamed classes and the videos have {len(videos.class_names)}, so labels "
                "cannot be matched; give a list and all its classes in order (--classes), or name the model's classes"
            )
        return videos.class_names


def shared_classes(members: Sequence[Member], videos: VideoSet, batch_size: int) -> list[Sequence[str]]:
    """Each model's class names in its own order. They must be the same names."""
    first, classes = members[0], [member.class_names(videos, batch_size) for member in members]
    for member, own in zip(members, classes, strict=True):
        if odd := sorted(set(own) ^ set(classes[0])):
            raise UsageError(
                f"only one of {first.name} and {member.name} has the class {odd[0]!r}; evaluate them apart"
            )
        if member.classifier.spec.multi_label != first.classifier.spec.multi_label:
            raise UsageError(f"only one of {first.name} and {member.name} is multi-label; evaluate them apart")
    return classes


def shares(weights: Sequence[float] | None, count: int) -> np.ndarray:
    values = np.ones(count) if weights is None else np.asarray(weights, float)
    if values.shape != (count,) or not (values.min() >= 0 and 0 < values.sum() < np.inf):
        raise UsageError(f"give one weight for each of the {count} models, none negative and not all 0, not {weights}")
    return values / values.sum()
