"""What users saved with a released version keeps opening. Add a sample for each new format; change none."""

import keras
import numpy as np
import pytest

import keras_action as ka
from reference import synthetic
from tests.support import ROOT, assert_close


def test_format_1_model_with_every_layer():
    model = keras.saving.load_model(ROOT / "tests" / "stored" / "format1.keras")
    spec = ka.ClipSpec(2, 5, "dense", (37, 37), (32, 32), ("a", "b", "c"), fps=25.0, clip_seconds=2.5)
    assert ka.ClipSpec.of(model) == spec
    assert_close(model(synthetic.clip(1, 10, 32, 32)), np.load(ROOT / "tests" / "stored" / "format1_logits.npy"))


def test_format_2_model_with_two_streams_and_vlad():
    model = keras.saving.load_model(ROOT / "tests" / "stored" / "format2.keras")
    spec, x = ka.ClipSpec.of(model), synthetic.clip(1, 2, 16, 16)
    assert (spec.modality, spec.flow_length, spec.multi_label) == ("both", 3, True)
    assert_close(model({"clips": x, "flow": np.tile(x, 2)}), np.load(ROOT / "tests" / "stored" / "format2_logits.npy"))


def test_a_later_format_is_refused():
    with pytest.raises(ka.UsageError, match="upgrade keras-action"):
        ka.ClipSpec.from_dict({**ka.ClipSpec().to_dict(), "format_version": 99, "unknown": 1})
