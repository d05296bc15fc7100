"""Each loss against NumPy, written one video, stream and group at a time."""

import keras
import numpy as np
import pytest

from keras_action.layers import subspace_loss as losses
from keras_action.localization import Outputs, SubspaceLoss
from tests.support import as_numpy

CLASSES, TIME = 3, 20
HIGH, LOW, UNSURE = 2.0, -2.0, 0.5
# Each video's attention logits, for RGB and flow. Groups are missing from all but the first.
ATTENTION = [
    [(HIGH, HIGH), (HIGH, LOW), (LOW, HIGH), (LOW, LOW), (UNSURE, HIGH), (LOW, -UNSURE)] * 3,
    [(HIGH, HIGH), (LOW, LOW)] * 4,
    [(UNSURE, UNSURE)] * 9,
    [(HIGH, HIGH), (HIGH, LOW), (UNSURE, LOW)],
]
LABELS = np.array([[1, 0, 1], [0, 1, 0], [1, 0, 0], [0, 0, 0]], "float32")


@pytest.fixture(scope="module")
def packed():
    """The padding is noise."""
    rng = np.random.default_rng(0)
    packed = rng.normal(size=(len(LABELS), 2, TIME, 2 + 3 * (CLASSES + 1) + 4 + 2 * 5)).astype("float32")
    for video, attention in zip(packed, ATTENTION, strict=True):
        video[..., 0] = np.arange(TIME) < len(attention)
        video[:, : len(attention), 1] = np.transpose(attention) + rng.uniform(-0.2, 0.2, (2, len(attention)))
    return packed


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def binary_entropy(logits, wanted):
    return -(wanted * np.log(sigmoid(logits)) + (1 - wanted) * np.log(1 - sigmoid(logits))).sum(-1)


def groups_of(video):
    names = {(HIGH, HIGH): 0, (HIGH, LOW): 1, (LOW, HIGH): 2, (LOW, LOW): 3}
    return np.array([names.get(pair, -1) if LABELS[video].any() else 3 for pair in ATTENTION[video]])


def pooling(out, labels, groups):
    a = sigmoid(out.attention)
    kept, dropped = (softmax(np.average(out.base, 0, weights)) for weights in (a, 1 - a))
    return -np.log(kept[1 + np.flatnonzero(labels)] if labels.any() else kept[0]).mean() - 0.1 * np.log(dropped[0])


def top_snippets(out, labels, groups):
    margins = np.sort(out.base[:, 1:] - out.base[:, :1], 0)
    return binary_entropy(margins[-int(np.ceil(len(margins) / 8)) :].mean(0), labels)


def guide(out, labels, groups):
    p = softmax(out.base)
    own = CLASSES * p[:, 1:] @ labels
    return np.abs(sigmoid(out.attention) - own / (own + p[:, 0])).mean()


def triplet(out, labels, groups):
    members = groups == 0, (groups == 1) | (groups == 2), groups == 3
    if not all(map(np.any, members)):
        return 0

    def term(features, *order):
        a, b, far = (features[members[n]].mean(0) / np.linalg.norm(features[members[n]].mean(0)) for n in order)
        return sum(max(np.linalg.norm(a - b) - np.linalg.norm(near - far) + 1, 0) for near in (a, b))

    return term(out.action_features, 1, 2, 0) + term(out.context_features, 0, 1, 2)


def classification(out, labels, groups):
    classes, background, context = np.r_[0, labels], np.eye(CLASSES + 1)[0], (groups == 1) | (groups == 2)
    terms = [(out.action[groups == 0], classes), (out.action[context], background), (out.context[context], classes)]
    terms += [(out.action[groups == 3], background), (out.context[groups == 3], background)]
    return np.dot([1, 0.5, 1, 1, 1], [binary_entropy(x, wanted).mean() if len(x) else 0 for x, wanted in terms])


def residual(out, labels, groups):
    return np.mean([-np.log(softmax(out.groups[t])[group]) for t, group in enumerate(groups) if group >= 0] or [0])


def in_numpy(loss, packed):
    def one(video, stream):
        out = Outputs.unpack(packed[video, stream, : len(ATTENTION[video])].astype("float64"), CLASSES)
        return loss(out, LABELS[video], groups_of(video))

    return np.array([[one(video, stream) for stream in (0, 1)] for video in range(len(LABELS))])


IN_KERAS = {
    pooling: lambda out, labels, groups: losses.attention_pooling_loss(out, labels, 0.1),
    top_snippets: lambda out, labels, groups: losses.top_snippets_loss(out, labels),
    guide: lambda out, labels, groups: losses.attention_guide_loss(out, labels),
    triplet: lambda out, labels, groups: losses.triplet_loss(out, groups, 1.0),
    classification: losses.subspace_classification_loss,
    residual: lambda out, labels, groups: losses.temporal_residual_loss(out, groups),
}


@pytest.mark.parametrize("loss", IN_KERAS)
def test_each_loss(loss, packed):
    out, labels = Outputs.unpack(keras.ops.array(packed), CLASSES), keras.ops.array(LABELS)
    actual, expected = IN_KERAS[loss](out, labels, losses.group_snippets(out, labels, 0.2)), in_numpy(loss, packed)
    assert expected[0].all()
    np.testing.assert_allclose(as_numpy(actual), expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("subspace_weight", [0, 2])
def test_their_sum_ignores_a_video_that_is_all_padding(subspace_weight, packed):
    weights = dict(zip(IN_KERAS, (1, 1, 5, *[subspace_weight] * 3), strict=True))
    expected = sum(weight * in_numpy(loss, packed) for loss, weight in weights.items()).sum(1).mean()
    one_more = np.concatenate([LABELS, 0 * LABELS[:1]]), np.concatenate([packed, 0 * packed[:1]])
    assert float(SubspaceLoss(subspace_weight=subspace_weight)(*one_more)) == pytest.approx(expected, rel=1e-4)
