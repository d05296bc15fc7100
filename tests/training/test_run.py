import dataclasses
import json

import keras
import numpy as np
import pytest
import safetensors.numpy

import keras_action as ka
from keras_action.training import run as run_module
from keras_action.training.device import Device
from keras_action.weights import published
from keras_action.weights.download import RemoteFile
from tests.support import BACKEND, ROOT, checkpoint, write_numbered_video

SMALL = {"model": "tea_tiny", "size": 16, "segments": 2, "epochs": 2}


@pytest.mark.parametrize("precision", ["float32", "mixed_float16"])
def test_a_run_saves_the_model_that_it_scores(precision, clips, tmp_path, capsys):
    train, val = ka.data.VideoSet.from_folder(clips).split(0.4)
    ka.train(train, val, out=tmp_path / "run", precision=precision, **SMALL)
    printed = capsys.readouterr()
    assert printed.out == "" and "epoch 2/2" in printed.err and keras.backend.backend() in printed.err
    assert sorted(path.name for path in (tmp_path / "run").iterdir()) == [
        "logs",
        "metrics.json",
        "model.keras",
        "report.html",
    ]
    assert keras.config.dtype_policy().name == "float32"

    model = keras.saving.load_model(tmp_path / "run" / "model.keras")
    assert {layer.compute_dtype for layer in model.layers} == {"float32"}
    assert ka.ClipSpec.of(model).clip_seconds == pytest.approx(24 / 25)
    right = [ka.predict(model, video.path)[0][0] == video.label for video in val]
    assert json.loads((tmp_path / "run" / "metrics.json").read_text())["top1"] == pytest.approx(np.mean(right))


@pytest.mark.skipif(BACKEND == "torch", reason="it does not trace")
def test_a_run_traces_once_to_train_and_once_to_score(small_model, clips, tmp_path, monkeypatch):
    traces, call = [], ka.layers.ConvNorm.call

    def counted(layer, clips, training=None):
        traces.extend([training] * (layer.name == "stem_conv"))
        return call(layer, clips, training)

    monkeypatch.setattr(ka.layers.ConvNorm, "call", counted)
    videos = list(ka.data.VideoSet.from_folder(clips))
    train, val = ka.data.VideoSet(videos[::2] + videos[1:6:2]), ka.data.VideoSet(videos[7::2])  # 13 and 7
    ka.train(train, val, out=tmp_path, **SMALL | {"model": small_model, "batch_size": 5})
    assert traces == [True, False]


@pytest.mark.any_backend
class TestOnOneBackend:
    def test_a_seed_repeats_a_run(self, clips, tmp_path):
        runs = [ka.train(clips, out=tmp_path, overwrite=True, seed=seed, **SMALL) for seed in (1, 1, 2)]
        first, again, other = (run.metrics["history"]["loss"] for run in runs)
        assert first == pytest.approx(again) and first != pytest.approx(other)

    def test_a_finished_run_is_kept_and_can_be_tuned_further(self, clips, tmp_path):
        ka.train(clips, out=tmp_path / "first", **SMALL)
        with pytest.raises(ka.UsageError, match="--overwrite"):
            ka.train(clips, out=tmp_path / "first", **SMALL)
        second = ka.train(clips, out=tmp_path / "second", weights=tmp_path / "first", epochs=1).model
        assert (second.name, second.input_shape) == ("tea_tiny", (None, 2, 16, 16, 3))

    def test_validation_on_training_videos_is_refused(self, clips, tmp_path):
        with pytest.raises(ka.UsageError, match="in both"):
            ka.train(clips, clips, out=tmp_path, **SMALL)

    def test_a_diverged_run_saves_nothing(self, clips, tmp_path):
        with pytest.raises(ka.UsageError, match="learning_rate"):
            ka.train(clips, out=tmp_path / "run", learning_rate=1e30, **SMALL)
        assert not list((tmp_path / "run").iterdir())

    def test_on_a_gpu_a_failed_download_gives_the_imagenet_command(self, clips, server, tmp_path, monkeypatch):
        gone = RemoteFile(f"{server.url}/gone", "0")
        record = dataclasses.replace(published.TSM_RESNET50[0], checkpoint=gone, labels=gone)
        builder = dataclasses.replace(ka.zoo.tsm_resnet50, video_weights=[record])
        monkeypatch.setitem(ka.zoo.MODELS, builder.name, builder)
        monkeypatch.setattr(run_module, "find_device", lambda: Device(True, "mixed_bfloat16", "a GPU"))
        with pytest.raises(ka.WeightsError, match="404") as caught:
            ka.train(clips, out=tmp_path, epochs=3)
        assert str(caught.value).endswith(f"keras-action train {clips} --epochs 3 --weights imagenet --out {tmp_path}")

    @pytest.mark.parametrize("path", sorted((ROOT / "zoo" / "recipes").glob("*.toml")), ids=lambda path: path.stem)
    def test_each_recipe_runs(self, path, tmp_path, real_data):
        recipe = ka.Recipe.from_file(path)
        names = ["a", "b"] if isinstance(recipe.flip, bool) else [name for pair in recipe.flip for name in pair]
        if not isinstance(recipe.flip, bool):
            labels = (real_data / "labels" / "something.txt").read_text().splitlines()
            assert [labels.index(name) for name in names] == [86, 87, 93, 94, 166, 167]
        for number, name in enumerate(names * 2):
            write_numbered_video(tmp_path / "data" / name / f"{number}.mp4", 10 + number)
        # Stand-ins with the published keys, so that nothing is downloaded.
        stand_in = (
            {"tea_resnet50": "res2net50_imagenet"}.get(recipe.model) if recipe.weights == "imagenet" else recipe.model
        )
        stand_in = None if recipe.model.startswith("actionvlad") else stand_in
        weights = tmp_path / "weights.safetensors" if stand_in else None
        if stand_in:
            safetensors.numpy.save_file(checkpoint(stand_in), weights)
        small = {"size": 32, "segments": 2, "batch_size": len(names), "epochs": 3}
        small |= {"num_clusters": 2} if recipe.head_epochs else {}
        metrics = ka.train(tmp_path / "data", out=tmp_path / "run", recipe=path, weights=weights, **small).metrics
        assert metrics["recipe"]["optimizer"] == recipe.optimizer
        assert np.isfinite(metrics["history"]["loss"]).all() and len(metrics["history"]["loss"]) == 3
