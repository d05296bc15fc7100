import gc
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_action as ka
from keras_action.localization import Segment, mean_average_precision, read_annotations, score
from keras_action.localization.metrics import THRESHOLDS, parse_thresholds

pytestmark = pytest.mark.any_backend
ACTIVITYNET = [0.69090799, 0.63127757, 0.54244938, 0.44589213, 0.33944366, 0.23279501, 0.12466103]


def plain_average_precision(truth, found, label, threshold):
    """The definition, one detection at a time."""
    targets = {video: [s for s in segments if s.label == label] for video, segments in truth.items()}
    ranked = sorted(((s, v) for v in found for s in found[v] if s.label == label), key=lambda pair: -pair[0].score)
    claimed, hits = set(), []
    for detection, video in ranked:
        ious = []
        for target in targets.get(video, []):
            shared = max(min(detection.end, target.end) - max(detection.start, target.start), 0)
            ious.append(shared / ((target.end - target.start) + (detection.end - detection.start) - shared))
        free = [n for n in np.argsort(ious)[::-1] if ious[n] >= threshold and (video, n) not in claimed]
        claimed.update((video, n) for n in free[:1])
        hits.append(bool(free))
    precision = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return sum(precision[place:].max() for place in np.flatnonzero(hits)) / sum(map(len, targets.values()))


def test_thumos14_gives_activitynets_figures(real_data):
    paths = real_data / "thumos14" / "ground_truth.json", real_data / "thumos14" / "detections.json"
    figures = mean_average_precision(*paths, THRESHOLDS, subset="test")
    # The evaluator breaks ties in IoU with a sort that differs between processors. The figures are from AVX2's.
    has = np._core._multiarray_umath.__cpu_features__
    same_ties = has.get("AVX2") and not has.get("AVX512_SKX")
    np.testing.assert_allclose(list(figures.values())[:2], ACTIVITYNET[:2], atol=1e-6 if same_ties else 3e-4, rtol=0)
    np.testing.assert_allclose(list(figures.values())[2:], ACTIVITYNET[2:], atol=1e-6, rtol=0)
    assert mean_average_precision(*(json.loads(path.read_text()) for path in paths)) == figures
    assert gc.isenabled()


def test_thumos14_text_files_agree_with_the_json(real_data):
    text = read_annotations(real_data / "thumos14" / "annotation_test")
    database = read_annotations(real_data / "thumos14" / "ground_truth.json").only("test")
    assert all(sorted(text.segments[video]) == sorted(segments) for video, segments in database.segments.items())
    assert len(score(text, real_data / "thumos14" / "detections.json").by_class) == 20


SPANS = st.lists(st.tuples(st.sampled_from("xyz"), st.sampled_from("ab"), st.integers(0, 12), st.integers(1, 6)))


def _by_video(spans, scores):
    videos = {name: [] for name in "xyz"}
    for (video, label, start, length), value in zip(spans, scores, strict=True):
        videos[video].append(Segment(label, start, start + length, value))
    return videos


@given(SPANS, SPANS, st.sampled_from([0.1, 0.5, 1.0]))
def test_it_follows_the_definition(true_spans, found_spans, threshold):
    true_spans += [("x", "a", 0, 2), ("y", "b", 3, 1)]
    truth = _by_video(true_spans, np.ones(len(true_spans)))
    found = _by_video(found_spans, np.random.default_rng(0).permutation(len(found_spans)))
    for label, row in score(truth, found, [threshold]).by_class.items():
        assert row[threshold] == pytest.approx(plain_average_precision(truth, found, label, threshold))


def test_a_case_by_hand():
    truth = {"a": [("run", 0, 10), ("run", 20, 30), ("jump", 0, 1), ("Ambiguous", 40, 50)], "b": []}
    found = {"clips/A.mp4": [("Run", 0, 5, 0.9), ("run", 0, 10, 0.7), ("run", 20, 30, 0.6)], "b": [("run", 0, 9, 0.8)]}
    scores = score(truth, found, [0.5, 0.6])
    assert scores.by_class == {"jump": {0.5: 0, 0.6: 0}, "run": {0.5: (1 + 2 / 4) / 2, 0.6: (2 / 4 + 2 / 4) / 2}}
    assert scores.mean == {0.5: 0.375, 0.6: 0.25}


def test_subsets():
    segment = {"label": "run", "segment": ["1", "2"]}
    truth = {"database": {name: {"subset": name, "annotations": [segment]} for name in ("train", "test")}}
    assert mean_average_precision(truth, {"test": [segment]}, [0.5]) == {0.5: 1}
    with pytest.warns(UserWarning, match="not in 'test'"):
        both = {"test": [segment], "train": [segment | {"score": 2}]}
        assert mean_average_precision(truth, both, [0.5], "test") == {0.5: 0.5}
    for subset, message in (("train", "none of its videos is in the subset"), ("val", "choose one of test, train")):
        with pytest.raises(ka.UsageError, match=message):
            score(truth, {"test": [segment]}, subset=subset)


@pytest.mark.parametrize(
    ("found", "message"),
    [
        ({"other": [("run", 0, 1)]}, "none of its videos"),
        ({"cam": [("run", 0, 1)]}, "could be 1/cam or 2/cam"),
        ({"x/solo": [], "y/solo": []}, "both match solo"),
        ({"solo": [("run", 2, 1)]}, "not after the end"),
        ({"solo": [("run", 0, 1, float("nan"))]}, "not a segment"),
        ({"solo": [{"label": "run"}]}, "no 'segment'"),
        ({"solo": [{"label": None, "segment": [0, 1]}]}, "give a label"),
        ([1], "no videos"),
    ],
)
def test_detections_that_cannot_be_scored(found, message):
    with pytest.raises(ka.UsageError, match=message):
        score({name: [("run", 0, 1)] for name in ("1/cam", "2/cam", "solo")}, found)


def test_thresholds():
    assert parse_thresholds("0.5:0.05:0.95") == [n / 100 for n in range(50, 100, 5)]
    assert parse_thresholds("0.3, 0.5") == [0.3, 0.5]
    for text in ("half", "0.1:0.7:0.1", "0.1:0:1", "50", "", "nan"):
        with pytest.raises(ka.UsageError, match="IoU thresholds"):
            score({}, {}, parse_thresholds(text))
