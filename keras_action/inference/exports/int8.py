"""How much of a model goes to 8 bits, and how well the result agrees with it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from keras_action.inference.exports.formats import Batch, Runner

# Rounding in early layers harms most, so a sensitive model keeps ever more of its depth in float.
_FLOAT_DEPTHS = (0.0, 0.55, 0.8)
# The mean error as a share of the mean logit. Between two classes, this changes about one answer in 60.
_MOST_NOISE = 0.05
_CLIPS_TO_CHOOSE_ON = 40

Node = tuple[str, str, Sequence[str]]  # its name, its type, and the names of the nodes that feed it
# As ONNX, OpenVINO and LiteRT name them.
_CONVOLUTIONS = {"Conv", "Convolution", "GroupConvolution", "CONV_2D", "DEPTHWISE_CONV_2D"}
_SIGMOIDS = {"Sigmoid", "LOGISTIC"}


@dataclass(frozen=True)
class Plan:
    """Ranges come from `clips`. The first `float_depth` of the network, from 0 to 1, stays in float."""

    clips: Sequence[Batch]
    float_depth: float

    def kept_in_float(self, nodes: Iterable[Node]) -> list[str]:
        """The names of the early nodes, the head's and the gates', from a graph's nodes with inputs first.

        The head leads to no convolution: ActionVLAD's assignment logits reach thousands there. A gate ends
        in a sigmoid, and takes small differences of large numbers. Both cost little.
        """
        nodes = list(nodes)
        depths: dict[str, int] = {}
        for name, kind, sources in nodes:
            depths[name] = (kind in _CONVOLUTIONS) + max((depths.get(source, 0) for source in sources), default=0)
        backbone = _feeding(nodes, {name for name, kind, _ in nodes if kind in _CONVOLUTIONS})
        gate_ends = backbone & {name for name, kind, _ in nodes if kind in _SIGMOIDS}
        ungated = _feeding([node for node in nodes if node[0] not in gate_ends], depths.keys() - backbone) - gate_ends
        last_float = self.float_depth * max(depths.values())
        return [name for name in depths if name not in backbone or name not in ungated or depths[name] <= last_float]


def _feeding(nodes: Sequence[Node], targets: set[str]) -> set[str]:
    """`targets`, and all that leads to them."""
    found = set(targets)
    for name, _, sources in reversed(nodes):
        if name in found:
            found.update(sources)
    return found


@dataclass(frozen=True)
class Agreement:
    """int8 gave the float model's answer on `same` of `videos`.

    Attributes:
        calibrated: How many videos set the ranges.
        held_out: Whether `videos` are other ones.
        float_depth: The share of the network's depth, from its input, that stayed in float.
    """

    same: int
    videos: int
    calibrated: int
    held_out: bool
    float_depth: float

    @property
    def share(self) -> float:
        return self.same / self.videos

    def __str__(self) -> str:
        which = f"other than the {self.calibrated} that it was" if self.held_out else "that it was also"
        return (
            f"int8 agrees with the float model on {self.same} of {self.videos} videos ({self.share:.1%}), "
            f"{which} calibrated on"
        )


def quantize(
    write: Callable[[Plan], Runner], in_float: Runner, clips: Sequence[Batch], multi_label: bool
) -> tuple[Runner, Plan]:
    """Write the fastest plan that keeps the logits of the calibration clips, or else the most careful."""
    sample = clips[:_CLIPS_TO_CHOOSE_ON]
    expected = _decisive(logits_of(in_float, sample), multi_label)
    for float_depth in _FLOAT_DEPTHS:
        plan = Plan(clips, float_depth)
        run = write(plan)
        error = _decisive(logits_of(run, sample), multi_label) - expected
        if np.abs(error).mean() <= _MOST_NOISE * np.abs(expected).mean():
            break
    return run, plan


def logits_of(run: Runner, clips: Sequence[Batch]) -> np.ndarray:
    """The first clip goes alone and the others in pairs, so that two batch sizes are tried."""
    batches = (list(clips[max(first, 0) : first + 2]) for first in range(-1, len(clips), 2))
    return np.concatenate([run({name: np.concatenate([clip[name] for clip in b]) for name in b[0]}) for b in batches])


def count_same(logits: np.ndarray, expected: np.ndarray, multi_label: bool) -> int:
    """Clips with the same best class or, for a multi-label model, the same classes above one half."""
    same = (logits > 0) == (expected > 0) if multi_label else logits.argmax(-1) == expected.argmax(-1)
    return int(same.reshape(len(same), -1).all(axis=1).sum())


def _decisive(logits: np.ndarray, multi_label: bool) -> np.ndarray:
    """A softmax ignores what all of a clip's logits share."""
    return logits if multi_label else logits - logits.mean(axis=-1, keepdims=True)
