import shutil
import sys

import numpy as np
import pytest
from PIL import Image

import keras_action as ka
from keras_action.cli import app
from tests.support import write_numbered_video

pytestmark = pytest.mark.any_backend


@pytest.fixture
def data(tmp_path):
    for count, name in enumerate(("a/1.mp4", "a/2.mp4", "b/1.mkv"), 100):
        write_numbered_video(tmp_path / "data" / name, count)
    return tmp_path / "data"


def test_every_kind_of_finding(data, tmp_path):
    (data / "a" / "bad.mp4").write_text("no video")
    (data / "b" / "cut.mkv").write_bytes((whole := (data / "b" / "1.mkv").read_bytes())[: len(whole) * 3 // 4])
    shutil.copy(data / "a" / "1.mp4", data / "b" / "copy.mp4")
    (tmp_path / "val.csv").write_text("video,label,start\ndata/a/2.mp4,c,1")
    report = ka.data.check(data, tmp_path / "val.csv", clips=0)
    assert (report.class_counts, report.val_counts) == ({"a": 2, "b": 3}, {"a": 0, "b": 0, "c": 1})
    assert [[video.path.name for video in group] for group in report.contradictions] == [["1.mp4", "copy.mp4"]]
    assert [trained.path.name for trained, _ in report.shared] == ["2.mp4"]
    for found, word in ((report.unreadable, "bad.mp4"), (report.damaged, "cut.mkv"), (report.class_problems, "'c'")):
        assert len(found) == 1 and word in found[0] and found[0] in str(report)
    assert not report.ok


def test_the_sheet_shows_the_models_input(data):
    spec = ka.ClipSpec.for_size(32, num_segments=3)
    report = ka.data.check(data, model=spec, quick=True)
    clips, _ = ka.data.VideoSet.from_folder(data).loader(spec).batch(0, 0)
    assert report.ok
    for axes, clip in zip(report.sheet.figure.axes, clips, strict=True):
        assert np.array_equal([frame[:, :32] for frame in np.hsplit(axes.images[0].get_array(), 3)], clip)


def test_the_command(data, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["keras-action", "check", "data", "--size", "32", "--clips", "2"])
    for status, text in ((0, "3 readable videos in 2 classes"), (1, "data/a/\\x1b.mp4")):
        with pytest.raises(SystemExit) as caught:
            app.run()
        assert (caught.value.code or 0) == status and text in capsys.readouterr().out
        (data / "a" / "\x1b.mp4").touch()
    assert Image.open(tmp_path / "check-sheet.png").format == "PNG"
