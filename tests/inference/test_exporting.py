import numpy as np
import pytest

import keras_action as ka
from keras_action.inference import saved_model
from tests.support import BACKEND, randomize


def test_tdn_exports_and_answers_alike(clips, tmp_path):
    model = ka.zoo.tdn_resnet18(classes=["a", "b", "c"], num_segments=2, image_size=32)
    randomize(model)
    assert ka.export(model, tmp_path / "served") < 1e-4
    path = clips / "up" / "000.mp4"
    assert dict(ka.predict(tmp_path / "served", path)) == pytest.approx(dict(ka.predict(model, path)), abs=1e-4)
    assert [entry.name for entry in tmp_path.iterdir()] == ["served"]


@pytest.mark.skipif(BACKEND != "tensorflow", reason="the same on every backend, and quickest here")
def test_only_a_checked_export_replaces_the_last(tiny, tmp_path, monkeypatch):
    out = tmp_path / "served"
    ka.export(ka.zoo.tea_tiny(classes=2, num_segments=1, image_size=16), out)
    with monkeypatch.context() as patch:
        patch.setattr(saved_model, "load", lambda _: lambda clips: np.ones((len(clips), 4)))
        with pytest.raises(ka.ExportError, match="differs from the model"):
            ka.export(tiny, out)
    assert saved_model.read_spec(out).crop == (16, 16)
    ka.export(tiny, out)
    assert saved_model.read_spec(out) == ka.ClipSpec.of(tiny)


@pytest.mark.any_backend
def test_other_files_are_never_replaced(tiny, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for out in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(ka.UsageError, match="something other than an export"):
            ka.export(tiny, out)
    assert (tmp_path / "notes.txt").read_text() == "mine"
