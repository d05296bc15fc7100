"""A `ClipLoader` as a `keras.utils.PyDataset`."""

from typing import Any

import keras
import numpy as np

from keras_action.data.loader import ClipLoader


class ClipDataset(keras.utils.PyDataset):
    """Decodes ahead on threads, which works because PyAV and OpenCV release the GIL."""

    def __init__(self, loader: ClipLoader) -> None:
        workers = max(loader.workers, 2)  # with one worker, Keras does not prefetch
        super().__init__(workers=workers, max_queue_size=workers)
        self.loader = loader
        self.epoch = 0

    def __len__(self) -> int:
        return len(self.loader)

    def __getitem__(self, number: int) -> tuple[Any, np.ndarray]:
        return self.loader.batch(self.epoch, range(len(self))[number])

    def on_epoch_end(self) -> None:
        self.epoch += 1
