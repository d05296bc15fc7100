"""Lists, several labels and unreadable files in a run."""

import shutil

import numpy as np
import pytest

import keras_action as ka
from keras_action.demo.footage import write_video

SMALL = {"model": "tea_tiny", "size": 16, "segments": 2, "epochs": 1, "verbose": False}


def test_several_labels_train_a_multi_label_model(small_model, tmp_path):
    rng, rows = np.random.default_rng(0), ["video,labels"]
    for number, lit in enumerate([(1, 0, 0), (0, 1, 0), (1, 1, 0)] * 10):
        write_video(tmp_path / f"{number}.mp4", (rng.uniform(0, 50, (2, 16, 16, 3)) + 200 * np.array(lit)).astype("u1"))
        rows.append(f'{number}.mp4,"{",".join(name for name, on in zip(("red", "green"), lit, strict=False) if on)}"')
    (tmp_path / "list.csv").write_text("\n".join(rows))
    settings = {**SMALL, "model": small_model, "epochs": 25, "validate_every": 25, "learning_rate": 0.05, "dropout": 0}
    assert ka.train(tmp_path / "list.csv", out=tmp_path / "run", **settings).metrics["mAP"] == 1
    only_red, both = (dict(ka.predict(tmp_path / "run", tmp_path / f"{number}.mp4")) for number in (0, 2))
    assert only_red["red"] > 0.5 > only_red["green"] and min(both.values()) > 0.5


@pytest.mark.any_backend
class TestOnOneBackend:
    def test_every_bad_file_is_listed_and_can_be_skipped(self, clips, tmp_path):
        data = shutil.copytree(clips, tmp_path / "data")
        (tmp_path / "val" / "up").mkdir(parents=True)
        (data / "up" / "000.mp4").rename(tmp_path / "val" / "up" / "000.mp4")
        for bad in (data / "left" / "empty.mp4", tmp_path / "val" / "up" / "blank.mp4"):
            bad.touch()
        with pytest.raises(ka.VideoError, match=r"(?s)empty\.mp4.*blank\.mp4.*--skip-bad"):
            ka.train(data, tmp_path / "val", out=tmp_path / "run", **SMALL)
        assert not (tmp_path / "run").exists()

        with pytest.warns(UserWarning, match="left out") as caught:
            metrics = ka.train(data, tmp_path / "val", out=tmp_path / "run", skip_bad=True, **SMALL).metrics
        assert (metrics["train_videos"], metrics["val_videos"]) == (19, 1)
        assert [f"left out {message}" for message in metrics["skipped"]] == [
            str(warning.message) for warning in caught if "left out" in str(warning.message)
        ]

    @pytest.mark.filterwarnings("ignore:left out")
    def test_skipping_never_empties_a_class(self, clips, tmp_path):
        data = shutil.copytree(clips, tmp_path / "data")
        for path in (data / "up").iterdir():
            path.write_text(path.name)
        with pytest.raises(ka.VideoError, match="no video of the class 'up'"):
            ka.train(data, out=tmp_path / "run", skip_bad=True, **SMALL)

    def test_one_list_gives_both_parts(self, cli, clips, tmp_path):
        rows = [
            f"{p.relative_to(clips)};{p.parent.name};{'val' if p.stem == '000' else 'train'}" for p in clips.glob("*/*")
        ]
        (tmp_path / "all.csv").write_text("\n".join(["video;label;split", *rows]))
        options = "--val all.csv --model tea_tiny --size 16 --epochs 1 --out run".split()
        status, out, err = cli("train", "all.csv", "--root", clips, *options)
        assert status == 0 and "16 videos in 4 classes, and 4 to score on" in err and "Top-1 on 4" in out
