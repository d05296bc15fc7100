"""Which feature maps of a model explain it."""

import math
from typing import NamedTuple

from keras.layers import ZeroPadding2D

from keras_action.clip_spec import INPUT_NAMES, Modality
from keras_action.errors import UsageError
from keras_action.models.graph import Graph, Step

_LEAST_SIDE = 3  # a coarser map cannot say where
_MOST_EXTRA_TOKENS = 5  # a class token and registers


class Target(NamedTuple):
    """A step, and the stream that it sees. After fusion, that is "both"."""

    stream: Modality
    step: Step


def find_targets(graph: Graph, layer: str | None) -> list[Target]:
    """The named layer in each stream that has it, or else each stream's last map that is fine enough."""
    targets: dict[int, Target] = {}
    for stream in graph.spec.streams:
        steps = graph.bottlenecks(INPUT_NAMES[stream])
        maps = [step for step in steps if grid(step) and not isinstance(step.operation, ZeroPadding2D)]
        if layer is None:
            found = [step for step in maps if min(grid(step) or ()) >= _LEAST_SIDE] or maps[:1]
        else:
            found = [step for step in graph.after(INPUT_NAMES[stream]) if f"/{step.path}".endswith(f"/{layer}")]
        for step in list(filter(grid, found))[-1:]:
            targets[id(step)] = Target("both" if id(step) in targets else stream, step)
    if not targets:
        lack = "feature maps" if layer is None else f"layer {layer!r} that gives feature maps"
        names = ", ".join(step.path for step in maps[-4:])
        raise UsageError(f"model {graph.model.name!r} has no {lack}" + (f"; try one of {names}" if names else ""))
    return list(targets.values())


def grid(step: Step) -> tuple[int, int] | None:
    """The height and width of the step's output, if it is a map for each frame or a square of tokens."""
    positions = step.outputs[0].shape[1 if step.folded else 2 : -1]
    if len(positions) == 2 and None not in positions and max(positions) > 1:
        return positions
    if len(positions) == 1 and step.folded and positions[0]:
        side = math.isqrt(positions[0])
        return (side, side) if side > 1 and positions[0] - side**2 <= _MOST_EXTRA_TOKENS else None
    return None
