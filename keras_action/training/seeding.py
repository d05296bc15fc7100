"""Making a run's random draws repeat."""

import random
from typing import Any

import keras
import numpy as np


def seed_draws(seed: int) -> None:
    """What a run needs of `keras.utils.set_random_seed`, which spends seconds loading TensorFlow on any backend."""
    random.seed(seed)  # Keras takes the seeds of initializers and dropout from here
    np.random.seed(seed)
    if keras.backend.backend() == "torch":
        import torch

        torch.manual_seed(seed)
    elif keras.backend.backend() == "tensorflow":
        keras.utils.set_random_seed(seed)


class SeedDropout(keras.callbacks.Callback):
    """PyTorch's dropout uses the global generator, which no checkpoint holds. So each epoch seeds it afresh."""

    def __init__(self, seed: int, rank: int) -> None:
        super().__init__()
        self._seed, self._rank, self._epoch = seed, rank, 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        if batch == 0 and keras.backend.backend() == "torch":  # no sooner, because opening the data draws from it
            seed_draws(int(np.random.default_rng((self._seed, self._epoch, self._rank)).integers(2**32)))
