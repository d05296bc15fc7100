"""Videos of different lengths as padded batches of a few shapes, so that JAX compiles only a few times."""

from collections import defaultdict
from collections.abc import Sequence

import keras
import numpy as np

from keras_action.errors import UsageError
from keras_action.localization.features import Features

_SHORTEST, _LONG = 32, 4096


def bucket(length: int) -> int:
    """The next power of two, so padding at most doubles the work."""
    return max(_SHORTEST, 1 << (length - 1).bit_length())


def padded(videos: Sequence[Features], rows: int) -> dict[str, np.ndarray]:
    """A localizer's input, with `rows` videos of which the last may be all padding."""
    shape = rows, bucket(max(map(len, videos)))
    rgb, flow = (np.zeros((*shape, width), "float32") for width in videos[0].widths)
    mask = np.zeros(shape, bool)
    for row, video in enumerate(videos):
        rgb[row, : len(video)], flow[row, : len(video)], mask[row, : len(video)] = video.rgb, video.flow, True
    return {"rgb": rgb, "flow": flow, "mask": mask}


class FeatureBatches(keras.utils.PyDataset):
    """Batches for `model.fit`, each from one bucket of lengths, drawn anew for every epoch.

    Args:
        videos: Each video's features. A sequence that reads them on demand keeps memory small.
        labels: Each video's class names: several, one or none.
        class_names: The model's classes.
        batch_size: Videos in a batch. Past 4096 snippets there are fewer, so that memory stays bounded.
        seed: Fixes the order.
    """

    def __init__(
        self,
        videos: Sequence[Features],
        labels: Sequence[Sequence[str]],
        class_names: Sequence[str],
        batch_size: int = 8,
        seed: int = 0,
    ) -> None:
        super().__init__()
        if len(videos) != len(labels) or not labels or any(isinstance(names, str) for names in labels):
            raise UsageError(f"give a list of labels for each of the {len(videos)} videos, and at least one video")
        if unknown := {name for names in labels for name in names} - set(class_names):
            raise UsageError(f"the labels {sorted(unknown)} are not among the classes; add them to `class_names`")
        self._videos, self._batch_size, self._rng = videos, batch_size, np.random.default_rng(seed)
        self._labels = np.array([[name in names for name in class_names] for names in labels], "float32")
        self._buckets: dict[int, list[int]] = defaultdict(list)
        for number, video in enumerate(videos):
            self._buckets[bucket(len(video))].append(number)
        self.on_epoch_end()

    def __len__(self) -> int:
        return len(self._plan)

    def __getitem__(self, number: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
        length, chosen = self._plan[number]
        labels = np.pad(self._labels[chosen], ((0, self._rows(length) - len(chosen)), (0, 0)))
        return padded([self._videos[video] for video in chosen], len(labels)), labels

    def on_epoch_end(self) -> None:
        plan = [
            (length, chosen)
            for length, members in self._buckets.items()
            for chosen in np.array_split(self._rng.permutation(members), -(-len(members) // self._rows(length)))
        ]
        plan = [plan[number] for number in self._rng.permutation(len(plan))]
        # TensorFlow fixes every size on which the first two batches agree.
        first = plan[0][0]
        unlike = [(length != first) + (self._rows(length) != self._rows(first)) for length, _ in plan]
        plan.insert(1, plan.pop(int(np.argmax(unlike))))
        self._plan = plan

    def _rows(self, length: int) -> int:
        return max(self._batch_size * min(_LONG, length) // length, 1)
