"""Recipes, defaults, devices and batch norm."""

import os
import re

import numpy as np
import pytest

import keras_action as ka
from keras_action.training import device
from keras_action.training.defaults import with_defaults
from keras_action.training.freezing import freeze_norms
from keras_action.weights.assign import named_weights
from tests.support import ROOT

CPU, GPU = device.Device(False, "float32", "cpu"), device.Device(True, "mixed_bfloat16", "gpu")


def test_options_override_a_recipe_and_keep_its_meaning():
    recipe = ka.Recipe.from_file(ROOT / "zoo" / "recipes" / "tea_something.toml").override(
        epochs=10, batch_size=8, size=None
    )
    assert (recipe.model, recipe.epochs, recipe.size) == ("tea_resnet50", 10, 224)
    assert (recipe.decay_epochs, recipe.learning_rate) == ((6, 8, 9), 0.0025)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch = 3", "epoch = 3: no such setting"),
        ("batch_size = 0", "greater than 0"),
        ("epochs: 3", "not TOML"),
        ("flip = ['a']", "flip"),
    ],
)
def test_a_bad_recipe_is_explained(text, message, tmp_path):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(ka.UsageError, match=f"r.toml: .*{message}"):
        ka.Recipe.from_file(tmp_path / "r.toml")


@pytest.mark.parametrize(
    ("given", "hardware", "expected"),
    [
        ({}, CPU, ("tdn_resnet18", "imagenet", 112, "float32")),
        ({}, GPU, ("tsm_resnet50", "kinetics400", None, "mixed_bfloat16")),
        ({"weights": "imagenet"}, GPU, ("tsm_resnet50", "imagenet", None, "mixed_bfloat16")),
        ({"weights": "something_v2"}, CPU, ("tsm_resnet50", "something_v2", None, "float32")),
        ({"model": "tea_resnet50", "precision": "float32"}, GPU, ("tea_resnet50", "imagenet", None, "float32")),
        ({"model": "tea_tiny"}, CPU, ("tea_tiny", "none", None, "float32")),
    ],
)
def test_defaults_suit_the_hardware(given, hardware, expected):
    recipe = with_defaults(ka.Recipe(**given), hardware)
    assert (recipe.model, recipe.weights, recipe.size, recipe.precision) == expected


@pytest.mark.parametrize(
    ("usable", "capability", "visible", "precision", "words"),
    [
        (False, 9.0, "0", "float32", "Test Card is present, but .* cannot load CUDA: install"),
        (False, 9.0, "", "float32", "CUDA_VISIBLE_DEVICES hides it"),
        (True, 9.0, "0", "mixed_bfloat16", "^Test Card with"),
        (True, 7.5, "0", "mixed_float16", "^Test Card with"),
    ],
)
def test_a_gpu_is_used_or_explained(usable, capability, visible, precision, words, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho 'Test Card, {capability}'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(device, "_backend_has_gpu", lambda _: usable)
    found = device.find_device()
    assert (found.is_gpu, found.precision) == (usable, precision)
    assert re.search(words, found.description)


@pytest.mark.any_backend
@pytest.mark.parametrize(
    ("weights", "settings", "live"),
    [
        ("imagenet", {"batch_size": 16}, "."),
        ("imagenet", {}, "_me/"),
        ("imagenet", {"batch_norm": "freeze_but_first"}, "_me/|^stem"),
        ("video.pth", {}, "^stem"),
        ("video.pth", {"batch_norm": "train"}, "."),
        ("none", {"batch_norm": "freeze"}, "."),
    ],
)
def test_only_loaded_norms_are_frozen(weights, settings, live, tiny):
    means = {name: weight for name, weight in named_weights(tiny).items() if name.endswith("moving_mean")}
    for name, mean in means.items():
        if weights == "video.pth" or (weights == "imagenet" and "_me/" not in name):
            mean.assign(np.ones(mean.shape))
    freeze_norms(tiny, ka.Recipe(weights=weights, **settings))
    before = {name: mean.numpy() for name, mean in means.items()}
    tiny(np.random.default_rng(0).uniform(0, 255, (2, 4, 32, 32, 3)), training=True)
    moved = {name for name, mean in means.items() if not np.array_equal(mean.numpy(), before[name])}
    assert moved == {name for name in means if re.search(live, name)}
