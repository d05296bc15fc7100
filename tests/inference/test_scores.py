import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from keras_action.inference.scores import accuracy_interval, score

pytestmark = [pytest.mark.any_backend, pytest.mark.filterwarnings("ignore::UserWarning")]
rngs = st.integers(0, 2**32).map(np.random.default_rng)


@given(st.integers(2, 60), st.integers(3, 12), rngs)
def test_figures_agree_with_scikit_learn_and_scipy(videos, classes, rng):
    logits, labels = rng.normal(size=(videos, classes)), rng.integers(classes, size=videos)
    best = logits.argmax(axis=1)
    interval = binomtest(int(np.sum(best == labels)), videos).proportion_ci(method="wilson")
    expected = {
        "top1": pytest.approx(metrics.accuracy_score(labels, best)),
        "top1_interval": pytest.approx(list(interval), abs=1e-6),
        "mean_class_accuracy": pytest.approx(metrics.balanced_accuracy_score(labels, best)),
    }
    if classes > 5:
        expected["top5"] = pytest.approx(metrics.top_k_accuracy_score(labels, logits, k=5, labels=range(classes)))
    assert score(logits, labels, groups=range(videos)) == expected


def test_a_model_that_says_nothing_gains_nothing_from_ties():
    figures = score(np.zeros((10, 10)), np.arange(10))
    assert (figures["top1"], figures["top5"]) == (0.1, 0.5)


def test_copies_from_one_recording_do_not_narrow_the_interval():
    right = np.arange(20) < 14
    assert accuracy_interval(right.repeat(9), np.arange(20).repeat(9)) == pytest.approx(accuracy_interval(right))


def test_map_leaves_out_a_class_that_no_video_has():
    logits = np.array([[3, 0, 9], [2, 2, 0], [1, 1, 0]])
    labels = np.array([[1, 0, 0], [0, 1, 0], [1, 0, 0]])
    assert score(logits, labels)["mAP"] == pytest.approx(((1 + 2 / 3) / 2 + 1) / 2)
