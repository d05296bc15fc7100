import json

import keras
import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import keras_action as ka
from reference import synthetic
from tests.support import BACKEND, as_numpy, assert_close, python, randomize, without


@pytest.mark.skipif(BACKEND != "torch", reason="PyTorch counts the operations")
@pytest.mark.parametrize("name", ka.zoo.MODELS)
def test_listed_size_and_compute(name):
    builder = ka.zoo.get(name)
    model = builder()
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        logits = model(np.zeros((1, *model.input_shape[1:]), "uint8"))
    assert logits.shape == (1, 400)
    assert sum(np.prod(weight.shape) for weight in model.trainable_weights) == builder.parameters
    assert counter.get_total_flops() / 2e9 == pytest.approx(builder.gmac, abs=0.05)


def test_published_sizes():
    head = (400 - 174) * 2049
    assert (ka.zoo.tea_resnet50.parameters - head, ka.zoo.tea_resnet50.gmac) == (24_456_280, 34.5)
    unused_conv1_temp = 64 * 3 * 7 * 7 + 64
    assert ka.zoo.tdn_resnet50.parameters - head + unused_conv1_temp == 24_420_046


@pytest.mark.parametrize(
    ("name", "segments", "size"),
    [("tea_tiny", 1, 17), ("tdn_resnet18", 3, (32, 45)), ("me_resnet18", 2, (33, 20)), ("tsm_resnet18", 1, 32)],
)
def test_any_segments_and_size(name, segments, size):
    model = ka.zoo.get(name)(classes=3, num_segments=segments, image_size=size)
    assert type(model).fit is keras.Model.fit
    assert model.inputs[0].dtype == "float32"
    x = synthetic.clip(2, *model.input_shape[1:4])
    logits = model.predict_on_batch(x)
    assert logits.shape == (2, 3)
    assert_close(model.predict_on_batch(x[1:].astype("float32")), logits[1:])


@pytest.mark.any_backend
@pytest.mark.parametrize(
    ("name", "sees_order"), [("tsn_resnet18", False), ("tsm_resnet18", True), ("me_resnet18", True)]
)
def test_only_tsn_is_blind_to_order(name, sees_order):
    model, x = ka.zoo.get(name)(classes=3, image_size=32), synthetic.clip(1, 8, 32, 32)
    forward, backward = model.predict_on_batch(x), model.predict_on_batch(x[:, ::-1].copy())
    assert (np.abs(forward - backward).max() > 1e-4 * np.abs(forward).max()) == sees_order


def test_the_spec_survives_cloning_and_wrapping(tiny):
    spec = ka.ClipSpec.of(tiny)
    assert (spec.crop, spec.resize, spec.num_segments) == ((32, 32), (37, 37), 4)
    assert ka.ClipSpec.of(keras.models.clone_model(tiny)) == spec
    assert ka.ClipSpec.of(keras.Sequential([tiny, keras.layers.Softmax()])) == spec
    with pytest.raises(ka.UsageError, match="no ClipSpec"):
        ka.ClipSpec.of(keras.Sequential([keras.layers.Dense(1)]))


@pytest.mark.parametrize("other", sorted({"tensorflow", "jax", "torch"} - {BACKEND}))
def test_a_saved_model_loads_on_the_other_backends(other, tiny, tmp_path):
    randomize(tiny)
    tiny.save(tmp_path / "model.keras")
    x = synthetic.clip(2, 4, 32, 32)
    np.save(tmp_path / "x.npy", x)
    imports = "import keras, keras_action" if other < BACKEND else "import keras_action, keras"
    code = f"""{imports}, json, numpy
model = keras.saving.load_model("model.keras")
print(json.dumps([keras_action.ClipSpec.of(model).class_names, model.predict_on_batch(numpy.load("x.npy")).tolist()]))
"""
    names, logits = json.loads(python(code, cwd=tmp_path, KERAS_BACKEND=other))
    assert names == ["down", "left", "right", "up"]
    assert_close(np.array(logits), as_numpy(tiny(x)))


@pytest.mark.any_backend
def test_without_tensorflow_an_installed_backend_trains(clips, tmp_path):
    code = """import keras_action as ka, keras
run = ka.train(sys.argv[1], out="run", model="tea_tiny", size=16, segments=2, epochs=1)
print(keras.backend.backend(), len(ka.predict("run", sys.argv[1] + "/up/000.mp4")))
"""
    hidden = without("tensorflow", "jax")
    assert python(hidden + code, clips, cwd=tmp_path, KERAS_BACKEND=None, KERAS_HOME=str(tmp_path)) == "torch 4\n"


@pytest.mark.any_backend
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"classes": "abc"}, "not the string"),
        ({"classes": 0}, "at least one class"),
        ({"classes": ["a", "a"]}, "repeat"),
        ({"classes": 3, "class_names": ["a"]}, "3 classes, but there are 1 names"),
        ({"num_segments": 0}, "must be positive"),
        ({"weights": "imagenet"}, "it has none"),
        ({"sampling": "sparse"}, "'segments' or 'dense'"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ka.UsageError, match=message):
        ka.zoo.tea_tiny(**arguments)
