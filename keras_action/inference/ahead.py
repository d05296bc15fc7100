"""Preparing a model's next input while it works."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of them None. A thread makes each while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(lambda: next(items, None))
        while (ready := coming.result()) is not None:
            coming = pool.submit(lambda: next(items, None))
            yield ready
