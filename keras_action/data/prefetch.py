"""Decoding the next batches while this one is in use."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from threading import Lock
from typing import Any

from keras_action.data.loader import ClipLoader


class ReadAhead:
    """The batches of `epochs` in one row. Asking for one starts on the next few, on threads."""

    def __init__(self, loader: ClipLoader, epochs: Sequence[int] = (0,)) -> None:
        self._loader, self._epochs = loader, epochs
        self._pool, self._lock = ThreadPoolExecutor(loader.workers), Lock()
        self._started: dict[int, Future[Any]] = {}

    def __len__(self) -> int:
        return len(self._epochs) * len(self._loader)

    def __getitem__(self, index: int) -> Any:
        index = range(len(self))[index]
        with self._lock:
            # The one before stays, because Keras looks at the first two and then starts again.
            for passed in self._started.keys() - range(index - 1, index + self._loader.workers + 2):
                self._started.pop(passed).cancel()
            for coming in range(index, min(index + self._loader.workers + 1, len(self))):
                if coming not in self._started:
                    epoch, number = divmod(coming, len(self._loader))
                    self._started[coming] = self._pool.submit(self._loader.batch, self._epochs[epoch], number)
            return self._started[index].result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def batches(loader: ClipLoader, epochs: Sequence[int] = (0,)) -> Iterator[Any]:
    with closing(ReadAhead(loader, epochs)) as row:
        yield from map(row.__getitem__, range(len(row)))
