"""The manual's Python blocks and `keras-action` commands run as written, each page from top to bottom.

They run on a few small videos, with a two-layer stand-in for every backbone and for every download.
"""

import json
import re
import shlex
import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import keras
import numpy as np
import pytest

import keras_action as ka
from docs import write_api
from keras_action.demo.footage import moving_ball, write_video
from keras_action.training import run as run_module
from keras_action.weights.keras_files import is_keras_model
from tests.support import BACKEND, ROOT, small_backbone

PAGES = sorted((ROOT / "docs").glob("*.md"))


def _blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def stand_ins(monkeypatch, tmp_path):
    for builder in ka.zoo.MODELS.values():
        monkeypatch.setitem(vars(builder), "backbone", small_backbone)
    resolve, defaults = ka.zoo.Architecture.resolve, run_module.with_defaults

    def resolve_to_a_small_model(self, weights, num_segments):
        if isinstance(weights, str | Path) and not is_keras_model(Path(weights)):
            self(classes=2, num_segments=2, image_size=32).save(weights := tmp_path / "stand-in.keras")
        return resolve(self, weights, num_segments)

    def brief(recipe, device):
        return defaults(recipe.override(size=32, segments=2, epochs=1, batch_size=4, head_views=1), device)

    monkeypatch.setattr(ka.zoo.Architecture, "resolve", resolve_to_a_small_model)
    monkeypatch.setattr(run_module, "with_defaults", brief)
    monkeypatch.setattr(keras.applications, "MobileNetV2", partial(keras.applications.MobileNetV2, weights=None))
    monkeypatch.setattr("requests.post", _tensorflow_serving)


def _tensorflow_serving(url, timeout, **request):
    import tensorflow as tf

    serve = tf.saved_model.load("models/actions/1").signatures["serving_default"]
    logits = serve(**{name: tf.constant(value, tf.uint8) for name, value in request["json"]["inputs"].items()})[
        "logits"
    ]
    return SimpleNamespace(raise_for_status=lambda: None, json=lambda: {"outputs": logits.numpy().tolist()})


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    """The files that the manual supposes its reader to have."""
    folder, rng = tmp_path_factory.mktemp("reader"), np.random.default_rng(0)
    something = ka.Recipe.from_file(ROOT / "zoo" / "recipes" / "tdn_something.toml").flip
    for parts, names, count in (
        (("clips", "held_out", "fights/train", "fights/val"), ("serve", "volley"), 3),
        (("ssv2/train", "ssv2/val"), [name for pair in something for name in pair], 1),
    ):
        for path in (Path(part, name, f"{name}{n}_1.mp4") for part in parts for name in names for n in range(count)):
            write_video(folder / path, moving_ball((0, 1), rng)[:12])
    for name, part in (("train", "clips"), ("val", "held_out")):
        rows = [f"{path.relative_to(folder)},{path.parent.name}" for path in (folder / part).glob("*/*")]
        (folder / f"{name}.csv").write_text("\n".join(["video,label", *rows]))
    for name, repeats in (("new", 1), ("clip", 1), ("match", 5)):
        write_video(folder / f"{name}.mp4", np.concatenate([moving_ball((1, 0), rng)] * repeats))
    (folder / "labels.txt").write_text("serve\nvolley\n")
    for name in ("monday", "warm-up"):
        write_video(folder / f"{name}.mp4", moving_ball((1, 0), rng))
    shutil.copytree(folder / "clips", folder / "videos")
    (folder / "labels.csv").write_text("video,labels\nmonday.mp4,serve;volley\nwarm-up.mp4,\n")
    (folder / "truth.csv").write_text("video,label,start,end\nnew.mp4,serve,0,0.5\n")
    truth = {"new": {"subset": "test", "annotations": [{"label": "serve", "segment": [0, 0.5]}]}}
    (folder / "ground_truth.json").write_text(json.dumps({"database": truth}))
    (folder / "zoo").symlink_to(ROOT / "zoo")
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_runs(page, readers_files, stand_ins, cli, tmp_path):
    if ("tensorflow" if page.stem == "export" else "torch") != BACKEND:
        pytest.skip("each page runs on the backend where it is quickest")
    shutil.copytree(readers_files, tmp_path, symlinks=True, dirs_exist_ok=True)
    names = {"ka": ka, "keras": keras, "videos": ka.data.VideoSet.from_folder("clips")}
    if "--out run" not in page.read_text("utf-8"):
        Path("run").mkdir()
        ka.zoo.tsm_resnet18(None, ["serve", "volley"], 2, 32, clip_seconds=1).save("run/model.keras")
    for language, code in _blocks(page):
        assert language in ("python", "sh", "text"), "say what each block is; `text` is for what cannot be run"
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for program, *arguments in filter(None, (shlex.split(line, comments=True) for line in code.splitlines())):
                if program == "keras-action":
                    status, _, errors = cli(*arguments)
                    assert status == 0, errors


@pytest.mark.any_backend
def test_the_api_reference_is_current():
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == write_api.page(), "run python docs/write_api.py"


@pytest.mark.any_backend
@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES, *(ROOT / "zoo").glob("*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
