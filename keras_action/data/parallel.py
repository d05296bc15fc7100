"""Doing one thing to each of very many videos, on every core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from keras_action.backend import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_on_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    size = min(len(items) // 1000 + 1, 32)  # a task for each item would fill the memory
    chunks = (items[first : first + size] for first in range(0, len(items), size))
    with ThreadPoolExecutor(usable_cores()) as pool:
        for results in pool.map(lambda chunk: [function(item) for item in chunk], chunks):
            yield from results
