import csv
import json
import tracemalloc
from itertools import islice, pairwise

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_action as ka
from keras_action.cli import predicting
from keras_action.inference.classifier import Classifier
from tests.support import frame_numbers, numbered_frame, python, write_numbered_video

pytestmark = pytest.mark.any_backend
NAMES = ["early", "<b>a --> b</b>\n& c", "=late"]


def model(seen=None, **fields):
    """Says class 0 of frames 0 to 99, class 1 up to 199, and then class 2, by the numbers that they show."""

    def logits(batch):
        numbers = frame_numbers(batch[0])
        if seen is not None:
            seen.append(numbers)
        return 40 * np.bincount(np.array(numbers) // 100, minlength=3)[None] / len(numbers) - 15

    fields = {"num_segments": 5, "clip_seconds": 1.0, "class_names": NAMES, **fields}
    return Classifier(ka.ClipSpec(resize=(48, 64), crop=(48, 64), **fields), logits)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write_numbered_video(tmp_path_factory.mktemp("long") / "long.mp4", 250)


def frames(count):
    return np.stack([numbered_frame(number) for number in range(count)])


def test_a_long_video_is_windowed_by_default(recording):
    answer = ka.predict(model(), recording)
    assert isinstance(answer, list) and dict(answer) == pytest.approx(
        dict(zip(NAMES, (0.4, 0.4, 0.2), strict=True)), abs=0.03
    )
    assert [segment.label for segment in answer.segments] == NAMES
    assert [segment.end for segment in answer.segments] == pytest.approx([4, 8, 10], abs=0.26)


def test_a_short_video_or_a_window_of_0_is_one_clip(recording):
    seen = []
    for answer in (ka.predict(model(seen, clip_seconds=3), recording), ka.predict(model(seen), recording, window=0)):
        assert answer.windows is None and [segment[:2] for segment in answer.segments] == [(0, 10)]
    assert seen == [[25, 75, 125, 175, 225]] * 2


def test_a_model_that_records_no_clip_length_says_what_it_assumes():
    with pytest.warns(UserWarning, match="windows last 10 s"):
        assert ka.predict(model(clip_seconds=None), frames(50), fps=1).windows.length == 10


@pytest.mark.parametrize("rate", [25, 60, 240])
def test_files_arrays_and_streams_agree(rate, tmp_path):
    seen, length = [[], [], []], 50 / rate
    models = [model(log, num_segments=2, frames_per_segment=2) for log in seen]
    ka.predict(models[0], write_numbered_video(tmp_path / "a.mp4", 200, rate=rate), window=length, stride=length)
    list(ka.StreamClassifier(models[1], length, length, fps=rate).run(iter(frames(200))))
    ka.predict(models[2], frames(200), fps=rate, window=length, stride=length)
    step = max(round(rate / 25), 1)
    assert seen[0] == seen[1] and len(seen[0]) == 4
    assert np.abs(np.subtract(seen[0], seen[2])).max() < step
    assert all(b - a == step == d - c for a, b, c, d in seen[0])


@given(st.lists(st.sampled_from([0.04, 0.04, 0.04, 0.3, 5, 1e5]), max_size=40), st.floats(0.1, 2), st.floats(0.2, 1))
def test_every_frame_is_in_a_window_however_uneven_the_times(gaps, window, share):
    times = np.cumsum([0, *gaps])
    answers = list(ka.StreamClassifier(model(), window, window * share).run(zip(times + 7, frames(41), strict=False)))
    assert 0 < len(answers) <= len(times) and answers[0].start == 0 and answers[-1].end > times[-1]
    assert all(any(start - 0.002 <= time <= end + 0.002 for start, end, _ in answers) for time in times)


@given(st.integers(1, 250), st.floats(0.02, 30), st.floats(0.5, 1))
def test_timed_labels_cover_the_video(count, window, share):
    answer = ka.predict(model(num_segments=1), frames(count), window=window, stride=window * share)
    segments = answer.segments
    assert segments[0].start == 0 and segments[-1].end == pytest.approx(count / 25)
    assert all(a.end == b.start and a.label != b.label for a, b in pairwise(segments))
    assert all(s.start < s.end for s in segments) and sum(dict(answer).values()) == pytest.approx(1)


def test_several_labels_overlap(recording):
    answer = ka.predict(model(multi_label=True), recording, window=2, stride=1)
    assert [segment[:3] for segment in answer.segments] == [
        (0, 4.5, NAMES[0]),
        (3.5, 8.5, NAMES[1]),
        (7.5, 10, NAMES[2]),
    ]
    assert [score for _, score in answer] == pytest.approx([1, 1, 1])


def test_memory_does_not_grow_with_the_recording(tmp_path):
    peaks = []
    for count in (200, 2000):
        path = write_numbered_video(tmp_path / f"{count}.mp4", count, preset="ultrafast")
        tracemalloc.start()
        ka.predict(model(), path, window=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_the_command_writes_every_format(cli, recording, monkeypatch, tmp_path):
    monkeypatch.setattr(predicting, "open_quietly", lambda _: model())
    outs = [word for kind in ("vtt", "csv", "json", "mp4") for word in ("--out", f"labels.{kind}")]
    status, out, _ = cli("predict", "run", recording, "--window", 2, "--stride", 2, *outs)
    assert status == 0 and "  00:00:08.000  00:00:10.000  100.0%  =late\n" in out

    with av.open(tmp_path / "labels.vtt") as subtitles:
        cues = [(float(p.pts * p.time_base), bytes(p).decode()) for p in subtitles.demux() if p.size]
    assert cues == [(0, "early (100%)"), (4, "&lt;b&gt;a --&gt; b&lt;/b&gt;\\n&amp; c (100%)"), (8, "=late (100%)")]
    with (tmp_path / "labels.csv").open(encoding="utf-8-sig", newline="") as table:
        assert [row["label"] for row in csv.DictReader(table)] == [*NAMES[:2], "'=late"]
    (saved,) = json.loads((tmp_path / "labels.json").read_text())
    assert [saved] == json.loads(cli("predict", "run", recording, "--window", 2, "--stride", 2, "--json")[1])
    assert saved["segments"][0] == {"start": 0, "end": 4, "label": "early", "score": pytest.approx(1)}
    assert saved["predictions"][2] == {"label": "=late", "score": pytest.approx(0.2)}

    captioned = ka.data.read_frames(tmp_path / "labels.mp4")
    assert frame_numbers(captioned) == list(range(250)) and ka.data.probe(tmp_path / "labels.mp4").duration == 10
    corner = captioned[:, -22:, :38, 0] > 160  # inside the first bar, which is black in even frames
    assert corner[0].any() and (corner[0] != corner[98]).mean() < 0.02 < (corner[98] != corner[100]).mean()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--window -1", "window must be"),
        ("--window nan", "window must be"),
        ("--window 1 --stride 2", "nothing is skipped"),
        ("--out labels.srt", "end it in .vtt"),
        ("--out VIDEO", "long.mp4 exists"),
        ("VIDEO --out labels.vtt", "one video"),
    ],
)
def test_a_mistake_is_one_line(arguments, words, cli, recording, monkeypatch):
    monkeypatch.setattr(predicting, "open_quietly", lambda _: model())
    status, out, err = cli("predict", "run", recording, *(recording if w == "VIDEO" else w for w in arguments.split()))
    assert status == 1 and out == "" and err.count("\n") == 1 and words in err


def test_prediction_and_evaluation_import_nothing_heavy():
    code = """import sys, keras_action_launcher
import keras_action.cli.app, keras_action.inference.prediction, keras_action.inference.windows.live
print(*sorted({"keras", "matplotlib", "sklearn"} & sys.modules.keys()), end="|")
import keras_action.inference.evaluation.run, keras_action.inference.evaluation.report
print(*sorted({"keras", "tensorflow", "torch", "jax"} & sys.modules.keys()))"""
    assert python(code) == "|\n"


def test_a_stream_answers_as_frames_come_even_from_one_reused_array():
    seen, frame = [], numbered_frame(0)
    live = ka.StreamClassifier(model(seen))
    answers = {}
    for number in range(51):
        frame[:] = numbered_frame(number)
        answers[number] = live.push(frame)
    assert {number: answer[:2] for number, answer in answers.items() if answer} == {
        25: (0, 1),
        38: (0.5, 1.5),
        50: (1, 2),
    }
    assert seen[2] == [27, 32, 37, 42, 47] and answers[50].label == "early"
    with pytest.raises(ka.UsageError, match="rising times"):
        live.push(frame, 0.5)
    with pytest.raises(ka.UsageError, match="GiB"):
        ka.StreamClassifier(model(), window=1e6).push(frame)


def test_a_camera_gives_rgb_and_is_released(monkeypatch):
    class Camera:
        left, released = 3, False

        def isOpened(self):
            return True

        def read(self):
            self.left -= 1
            return self.left >= 0, np.full((4, 4, 3), (255, 0, 0), "uint8")

        def release(self):
            self.released = True

    camera = Camera()
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: camera)
    stream = ka.camera_frames()
    times, pictures = zip(*islice(stream, 3), strict=True)
    assert pictures[0][0, 0].tolist() == [0, 0, 255] and list(times) == sorted(set(times))
    with pytest.raises(ka.VideoError, match="stopped"):
        next(stream)
    assert camera.released
