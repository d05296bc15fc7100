"""Interrupted runs lose at most an epoch, and end where uninterrupted ones do."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import keras
import numpy as np
import pytest
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import keras_action as ka
from keras_action.models.heads import Head
from keras_action.training import progress
from keras_action.training.checkpoint import Checkpoint
from tests.support import ROOT, without

SMALL = {"size": 16, "segments": 2, "epochs": 3, "validate_every": 9, "verbose": False}


@pytest.fixture
def small(small_model):
    return {**SMALL, "model": small_model}


@pytest.fixture
def interrupt(monkeypatch):
    """Ctrl-C in the second step of the given epoch, once."""

    def arm(epoch, act=lambda _: signal.raise_signal(signal.SIGINT)):
        armed = [True]

        def on_step(self, step, logs=None):
            if armed and (self.epoch, step) == (epoch - 1, 1):
                armed.clear()
                act(self)

        monkeypatch.setattr(Checkpoint, "on_train_batch_begin", on_step)

    return arm


def _assert_same_weights(first, second):
    for a, b in zip(first.get_weights(), second.get_weights(), strict=True):
        np.testing.assert_allclose(a, b, rtol=0, atol=1e-6)


def _curve(run, part, name):
    return [(event.step, event.value) for event in EventAccumulator(str(run / "logs" / part)).Reload().Scalars(name)]


@pytest.mark.parametrize(
    "settings",
    [{"validate_every": 1}, {"precision": "mixed_float16", "pooling": "vlad", "num_clusters": 2, "head_epochs": 1}],
    ids=str,
)
def test_resuming_gives_the_weights_of_an_uninterrupted_run(settings, small, interrupt, clips, tmp_path):
    settings = small | {"epochs": 4} | settings
    whole = ka.train(clips, out=tmp_path / "whole", **settings)
    interrupt(epoch=3)
    with pytest.raises(KeyboardInterrupt):
        ka.train(clips, out=tmp_path / "run", **settings)
    assert not (tmp_path / "run" / "model.keras").exists()

    steps = []
    Checkpoint.on_train_batch_begin = lambda self, *_, **__: steps.append(self.epoch)
    resumed = ka.train(clips, out=tmp_path / "run", **settings)
    assert steps == [2, 2, 3, 3]
    _assert_same_weights(resumed.model, whole.model)
    history = resumed.metrics["history"]
    assert history["loss"] == pytest.approx(whole.metrics["history"]["loss"])
    assert _curve(tmp_path / "run", "train", "loss") == [
        (n, pytest.approx(x)) for n, x in enumerate(history["loss"], 1)
    ]
    assert _curve(tmp_path / "run", "validation", "accuracy")[-1] == (4, resumed.metrics["top1"])
    assert history["val_loss"] == pytest.approx(whole.metrics["history"]["val_loss"])


def test_a_nan_loss_keeps_the_last_good_epoch(small, clips, tmp_path, monkeypatch):
    check = progress.StopOnNaN.on_train_batch_end
    losses = iter([1.0, 1.0, float("nan")])
    with monkeypatch.context() as patch:
        patch.setattr(progress.StopOnNaN, "on_train_batch_end", lambda s, n, logs: check(s, n, {"loss": next(losses)}))
        with pytest.raises(ka.UsageError, match=r"lower the recipe's learning_rate.*from epoch 1.*last_good\.keras"):
            ka.train(clips, out=tmp_path, **small)
    assert sum(dict(ka.predict(tmp_path / "last_good.keras", clips / "up" / "000.mp4")).values()) == pytest.approx(1)
    assert len(ka.train(clips, out=tmp_path, learning_rate=1e-5, **small).metrics["history"]["loss"]) == 3
    assert not (tmp_path / "last_good.keras").exists()


@pytest.mark.any_backend
class TestOnOneBackend:
    def test_ten_kills_at_random_points(self, clips, tmp_path):
        code = f"""{without("tensorflow", "jax")}import os, keras_action as ka
small = ka.zoo.Architecture("small", lambda x: ka.layers.ConvNorm(4, 3, 2, relu=True, name="stem")(x), 0, 0)
ka.zoo.MODELS["small"] = small
train = lambda out: ka.train(sys.argv[1], out=out, model="small", size=16, segments=2, epochs=16, verbose=False)
train("whole")
for _ in sys.stdin:  # each attempt is a fork, which saves loading the backend again
    if not os.fork():
        print(os.getpid(), flush=True)
        try:
            train("run")
        finally:
            os._exit(0)
    os.wait()
    print("ended", flush=True)
"""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            [sys.executable, "-c", code, clips], cwd=tmp_path, env={**os.environ, "KERAS_BACKEND": "torch"}, **pipes
        ) as forker:

            def attempt(kill_after_epoch=None):
                print(file=forker.stdin, flush=True)
                child = int(forker.stdout.readline())
                if kill_after_epoch:
                    mark = tmp_path / "run" / "logs" / "train" / f"events.out.tfevents.epoch{kill_after_epoch:06}"
                    deadline = time.monotonic() + 120
                    while not mark.exists() and time.monotonic() < deadline:
                        time.sleep(0.001)
                    time.sleep(random.expovariate(50))  # the checkpoint is written just after the mark
                    os.kill(child, signal.SIGKILL)
                assert forker.stdout.readline() == "ended\n"

            for epoch in sorted(random.sample(range(1, 13), 10)):
                attempt(epoch)
                assert not (tmp_path / "run" / "model.keras").exists()
            attempt()
        _assert_same_weights(*(keras.saving.load_model(tmp_path / out / "model.keras") for out in ("whole", "run")))
        assert sorted(os.listdir(tmp_path / "run")) == sorted(os.listdir(tmp_path / "whole"))  # noqa: PTH208

    def test_a_full_disk_keeps_the_checkpoint(self, small, interrupt, clips, tmp_path):
        whole, limit = ka.train(clips, out=tmp_path / "whole", **small), resource.getrlimit(resource.RLIMIT_FSIZE)
        interrupt(epoch=2, act=lambda _: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limit[1])))
        try:
            with pytest.raises(ka.UsageError, match="make room, and the same command will resume"):
                ka.train(clips, out=tmp_path / "run", **small)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        assert sorted(path.name for path in (tmp_path / "run").iterdir()) == ["checkpoint.safetensors", "logs"]
        _assert_same_weights(ka.train(clips, out=tmp_path / "run", **small).model, whole.model)

    def test_only_the_same_run_resumes(self, small, interrupt, clips, tmp_path):
        interrupt(epoch=2)
        with pytest.raises(KeyboardInterrupt):
            ka.train(clips, out=tmp_path / "run", **small)
        with pytest.raises(ka.UsageError, match=r"unfinished run with epochs = 3.*--overwrite"):
            ka.train(clips, out=tmp_path / "run", **{**small, "epochs": 1})
        shutil.copytree(tmp_path / "run", tmp_path / "anew")
        anew = ka.train(clips, out=tmp_path / "anew", overwrite=True, learning_rate=0.1, **small)
        _assert_same_weights(anew.model, ka.train(clips, out=tmp_path / "fresh", learning_rate=0.1, **small).model)
        moved = shutil.copytree(clips, tmp_path / "moved")
        shutil.copytree(tmp_path / "run", tmp_path / "copy")
        assert len(ka.train(moved, out=tmp_path / "copy", **small).metrics["history"]["loss"]) == 3
        (moved / "up" / "000.mp4").unlink()
        with pytest.raises(ka.UsageError, match="unfinished run with other videos"):
            ka.train(moved, out=tmp_path / "run", **small)
        ka.train(moved, out=tmp_path / "run", overwrite=True, **{**small, "epochs": 1})
        assert [step for step, _ in _curve(tmp_path / "run", "train", "loss")] == [1]

    def test_an_interrupted_overwrite_keeps_the_finished_run(self, small, interrupt, clips, tmp_path):
        ka.train(clips, out=tmp_path, pooling="vlad", num_clusters=2, **small)
        interrupt(epoch=2)
        with pytest.raises(KeyboardInterrupt):
            ka.train(clips, out=tmp_path, overwrite=True, **small)
        assert Head.of(keras.saving.load_model(tmp_path / "model.keras")).pooling == "vlad"
        assert json.loads((tmp_path / "metrics.json").read_text())["recipe"]["pooling"] == "vlad"

    def test_two_runs_cannot_share_a_directory(self, small, clips, tmp_path):
        with FileLock(tmp_path / ".lock"), pytest.raises(ka.UsageError, match="another process"):
            ka.train(clips, out=tmp_path, **small)

    def test_a_damaged_checkpoint_is_named(self, small, clips, tmp_path):
        (tmp_path / "checkpoint.safetensors").write_text("junk")
        with pytest.raises(ka.UsageError, match=r"checkpoint\.safetensors: not a whole checkpoint"):
            ka.train(clips, out=tmp_path, **small)

    def test_a_stored_unfinished_run_resumes(self, small, clips, tmp_path):
        shutil.copy(ROOT / "tests" / "stored" / "checkpoint1.safetensors", tmp_path / "checkpoint.safetensors")
        first, *others = ka.train(clips, out=tmp_path, **small).metrics["history"]["loss"]
        assert first == 1.3866349458694458 and len(others) == 2
