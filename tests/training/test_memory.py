"""The ways to train in less memory give the updates of the plain way."""

import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.models.resnet import ResNet
from keras_action.training import run
from keras_action.training.device import Device
from keras_action.weights.assign import named_weights
from tests.support import randomize

SETTINGS = {"size": 16, "segments": 2, "epochs": 2, "dropout": 0, "validate_every": 9, "verbose": False}


def _one_block(x):
    x = ka.layers.ConvNorm(16, 3, 2, relu=True, name="stem_conv")(x)
    return ResNet(18)._block(x, 8, 1, "stage1_block1")


@pytest.fixture
def settings(clips, tmp_path, monkeypatch):
    monkeypatch.setitem(ka.zoo.MODELS, "block", ka.zoo.Architecture("block", _one_block, 0, 0))
    model = ka.zoo.get("block")(classes=4, num_segments=2, image_size=16)
    randomize(model)
    model.save(tmp_path / "start.keras")
    return SETTINGS | {"data": clips, "weights": tmp_path / "start.keras"}


def _assert_same_run(first, second):
    expected = named_weights(first.model)
    for name, weight in named_weights(second.model).items():
        np.testing.assert_allclose(weight.numpy(), expected[name].numpy(), rtol=1e-4, atol=2e-5, err_msg=name)
    assert second.metrics["history"]["loss"] == pytest.approx(first.metrics["history"]["loss"], rel=1e-4)


@pytest.mark.parametrize("modality", ["rgb", pytest.param("both", marks=pytest.mark.any_backend)])
def test_accumulating_equals_the_whole_batch(modality, settings, tmp_path):
    """With a warm-up, a drop, clipping and decay, and a last batch that is filled."""
    settings |= {"modality": modality, "flow_length": 1}
    settings |= {"batch_size": 6, "batch_norm": "freeze", "learning_rate": 0.01, "epsilon": 1e-3, "clip_norm": 0.1}
    settings |= {"weight_decay": 1, "warmup_fraction": 0.4, "decay_epochs": [1.4]}
    whole = ka.train(out=tmp_path / "whole", **settings)
    _assert_same_run(whole, ka.train(out=tmp_path / "parts", accumulation_steps=3, **settings))


def test_rematerializing_changes_neither_weights_nor_statistics(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "find_device", lambda: Device(True, "float32", "a GPU"))  # JAX refuses it on a CPU
    settings |= {"batch_norm": "train", "optimizer": "sgd", "learning_rate": 0.05}
    plain = ka.train(out=tmp_path / "plain", **settings)
    _assert_same_run(plain, ka.train(out=tmp_path / "twice", rematerialize=True, **settings))
    assert keras.saving.load_model(tmp_path / "twice" / "model.keras").get_layer("stage1_block1_conv1")


@pytest.mark.any_backend
def test_a_model_without_blocks_cannot_rematerialize(small_model, clips, tmp_path):
    with pytest.raises(ka.UsageError, match=r"no residual blocks.*accumulation_steps"):
        ka.train(clips, out=tmp_path, model=small_model, rematerialize=True, **SETTINGS)
