"""Loading ahead, for loops that do not go through `model.fit`."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from keras_action.data.loader import ClipLoader


def batches(loader: ClipLoader, epochs: Iterable[int] = (0,)) -> Iterator[Any]:
    """The loader's batches in order, with no more waiting in memory than it has workers."""
    waiting: deque[Future[Any]] = deque()
    with ThreadPoolExecutor(loader.workers) as pool:
        for epoch in epochs:
            for number in range(len(loader)):
                waiting.append(pool.submit(loader.batch, epoch, number))
                if len(waiting) > loader.workers:
                    yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
