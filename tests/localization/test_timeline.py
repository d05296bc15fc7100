import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_action.localization import Timeline
from keras_action.localization.proposals import contrast, runs_above, soft_nms
from keras_action.localization.snippets import cut_snippets

pytestmark = pytest.mark.any_backend


def test_runs_and_their_contrast():
    activation = np.array([0.9, 0.1, 0.3, 0.8, 0.6, 0.0])
    runs = runs_above(activation, np.array([0.2, 0.5, 0.55]))
    assert runs.tolist() == [[0, 1], [2, 5], [3, 5]]
    np.testing.assert_allclose(contrast(activation, runs), [0.9 - 0.1, 1.7 / 3 - 0.05, 0.7 - 0.15])
    assert contrast(np.full(4, 0.5), np.array([[0, 4]])) == [0.5]


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9)), min_size=1))
def test_soft_nms_equals_the_plain_loop(pairs):
    spans, scores = np.cumsum(pairs, 1), np.random.default_rng(0).random(len(pairs))
    expected, left = scores.copy(), set(range(len(pairs)))
    while left:
        left.remove(best := max(left, key=expected.__getitem__))
        for other in left:
            first, second = set(range(*spans[best])), set(range(*spans[other]))
            expected[other] *= np.exp(-((len(first & second) / len(first | second)) ** 2) / 0.3)
    np.testing.assert_allclose(soft_nms(spans, scores), expected)


def _timeline(action, video_scores):
    edges = np.arange(len(action) + 1.0) ** 1.1
    return Timeline(("$a", "b"), np.c_[edges[:-1], edges[1:]], action.max(1), action, action, np.array(video_scores))


def test_a_person_sees_each_action_once_even_if_it_is_brief():
    action = np.random.default_rng(0).uniform(0, 0.2, (5000, 2))
    action[10:14, 0], action[14:16, 0], action[4000:4003, 1] = 0.95, 0.6, 0.95
    timeline = _timeline(action, [0.9, 0.01])
    first, second = timeline.confident()
    assert (first.label, first.start) == ("$a", pytest.approx(10**1.1))
    assert second[:3] == ("b", pytest.approx(4000**1.1), pytest.approx(4003**1.1))
    scores = [segment.score for segment in timeline.ranked()]
    assert len(scores) > 100 and scores == sorted(scores, reverse=True) and 0 < scores[-1] < scores[0] <= 1
    assert [axes.get_title("left") for axes in timeline.picture().figure.axes] == ["", "$a", "b"]


def test_a_segment_is_shown_without_its_faint_edges():
    action = np.zeros((10, 2))
    action[:7, 0] = 0.3, 0.9, 1, 1, 1, 0.9, 0.3
    timeline = _timeline(action, [1, 0])
    assert timeline.ranked()[0].start == 0
    assert [segment[1:3] for segment in timeline.confident()] == [(1, pytest.approx(6**1.1))]


def test_no_action_gives_no_segment():
    assert _timeline(np.full((9, 2), 0.1), [0.1, 0.05]).confident() == []
    silent = _timeline(np.zeros((1, 2)), [0, 0])
    assert silent.ranked() == [] and silent.picture("$$ {").encode().startswith(b"\x89PNG")


@given(st.lists(st.sampled_from([1 / 240, 0.04, 1 / 29.97, 0.5, 7.0]), max_size=60))
def test_snippets_tile_a_video_at_its_frames_true_times(gaps):
    times = np.cumsum([0.0, *gaps]).tolist()
    snippets = list(cut_snippets(((time, time) for time in times), 0.64))
    assert snippets[0].start == 0 and snippets[-1].end > times[-1]
    assert [snippet.end for snippet in snippets[:-1]] == [snippet.start for snippet in snippets[1:]]
    assert len(snippets) == len({(time + 0.001) // 0.64 for time in times})
    for snippet in snippets:
        assert snippet.frames == [time for time in times if snippet.start <= time <= snippet.end]
