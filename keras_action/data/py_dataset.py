"""A `ClipLoader` as a `keras.utils.PyDataset`."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from keras_action.data.loader import ClipLoader
from keras_action.data.prefetch import ReadAhead


class ClipDataset(keras.utils.PyDataset):
    """New views in each epoch, for any order of batches. Threads help, because PyAV and OpenCV release the GIL."""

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


class ClipsInOrder(keras.utils.PyDataset):
    """The batches of `epochs` one after another, for work that must see exactly these.

    Keras's own threads would not do: what they fetch while it builds a model, they hand out again as the first batches.
    """

    def __init__(self, loader: ClipLoader, epochs: Sequence[int] = (0,)) -> None:
        super().__init__()
        self.batches = ReadAhead(loader, epochs)

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> tuple[Any, np.ndarray]:
        return self.batches[index]
