"""Grad-CAM (Selvaraju et al., ICCV 2017) for each segment of a clip."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from keras import ops

from keras_action.clip_spec import ClipSpec, Modality
from keras_action.inference.explanation.gradients import gradient_of
from keras_action.inference.explanation.targets import Target, find_targets, grid
from keras_action.inference.probabilities import ends_in_softmax, probabilities
from keras_action.layers.base import Tensor
from keras_action.models.graph import Graph

_TINY = 1e-30


class GradCam:
    def __init__(self, graph: Graph, layer: str | None) -> None:
        self._graph, self.targets = graph, find_targets(graph, layer)
        self._cuts = [target.step.outputs[0] for target in self.targets]
        self._forward = graph.compiled([graph.output, *self._cuts])
        self._backward = gradient_of(self._evidence)

    def logits(self, batch: Any) -> np.ndarray:
        return self._forward(batch)[0]

    def __call__(self, batch: Any, number: int | None) -> tuple[int, float, dict[Modality, np.ndarray]]:
        """The class (by default the likeliest), its probability, and each stream's map for a batch of one.

        The maps have shape (segments, height, width), and their highest value is 1 unless all are 0.
        """
        spec = self._graph.spec
        outputs, *values = (np.array(value, "float32") for value in self._forward(batch))
        row = probabilities(outputs, spec)[0]
        number = int(row.argmax()) if number is None else number
        cuts = [ops.convert_to_tensor(value) for value in values]
        gradients = map(ops.convert_to_numpy, self._backward(cuts, batch, _class_weights(outputs, number, spec)))

        maps: dict[Modality, np.ndarray] = {}
        for target, features, slopes in zip(self.targets, values, gradients, strict=True):
            heat = np.maximum(_weigh(target, features, slopes), 0)
            if target.stream == "both" and len(heat) == 2 * spec.num_segments:  # early fusion
                maps |= zip(spec.streams, np.split(heat, 2), strict=True)
            else:
                maps[target.stream] = _by_segment(heat, spec.num_segments)
        highest = max(_TINY, *(heat.max() for heat in maps.values()))
        return number, float(row[number]), {stream: heat / highest for stream, heat in maps.items()}

    def _evidence(self, cuts: Sequence[Tensor], batch: Any, weights: np.ndarray) -> Tensor:
        given = [(symbol, ops.cast(cut, symbol.dtype)) for symbol, cut in zip(self._cuts, cuts, strict=True)]
        (outputs,) = self._graph.run(self._graph.feed(batch) + given, [self._graph.output])
        return ops.sum(ops.multiply(ops.cast(outputs, "float32"), weights))


def _class_weights(outputs: np.ndarray, number: int, spec: ClipSpec) -> np.ndarray:
    """How much each output counts. Where classes compete, what raises all their logits alike is evidence for none."""
    weights = np.zeros_like(outputs)
    weights[0, number] = 1
    if spec.multi_label or outputs.size == 1:
        return weights
    weights -= weights.mean()
    return weights / np.maximum(outputs, _TINY) if ends_in_softmax(outputs) else weights  # the slope of a logarithm


def _weigh(target: Target, features: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Each position's part in the evidence, of shape (time, height, width)."""
    height, width = grid(target.step) or (1, 1)
    frames, channels = features.shape[0 if target.step.folded else 1], features.shape[-1]
    features, slopes = (x.reshape(frames, -1, channels) for x in (features, slopes))
    features, weights = features[:, -height * width :], slopes[:, -height * width :].mean(axis=1)
    if not weights.any():  # the head reads only a class token
        weights = slopes.mean(axis=1)
    return np.einsum("tpc,tc->tp", features, weights).reshape(frames, height, width)


def _by_segment(heat: np.ndarray, segments: int) -> np.ndarray:
    """A model may pool over time, or keep each frame of a burst."""
    rows = heat.reshape(len(heat), -1).astype("float32")
    return cv2.resize(rows, (rows.shape[1], segments), interpolation=cv2.INTER_AREA).reshape(-1, *heat.shape[1:])
