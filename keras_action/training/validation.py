"""Scoring the held-out videos, between epochs and at the end, with one compiled function."""

from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np

from keras_action.data import VideoSet
from keras_action.data.loader import ClipLoader
from keras_action.data.prefetch import batches
from keras_action.training.distribution.workers import Predictor, Workers
from keras_action.training.objective import figures_for
from keras_action.training.recipe import Recipe


class Validation(keras.callbacks.Callback):
    """Adds `val_loss` and `val_accuracy` to the logs of the epochs that are due, except the last.

    `fit`'s own validation gives no logits, so the final scores would need another function compiled.
    """

    def __init__(self, model: keras.Model, videos: VideoSet, recipe: Recipe, workers: Workers) -> None:
        super().__init__()
        # Batches as even as they can be, so that little is needed to fill the last.
        steps = -(-len(videos) // recipe.step_size)
        size = -(-len(videos) // (steps * workers.devices)) * workers.devices
        self._loader = videos.loader(model, size, seed=recipe.seed)
        self._loader.fill_last_batch()
        self._loader.keep_shard(workers.rank, workers.processes)
        self._scored, self._predict, self._workers = model, workers.predictor(model), workers
        self._due = range(recipe.validate_every, recipe.epochs, recipe.validate_every)

    def logits_and_labels(self) -> tuple[np.ndarray, np.ndarray]:
        self._workers.share_statistics(self._scored)
        answers = zip(*outputs_and_labels(self._predict, self._loader, self._workers), strict=True)
        logits, labels = (np.concatenate(parts)[: len(self._loader.videos)] for parts in answers)
        return logits, labels

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if epoch + 1 in self._due:
            figures = figures_for(self._loader.spec, *self.logits_and_labels())
            logs.update({f"val_{name}": value for name, value in figures.items()})


def outputs_and_labels(
    predict: Predictor, loader: ClipLoader, workers: Workers, epochs: Sequence[int] = (0,)
) -> Iterator[tuple[Any, np.ndarray]]:
    """For whole batches, of which each process decodes its shard."""
    for inputs, labels in batches(loader, epochs):
        yield predict(inputs), workers.whole_batch(labels)
