import pytest

import keras_action as ka


@pytest.fixture
def small_model(monkeypatch):
    """The name of a zoo model with two one-layer stages, which compiles at once."""

    def backbone(x):
        x = ka.layers.ConvNorm(8, 3, 2, relu=True, name="stem_conv")(x)
        return ka.layers.ConvNorm(8, relu=True, name="stage1_conv")(x)

    monkeypatch.setitem(ka.zoo.MODELS, "small", ka.zoo.Architecture("small", backbone, 0, 0))
    return "small"
