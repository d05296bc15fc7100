import re
import shutil

import pytest

import keras_action as ka
from tests.support import BACKEND, ROOT, python


@pytest.mark.skipif(BACKEND != "tensorflow", reason="the README's reader has the default backend")
def test_the_python_example_runs_as_written(clips, tmp_path):
    (tmp_path / "clips").symlink_to(clips)
    shutil.copy(clips / "up" / "000.mp4", tmp_path / "new.mp4")
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    assert "('up', 0." in python(example, cwd=tmp_path, TF_ENABLE_ONEDNN_OPTS=None)
    assert (tmp_path / "model.keras").is_file() and (tmp_path / "served" / "saved_model.pb").is_file()


@pytest.mark.any_backend
def test_the_manual_lists_every_setting_and_layer():
    training, models = ((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in ("training", "models"))
    assert [name for name in ka.Recipe.model_fields if f"`{name}`" not in training] == []
    assert [name for name in ka.layers.__all__ if f"`{name}(" not in models] == []
