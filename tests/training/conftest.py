import pytest

import keras_action as ka
from tests.support import small_backbone


@pytest.fixture
def small_model(monkeypatch):
    """The name of a zoo model which compiles at once."""
    monkeypatch.setitem(ka.zoo.MODELS, "small", ka.zoo.Architecture("small", small_backbone, 0, 0))
    return "small"
