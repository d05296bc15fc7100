"""A stratified split that keeps groups whole."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache

import numpy as np


def linked(groups: Sequence[Hashable], links: Iterable[tuple[int, int]]) -> list[Hashable]:
    """`groups`, with those joined that hold the two items of a link."""
    parent: dict[Hashable, Hashable] = {}

    def top(group: Hashable) -> Hashable:
        while group in parent:
            parent[group] = parent.get(parent[group], parent[group])
            group = parent[group]
        return group

    for one, other in links:
        if (a := top(groups[one])) != (b := top(groups[other])):
            parent[b] = a
    return [top(group) for group in groups]


def held_out_items(labels: Sequence[Sequence[str]], groups: Sequence[Hashable], fraction: float, seed: int) -> set[int]:
    """About `fraction` of each class, in whole groups. Every class keeps an item on the other side."""
    labels = [each or ("",) for each in labels]  # unlabelled items are shared out like a class
    members: dict[Hashable, list[int]] = defaultdict(list)
    for item, group in enumerate(groups):
        members[group].append(item)
    blocks = list(members.values())
    waiting = [blocks[i] for i in np.random.default_rng(seed).permutation(len(blocks))]
    totals = Counter(label for each in labels for label in each)
    targets = {label: max(round(fraction * total), 1) for label, total in totals.items()}
    taken: Counter[str] = Counter()
    held_out: set[int] = set()
    count = lru_cache(maxsize=4096)(lambda *names: Counter(names))

    def comes_closer(counts: Counter[str]) -> bool:
        gaps = [(targets[label] - taken[label], n, totals[label]) for label, n in counts.items()]
        return sum((abs(gap) - abs(gap - n)) / total for gap, n, total in gaps) > 0

    def adds_a_class(counts: Counter[str]) -> bool:
        return any(taken[label] == 0 for label in counts)

    def take(wanted: Callable[[Counter[str]], bool], candidates: list[list[int]]) -> None:
        for block in candidates:
            counts = count(*(label for item in block for label in labels[item]))
            if wanted(counts) and all(taken[label] + n < totals[label] for label, n in counts.items()):
                taken.update(counts)
                held_out.update(block)

    take(comes_closer, waiting)
    if len(taken) < len(totals):  # a class whose groups all overshoot its share still gets its smallest one
        take(adds_a_class, sorted(waiting, key=len))
    return held_out
