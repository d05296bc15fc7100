"""Making dropout draw the same in a resumed run as in an uninterrupted one."""

from typing import Any

import keras
import numpy as np


class SeedDropout(keras.callbacks.Callback):
    """PyTorch's dropout uses the global generator, which no checkpoint holds. So each epoch seeds it afresh."""

    def __init__(self, seed: int, rank: int) -> None:
        super().__init__()
        self._seed, self._rank, self._epoch = seed, rank, 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        if batch == 0 and keras.backend.backend() == "torch":  # no sooner, because opening the data draws from it
            keras.utils.set_random_seed(
                int(np.random.default_rng((self._seed, self._epoch, self._rank)).integers(2**32))
            )
