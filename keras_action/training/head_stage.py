"""Stage one: the classifier alone, on pooled features that the frozen backbone gives once."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import keras
import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.loader import ClipLoader
from keras_action.models.heads import classifier
from keras_action.models.taps import tap_classifiers
from keras_action.training.distribution.workers import Workers
from keras_action.training.objective import compile_for
from keras_action.training.optimizers import build_optimizer
from keras_action.training.recipe import Recipe
from keras_action.training.validation import outputs_and_labels

_BATCH_SIZE = 32
_FIRST_DRAW = 1 << 30  # an epoch that stage two never reaches, so that its views are new
Track = Callable[[Iterable[Any], int], Iterable[Any]]


def train_head(
    model: keras.Model, loader: ClipLoader, recipe: Recipe, run: Path, workers: Workers, track: Track
) -> None:
    """The streams of a late fusion each learn on their own. `track` wraps the loop over batches, for progress."""
    probe, classifiers = tap_classifiers(model)
    scratch = run if workers.rank == 0 else None
    with ExitStack() as stack:
        # On disk, because VLAD vectors of a large data set outgrow memory.
        files = {path: stack.enter_context(TemporaryFile(dir=scratch)) for path in classifiers}
        labels, draws = [], range(_FIRST_DRAW, _FIRST_DRAW + recipe.head_views)
        answers = outputs_and_labels(workers.predictor(probe), loader, workers, draws)
        for pooled, batch_labels in track(answers, len(draws) * len(loader)):
            for path, features in pooled.items():
                files[path].write(np.asarray(features, "float16").tobytes())
            labels.append(batch_labels)
        targets = np.concatenate(labels)
        for path, layer in classifiers.items():
            files[path].flush()
            features = np.memmap(files[path], "float16", "r").reshape(len(targets), -1)
            fitted = _fitted(_Rows(features, targets, recipe.seed), layer, ClipSpec.of(model), recipe)
            layer.set_weights(workers.broadcast(fitted))  # each process fits it, since PyTorch's `fit` waits for all


def _fitted(rows: "_Rows", start: keras.layers.Dense, spec: ClipSpec, recipe: Recipe) -> list[np.ndarray]:
    layer = classifier(start.units)
    head = keras.Sequential([keras.Input(rows.features.shape[1:]), keras.layers.Dropout(recipe.dropout), layer])
    layer.set_weights(start.get_weights())
    stage = {"epochs": recipe.head_epochs, "learning_rate": recipe.head_learning_rate, "optimizer": "adamw"}
    flat = {"head_rate_factor": 1, "bias_rate_factor": 1, "warmup_fraction": 0, "decay_epochs": None}
    small = {"accumulation_steps": 1, "precision": "float32"}
    compile_for(head, spec, build_optimizer(head, recipe.model_copy(update=stage | flat | small), len(rows)))
    head.fit(rows, epochs=recipe.head_epochs, shuffle=False, verbose=0)
    return layer.get_weights()


class _Rows(keras.utils.PyDataset):
    """Whole batches of stored features, in a new order each epoch."""

    def __init__(self, features: np.ndarray, labels: np.ndarray, seed: int) -> None:
        super().__init__()
        self.features, self._labels = features, labels
        self._rng = np.random.default_rng(seed)
        self._size = min(_BATCH_SIZE, len(labels))
        self.on_epoch_end()

    def __len__(self) -> int:
        return len(self._labels) // self._size

    def __getitem__(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        chosen = self._order[number * self._size : (number + 1) * self._size]
        return self.features[chosen].astype("float32"), self._labels[chosen]

    def on_epoch_end(self) -> None:
        self._order = self._rng.permutation(len(self._labels))
