import json
import shutil

import numpy as np
import pytest

import keras_action as ka
from keras_action.localization import Features, Localizer, LocalizerRecipe, read_annotations, write_segments
from tests.localization.planted import CLASSES, planted
from tests.localization.small import small_model
from tests.support import BACKEND, ROOT, python, write_numbered_video

STORED = ROOT / "tests" / "stored" / "localizer1"


@pytest.mark.skipif(BACKEND != "tensorflow", reason="the demo runs on the default backend")
def test_the_demo_finds_its_actions(cli, tmp_path):
    status, out, _ = cli("demo", "--localize", "--out", "demo")
    assert status == 0 and "no action found\n  In truth: no action" in out
    figures = json.loads(cli("localize", "score", "demo/truth.csv", "demo/detections.json", "--json")[1])
    assert figures["mAP"]["0.5"] >= 0.9
    rows = cli("localize", "predict", "demo/run", "demo/val/001.mp4", "--format", "csv")[1].splitlines()
    assert [row.split(",")[1] for row in rows] == ["label", "red rolls"]


def test_what_format_1_stored_keeps_opening():
    localizer, features = Localizer.load(STORED), ka.localization.FeatureFolder(STORED / "features")["a"]
    np.testing.assert_allclose(localizer.timeline(features).action, np.load(STORED / "action.npy"), atol=1e-5)
    assert localizer.class_names == ("a", "b") and localizer.extractor.dtype["flow"].shape == (4,)


@pytest.mark.any_backend
class TestOnOneBackend:
    @pytest.fixture
    def i3d(self, tmp_path):
        """Twelve videos' features in `i3d`, and their ground truth."""
        rng, database = np.random.default_rng(0), {}
        (tmp_path / "i3d").mkdir()
        for number, labels in enumerate([CLASSES, ["a"], ["b"], []] * 3):
            features, truth = planted(labels, rng, 60, (4, 4))
            np.save(tmp_path / "i3d" / f"video_{number}.npy", np.c_[features.rgb, features.flow])
            annotations = [{"label": segment.label, "segment": segment[1:3]} for segment in truth]
            database[f"video_{number}"] = {"subset": "train" if number < 8 else "test", "annotations": annotations}
        (tmp_path / "truth.json").write_text(json.dumps({"database": database}))
        (tmp_path / "quick.toml").write_text("epochs = 60\nbatch_size = 4\nlearning_rate = 0.1\nwidth = 8")

    def test_from_public_features_to_a_score(self, cli, i3d, tmp_path):
        train = "localize train truth.json --features i3d --out run".split()
        assert cli(*train)[:2] == (0, "Saved a localizer of a, b in run\n")
        assert json.loads((tmp_path / "run" / "training.json").read_text())["rows"] == 8
        assert "--overwrite" in cli(*train)[2]

        predict = "localize predict run truth.json --subset test --features i3d".split()
        assert cli(*predict, "--out", "all.json")[0] == cli(*predict, "--out", "few.csv")[0] == 0
        few, ranked = (read_annotations(tmp_path / name).segments for name in ("few.csv", "all.json"))
        assert list(map(len, few.values())) == [2, 1, 1, 0] and len(ranked["video_8"]) > 2
        table = cli("localize", "score", "truth.json", "all.json", "--thresholds", "0.3,0.5", "--per-class")[1]
        assert [line.split() for line in table.splitlines()] == [
            ["IoU", "0.3", "0.5", "average"],
            *([name, "100.00", "100.00", "100.00"] for name in ("a", "b", "mAP")),
            ["4", "videos,", "2", "classes"],
        ]
        assert cli(*predict, "--format", "vtt", "--out", "subtitles", "--timeline", "pictures")[0] == 0
        assert (tmp_path / "subtitles" / "video_8.vtt").read_text().count("-->") == 2
        assert len(list((tmp_path / "pictures").glob("video_*.png"))) == 4

        assert "cannot read videos" in cli("localize", "predict", "run", "a.mp4")[2]
        with pytest.raises(ka.UsageError, match=r"widths \(3, 3\)"):
            Localizer.load(tmp_path / "run").predict(Features.evenly(np.ones((9, 3)), np.ones((9, 3))))

    def test_time_ranges_make_one_match_teach(self, cli, i3d, tmp_path):
        (tmp_path / "parts.csv").write_text("video,labels,start,end\nvideo_0,a,0,15\nvideo_0,b,0:15,\n")
        localizer = ka.localization.train("parts.csv", out="run", features="i3d", recipe="quick.toml")
        found = localizer.predict(ka.localization.FeatureFolder("i3d")["video_0"])
        assert [(segment.label, segment.end < 15) for segment in found] == [("a", True), ("b", False)]

    @pytest.mark.parametrize(
        ("rows", "message"),
        [
            ("video_0,a;b,,\nvideo_4,a;b,,", "every row has 'a'"),
            ("video_0,,,\nvideo_4,,,", "no row has a label"),
            ("video_0,a,0,375\nvideo_3,,,", "video_0 (0 s to 375 s): the video ends at 38.4 s"),
            ("video_0,a,,\nvideo_77,,,\nvideo_78,b,,", "video_77: no features of it"),
        ],
    )
    def test_lists_that_teach_nothing(self, rows, message, cli, i3d, tmp_path):
        (tmp_path / "list.csv").write_text(f"video,labels,start,end\n{rows}\n")
        status, _, error = cli("localize", "train", "list.csv", "--features", "i3d", "--out", "run")
        assert status == 1 and message in error

    def test_from_videos_to_a_localizer_that_carries_its_extractor(self, cli, tmp_path):
        small_model("both").save(tmp_path / "small.keras")
        for name, count in (("a", 40), ("b", 50), ("c", 60)):
            write_numbered_video(tmp_path / f"{name}.mp4", count)
        (tmp_path / "bad.mp4").write_text("no video")
        (tmp_path / "list.csv").write_text("video,labels\na.mp4,x;y\nb.mp4,\nc.mp4,y\nbad.mp4,x\n")
        with pytest.warns(UserWarning, match=r"left out: .*bad\.mp4"):
            trained = ka.localization.train("list.csv", out="run", model="small.keras", epochs=2)
        expected = trained.timeline(ka.localization.FeatureFolder("run/features")["a.mp4"])
        shutil.move("run/localizer", "moved")
        (tmp_path / "small.keras").unlink()
        np.testing.assert_allclose(Localizer.load("moved").timeline("a.mp4").action, expected.action, atol=1e-6)

        status, out, error = cli("localize", "predict", "moved", "bad.mp4", "a.mp4", "--ranked")
        assert status == 1 and "bad.mp4" in error and out.startswith("a.mp4\n")
        small_model("both", seed=1).save(tmp_path / "other.keras")
        status, out, error = cli("localize", "extract", "list.csv", "--model", "other.keras", "--out", "other")
        assert (status, out) == (1, "other has the features of 3 of these 4 videos\n")
        assert "holds features of" in cli("localize", "predict", "moved", "--features", "other")[2]
        with pytest.raises(ka.UsageError, match="the localizer learned those from"):
            trained.predict(ka.localization.FeatureFolder("other")["a.mp4"])
        with pytest.raises(ka.UsageError, match="holds other files"):
            trained.save(tmp_path)

    def test_scoring_loads_no_framework(self, tmp_path):
        write_segments({"a": [ka.localization.Segment("x", 0, 1)]}, tmp_path / "a.csv")
        code = "import atexit, sys, keras_action_launcher as k; atexit.register(lambda: print('keras' in sys.modules))"
        out = python(f"{code}; k.main()", "localize", "score", tmp_path / "a.csv", tmp_path / "a.csv")
        assert "100.00" in out and out.endswith("False\n")

    def test_recipes(self, tmp_path):
        recipes = [LocalizerRecipe.from_file(path) for path in (ROOT / "zoo" / "recipes" / "localize").glob("*.toml")]
        assert len(recipes) == 2
        with pytest.raises(ka.UsageError, match=r"no such setting; choose from .*alpha"):
            LocalizerRecipe.of(recipes[0], flip=True)
