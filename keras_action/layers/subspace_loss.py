"""The losses of the action and context subspace method. Each gives one value for each video and stream.

They live beside the layers so that `import keras_action` registers them, and a compiled model loads.
"""

import math
from typing import Any

import keras
from keras import ops

from keras_action.layers.base import Tensor, register
from keras_action.layers.subspace_outputs import Outputs

TOP_SHARE = 8
_TINY = 1e-6
_TIME = 2


def group_snippets(out: Outputs, labels: Tensor, alpha: float) -> Tensor:
    """One-hot over `GROUPS`, (batch, 1, time, 4), and all zero where a stream is unsure.

    A video with no label is known to be background throughout.
    """
    attention = ops.sigmoid(ops.stop_gradient(out.attention)) * ops.max(labels, -1)[:, None, None]
    high, low = (ops.cast(side, "float32") * out.mask for side in (attention > 0.5 + alpha, attention < 0.5 - alpha))
    pairs = (high, high), (high, low), (low, high), (low, low)
    return ops.stack([rgb[:, :1] * flow[:, 1:] for rgb, flow in pairs], -1)


def attention_pooling_loss(out: Outputs, labels: Tensor, background_weight: float) -> Tensor:
    """What attention keeps is the video's classes, and what it drops is background.

    The classifier is linear, so the mean of its logits is its answer to the mean feature.
    """
    attention = ops.sigmoid(out.attention)
    kept, dropped = (ops.log_softmax(_mean(out.base, share * out.mask)) for share in (attention, 1 - attention))
    wanted = _with_background(labels)[:, None]
    return -ops.sum(wanted * kept, -1) / ops.sum(wanted, -1) - background_weight * dropped[..., 0]


def top_snippets_loss(out: Outputs, labels: Tensor) -> Tensor:
    """The mean of each class's top eighth, against the background's logit, says whether the video has it."""
    margins = ops.where(out.mask[..., None] > 0, out.base[..., 1:] - out.base[..., :1], -1e9)
    top = ops.top_k(ops.swapaxes(margins, -1, -2), (ops.shape(margins)[_TIME] + TOP_SHARE - 1) // TOP_SHARE)[0]
    counted = ops.cumsum(ops.ones_like(top), -1) <= ops.ceil(ops.sum(out.mask, -1) / TOP_SHARE)[..., None, None]
    logits = ops.sum(ops.where(counted, top, 0.0), -1) / ops.maximum(ops.sum(ops.cast(counted, "float32"), -1), 1.0)
    return ops.sum(_binary_entropy(labels[:, None], logits), -1)


def attention_guide_loss(out: Outputs, labels: Tensor) -> Tensor:
    """Attention follows the odds of the video's classes against background, so it cannot turn upside down.

    The odds count once for each class. Otherwise the classes' share stays small, and attention shrinks to its peaks.
    """
    logits = ops.stop_gradient(out.base)
    own = ops.where(labels[:, None, None] > 0, logits[..., 1:], -1e9)
    probability = ops.sigmoid(ops.logsumexp(own, -1) - logits[..., 0] + math.log(labels.shape[-1]))
    return _mean(ops.abs(ops.sigmoid(out.attention) - probability)[..., None], out.mask)[..., 0]


def triplet_loss(out: Outputs, groups: Tensor, margin: float) -> Tensor:
    """Context lies with background in the action subspace, and with action in the context subspace."""
    action, context, background = _three(groups)
    return _triplet(out.action_features, context, background, action, margin) + _triplet(
        out.context_features, action, context, background, margin
    )


def subspace_classification_loss(out: Outputs, labels: Tensor, groups: Tensor) -> Tensor:
    """A mean for each group, however few its snippets. Action is left free in the context subspace.

    Context counts half in the action subspace, since some of it is action that one stream missed.
    """
    action, context, background = _three(groups)
    classes = _with_background(labels)[:, None, None]
    nothing = _with_background(ops.zeros_like(labels))[:, None, None]
    terms = (
        (1.0, out.action, action, classes),
        (0.5, out.action, context, nothing),
        (1.0, out.action, background, nothing),
        (1.0, out.context, context, classes),
        (1.0, out.context, background, nothing),
    )
    return sum(weight * ops.sum(_mean(_binary_entropy(y, logits), group), -1) for weight, logits, group, y in terms)


def temporal_residual_loss(out: Outputs, groups: Tensor) -> Tensor:
    """Cross-entropy over the four groups, averaged over the snippets that are in one."""
    entropy = -ops.sum(groups * ops.log_softmax(out.groups), -1, keepdims=True)
    return _mean(entropy, ops.sum(groups, -1))[..., 0]


@register
class SubspaceLoss(keras.losses.Loss):
    """All of the above, from a localizer's output and multi-hot labels of shape (batch, classes).

    Padding, whether snippets or whole videos, changes nothing.

    Args:
        background_weight: The weight of the pull of dropped snippets to background.
        guide_weight: The weight of the pull of attention to the classes' probability.
        subspace_weight: The weight of the three subspace losses. 0 trains the base module alone.
        alpha: How far from a half both streams' attention must be for a snippet to join a group.
        margin: The triplet loss's margin, between unit vectors.
    """

    def __init__(
        self,
        background_weight: float = 0.1,
        guide_weight: float = 5.0,
        subspace_weight: float = 1.0,
        alpha: float = 0.2,
        margin: float = 1.0,
        name: str = "subspace_loss",
        reduction: str | None = "sum_over_batch_size",
    ) -> None:
        super().__init__(name=name, reduction=reduction, dtype="float32")
        self.background_weight, self.guide_weight = background_weight, guide_weight
        self.subspace_weight, self.alpha, self.margin = subspace_weight, alpha, margin

    def call(self, labels: Tensor, packed: Tensor) -> Tensor:
        out = Outputs.unpack(packed, labels.shape[-1])
        loss = attention_pooling_loss(out, labels, self.background_weight) + top_snippets_loss(out, labels)
        loss += self.guide_weight * attention_guide_loss(out, labels)
        if self.subspace_weight:
            groups = group_snippets(out, labels, self.alpha)
            loss += self.subspace_weight * (
                triplet_loss(out, groups, self.margin)
                + subspace_classification_loss(out, labels, groups)
                + temporal_residual_loss(out, groups)
            )
        real = ops.max(out.mask, (1, 2))
        return ops.sum(loss, 1) * real / ops.maximum(ops.mean(real), _TINY)

    def get_config(self) -> dict[str, Any]:
        fields = ("background_weight", "guide_weight", "subspace_weight", "alpha", "margin", "name", "reduction")
        return {name: getattr(self, name) for name in fields}


def _with_background(labels: Tensor) -> Tensor:
    return ops.concatenate([1 - ops.max(labels, -1, keepdims=True), labels], -1)


def _three(groups: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return groups[..., 0], groups[..., 1] + groups[..., 2], groups[..., 3]


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    """Over time. Zero where the weights are."""
    weights = weights[..., None]
    return ops.sum(values * weights, _TIME) / ops.maximum(ops.sum(weights, _TIME), _TINY)


def _binary_entropy(wanted: Tensor, logits: Tensor) -> Tensor:
    return ops.softplus(logits) - wanted * logits


def _triplet(features: Tensor, first: Tensor, second: Tensor, far: Tensor, margin: float) -> Tensor:
    means = (_mean(features, group) for group in (first, second, far))
    a, b, c = (mean / _length(mean)[..., None] for mean in means)
    close = _length(a - b)
    loss = ops.relu(close - _length(a - c) + margin) + ops.relu(close - _length(b - c) + margin)
    return loss * ops.max(first, -1) * ops.max(second, -1) * ops.max(far, -1)


def _length(vectors: Tensor) -> Tensor:
    """With a finite gradient at zero, which an empty group gives."""
    return ops.sqrt(ops.sum(ops.square(vectors), -1) + _TINY**2)
