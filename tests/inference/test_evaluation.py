import csv
import json
import shutil
from html.parser import HTMLParser

import keras
import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import keras_action as ka
from keras_action.data.clips import load_footage
from keras_action.inference.classifier import Classifier
from keras_action.inference.evaluation.report import write_report
from keras_action.inference.resizing import open_at_size
from keras_action.models.classifier import video_model
from keras_action.models.heads import Head
from tests.support import assert_close, randomize

NAMES = ["down", "left", "right", "up"]
HOSTILE = ["<img src=x onerror=alert(1)>", "=1+1", '"$x^2$" & $\\frac$', "@走る\x1b[2J"]


def linear(names=NAMES, seed=0, **fields):
    """A classifier with no framework, which is linear in the pixels."""
    spec = ka.ClipSpec.for_size(14, num_segments=2, class_names=names, **fields)
    kernel = np.random.default_rng(seed).normal(0, 0.001, (2 * 14 * 14 * 3, len(names or NAMES)))
    return Classifier(spec, lambda batch: (batch.reshape(len(batch), -1) - 80.0) @ kernel)


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.sources = [], [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


@pytest.mark.any_backend
def test_one_view_is_what_validation_sees(tiny, clips):
    randomize(tiny)
    videos = ka.data.VideoSet.from_folder(clips)
    expected = softmax(tiny.predict(videos.py_dataset(tiny, 4), verbose=0))
    result, labels = ka.evaluate(tiny, clips), np.arange(4).repeat(5)
    np.testing.assert_allclose(result.probabilities, expected, atol=1e-5)
    assert result.metrics["top1"] == np.mean(expected.argmax(axis=1) == labels)
    np.testing.assert_array_equal(result.confusion, confusion_matrix(labels, expected.argmax(axis=1)))


def two_streams(size):
    spec = ka.ClipSpec.for_size(size, num_segments=2, modality="both", flow_length=1)
    return video_model(lambda x: ka.layers.ConvNorm(4, 3, relu=True, name="conv")(x), spec, Head(), 3, 0.5, "small")


def image_model(size):
    layers = [keras.Input((size, size, 3)), keras.layers.Conv2D(4, 3), keras.layers.GlobalMaxPooling2D()]
    return keras.Sequential(layers)


@pytest.mark.parametrize(
    "build",
    [
        two_streams,
        lambda size: ka.zoo.from_image_model(image_model(size), preprocessing="tf", classes=3, num_segments=2),
    ],
    ids=["two streams", "image model"],
)
def test_another_size_is_the_model_built_at_that_size(build):
    model, larger = build(14), build(28)
    randomize(model)
    larger.set_weights(model.get_weights())
    resized, spec = open_at_size(model, 28), ka.ClipSpec.of(larger)
    rng = np.random.default_rng(0)
    batch = spec.as_input({k: rng.integers(256, size=(2, *s), dtype="uint8") for k, s in spec.input_shapes.items()})
    assert resized.spec == spec
    assert_close(resized.logits(batch), keras.ops.convert_to_numpy(larger.predict_on_batch(batch)))


@pytest.mark.any_backend
class TestOnOneBackend:
    @pytest.mark.filterwarnings("ignore:half of 10 crops")
    @pytest.mark.parametrize("names", [NAMES, None])
    def test_views_are_averaged_after_the_softmax_in_batches_of_one_shape(self, names, clips):
        model, shapes = linear(names), set()
        watched = Classifier(model.spec, lambda batch: shapes.add(batch.shape) or model.logits(batch))
        result = ka.evaluate(watched, clips, clips=2, crops=10, batch_size=7)
        for video, row in zip(result.videos, result.probabilities, strict=True):
            views = np.stack([view["clips"] for view in load_footage(video.open(), [model.spec], 2)[0].views(10)])
            np.testing.assert_allclose(row, softmax(model.logits(views)).mean(axis=0))
        assert shapes == {(7, 2, 14, 14, 3)}

    def test_three_crops_leave_nothing_of_the_frame_out(self, clips):
        seen = []
        model = Classifier(linear().spec, lambda batch: seen.extend(batch) or np.zeros((len(batch), 4)))
        ka.evaluate(model, clips, crops=3)
        np.testing.assert_array_equal(seen[0], ka.data.read_frames(clips / "down/000.mp4", [6, 18], short_side=14))

    def test_an_ensemble_is_matched_by_name_and_weighted(self, clips):
        a, b = linear(), linear(NAMES[::-1], seed=1)
        alone = [ka.evaluate(model, clips).probabilities for model in (a, b)]
        together = ka.evaluate([a, b], clips, weights=[1, 3]).probabilities
        np.testing.assert_allclose(together, alone[0] / 4 + alone[1][:, ::-1] * 3 / 4)

    def test_several_labels(self, clips, tmp_path):
        labels = [("down", "left"), ("left",), ("right",), ()]
        said = np.array([[9, -9, -9, -9], [-9, 8, -9, -9], [-9, -8, -9, 7], [1, -9, -8, -9]])
        model = Classifier(linear(multi_label=True).spec, lambda batch: said)
        videos = ka.data.VideoSet([(clips / f"up/00{n}.mp4", label) for n, label in enumerate(labels)], NAMES)
        result = ka.evaluate(model, videos, out=tmp_path)
        assert result.metrics["mAP"] == pytest.approx((1 + (1 + 2 / 4) / 2 + 1 / 4) / 3)
        pairs = {(0, 0), (1, 1), (1, 4), (2, 3), (4, 0)}
        assert set(map(tuple, np.argwhere(result.confusion).tolist())) == pairs and result.confusion.sum() == 5
        assert result.per_class["left"] == {
            "videos": 2,
            "predicted": 1,
            "recall": 0.5,
            "precision": 1,
            "average_precision": 0.75,
        }
        assert Page(tmp_path / "evaluation.html").tags.count("figure") == 3

    def test_names_stay_text(self, clips, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        files = ["=cmd|calc.mp4", "<script>alert(1)<.mp4", "a\udcff.mp4", "-b.mp4"]
        videos = [(shutil.copy(clips / "up/000.mp4", file), name) for file, name in zip(files, HOSTILE, strict=True)]
        model = Classifier(linear(HOSTILE).spec, lambda batch: np.roll(np.eye(4), 1, axis=1) * 5)
        ka.evaluate(model, ka.data.VideoSet(videos), out="out")

        page = Page(tmp_path / "out/evaluation.html")
        assert "script" not in page.tags and all(source.startswith("data:image/") for source in page.sources)
        assert {*HOSTILE[:3], "@走る\\x1b[2J", *files[:2], "a\\udcff.mp4"} <= set(page.texts)
        rows = list(csv.DictReader((tmp_path / "out/predictions.csv").read_text("utf-8-sig").splitlines()))
        assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())
        assert [rows[0][key] for key in ("video", "label", "prediction")] == ["'=cmd|calc.mp4", HOSTILE[0], "'=1+1"]

    def test_the_report_of_a_run_with_many_classes(self, clips, tmp_path):
        names = [f"class {number}" for number in range(400)]
        videos = ka.data.VideoSet([(clips / "up/000.mp4", name) for name in names], names)
        logits = 9 * np.eye(400)
        logits[7, 300] = 20
        history = {"loss": [3, 2, 1], "accuracy": [0, 0.5, 1], "val_loss": [2], "val_accuracy": [1], "val_epochs": [3]}
        write_report(linear(names), videos, logits, history, tmp_path / "report.html")
        page = Page(tmp_path / "report.html")
        assert {"Training", "99.8%", "Top-5", "class 7 (0%)", "class 300 (100%)"} <= set(page.texts)
        assert page.tags.count("figure") == 1 and (tmp_path / "report.html").stat().st_size < 1e6

    def test_unreadable_videos_are_never_dropped_silently(self, clips, tmp_path):
        (tmp_path / "bad.mp4").write_text("not a video")
        videos = ka.data.VideoSet([(clips / "up/000.mp4", "up"), (tmp_path / "bad.mp4", "up")])
        with pytest.raises(ka.VideoError, match=r"bad\.mp4"):
            ka.evaluate(linear(), videos)
        with pytest.warns(UserWarning, match=r"bad\.mp4"):
            assert ka.evaluate(linear(), videos, skip_bad=True).to_dict()["videos"] == 1

    @pytest.mark.parametrize(
        ("model", "options", "words"),
        [
            (linear(), {"crops": 5}, "1, 3 or 10"),
            (linear(), {"clips": 0}, "clips must be"),
            (linear(), {"size": 28}, "an export takes only size 14"),
            (linear(NAMES[:3]), {}, "labelled 'up'"),
            ([linear(), linear([*NAMES, "still"])], {}, "has the class 'still'"),
            ([linear(), linear(multi_label=True)], {}, "is multi-label"),
            ([linear(), linear()], {"weights": [1]}, "one weight for each"),
            (Classifier(linear(None).spec, lambda batch: np.zeros((len(batch), 9))), {}, "9 unnamed classes"),
            (Classifier(linear().spec, lambda batch: np.full((len(batch), 4), np.nan)), {}, "not numbers"),
        ],
    )
    def test_what_cannot_be_scored_is_refused(self, model, options, words, clips):
        with pytest.raises(ka.UsageError, match=words):
            ka.evaluate(model, clips, **options)

    def test_a_model_of_fixed_size_is_refused(self):
        start = [keras.Input((2, 14, 14, 3)), ka.layers.ClipPreprocessing(linear().spec)]
        with pytest.raises(ka.UsageError, match="cannot take size 28"):
            open_at_size(keras.Sequential([*start, keras.layers.Flatten(), keras.layers.Dense(4)]), 28)

    def test_the_command(self, cli, tiny, clips, tmp_path):
        (tmp_path / "run").mkdir()
        tiny.save(tmp_path / "run/model.keras")
        (tmp_path / "run/metrics.json").write_text(json.dumps({"history": {"loss": [2, 1], "accuracy": [0, 1]}}))
        status, out, _ = cli("evaluate", "run", clips)
        assert status == 0 and "Mean class accuracy" in out and "Top-5" not in out
        assert "Training" in Page(tmp_path / "evaluation/evaluation.html").texts

        (tmp_path / "val.csv").write_text(f"path,label,start,end\n{clips}/up/000.mp4,Up,0,0.5\n")
        status, out, _ = cli(*"evaluate run run val.csv --clips 2 --crops 3 --size 40 --json --out two".split())
        assert status == 0 and json.loads(out) == json.loads((tmp_path / "two/scores.json").read_text())
        assert json.loads(out).items() >= {"videos": 1, "clips": 2, "crops": 3, "sizes": [40, 40]}.items()
