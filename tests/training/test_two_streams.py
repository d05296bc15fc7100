"""Two streams from building to serving."""

import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.data.clips import load_batch_of_one
from keras_action.data.video import video_file
from keras_action.weights.assign import named_weights
from tests.support import BACKEND, assert_close, randomize

NAMES = ["down", "left", "right", "up"]
SMALL = {"classes": NAMES, "num_segments": 2, "image_size": 16, "flow_length": 2}


@pytest.fixture
def build(small_model):
    return ka.zoo.get(small_model)


@pytest.mark.parametrize(("fusion", "width"), [("late", 8), ("concat", 16), ("early", 8)])
def test_each_fusion_fits_saves_and_predicts(fusion, width, build, clips, tmp_path):
    model = build(modality="both", fusion=fusion, pooling="vlad", num_clusters=3, **SMALL)
    videos, path = ka.data.VideoSet.from_folder(clips), clips / "up" / "000.mp4"
    ka.fit_centers(model, videos, max_clips=4)
    before = {name: weight.numpy() for name, weight in named_weights(model).items()}
    assert {value.shape for name, value in before.items() if name.endswith("centers")} == {(3, width)}
    model.compile(keras.optimizers.Adam(), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.fit(videos.dataset(model, 10, training=True, flip=[("left", "right")]), verbose=0)
    for stream in ("rgb", "flow"):
        name = f"{stream}_stream/stem_conv/kernel"
        assert not np.array_equal(named_weights(model)[name].numpy(), before[name])

    model.save(tmp_path / "model.keras")
    expected = pytest.approx(dict(ka.predict(model, path)), abs=1e-5)
    assert dict(ka.predict(build(tmp_path / "model.keras"), path)) == expected
    if BACKEND != "torch" or fusion == "late":  # from torch, each export starts TensorFlow
        ka.export(tmp_path / "model.keras", tmp_path / "served")
        assert dict(ka.predict(tmp_path / "served", path)) == expected


def test_flow_alone_learns_direction(small_model, clips, tmp_path):
    settings = {"size": 32, "segments": 2, "flow_length": 2, "epochs": 15, "validate_every": 15, "dropout": 0}
    run = ka.train(clips, out=tmp_path, model=small_model, modality="flow", learning_rate=0.05, **settings)
    assert run.metrics["top1"] == 1


def test_late_fusion_weighs_raw_logits(build, clips, cli):
    rgb = ka.zoo.Architecture("bursts", build.backbone, 0, 0, frames_per_segment=5)(**{**SMALL, "flow_length": 7})
    flow, video = build(modality="flow", pooling="vlad", num_clusters=2, **SMALL), video_file(clips / "up" / "000.mp4")
    for name, model in (("rgb", rgb), ("flow", flow)):
        randomize(model)
        model.save(f"{name}.keras")
    assert cli("fuse", "rgb.keras", "flow.keras", "--out", "both.keras")[0] == 0
    models = rgb, flow, keras.saving.load_model("both.keras"), ka.zoo.late_fusion(rgb, flow, (3, 1))
    a, b, default, other = (model.predict_on_batch(load_batch_of_one(video, ka.ClipSpec.of(model))) for model in models)
    assert_close(default, (a + 2 * b) / 3, 1e-5)
    assert_close(other, (3 * a + b) / 4, 1e-5)


@pytest.mark.any_backend
class TestOnOneBackend:
    @pytest.mark.parametrize(
        ("changes", "message"),
        [
            ({"classes": NAMES[::-1]}, "differ in class_names"),
            ({"num_segments": 3}, "differ in num_segments"),
            ({"classes": 2}, "same classes"),
            ({"modality": "rgb"}, "then the flow model"),
        ],
    )
    def test_models_that_do_not_match_are_not_fused(self, changes, message, build):
        with pytest.raises(ka.UsageError, match=message):
            ka.zoo.late_fusion(build(**SMALL), build(**{**SMALL, "modality": "flow", **changes}))

    def test_weights_cross_between_layouts(self, build, tmp_path):
        source = build(**SMALL)
        randomize(source)
        source.save(tmp_path / "rgb.keras")
        kernel = named_weights(source)["stem_conv/kernel"].numpy()
        both = build(tmp_path / "rgb.keras", classes=2, modality="both", pooling="vlad")
        np.testing.assert_array_equal(named_weights(both)["rgb_stream/stem_conv/kernel"].numpy(), kernel)
        spread = np.stack([kernel.mean(axis=2)] * 4, axis=2)
        np.testing.assert_allclose(named_weights(both)["flow_stream/stem_conv/kernel"].numpy(), spread)
        with pytest.raises(ka.UsageError, match="give `classes` for a new one"):
            build(tmp_path / "rgb.keras", modality="flow")

        randomize(both)
        both.save(tmp_path / "both.keras")
        flow = build(tmp_path / "both.keras", classes=2, modality="flow")
        assert_close(flow.get_layer("stem_conv").kernel, named_weights(both)["flow_stream/stem_conv/kernel"].numpy())
        flow.save(tmp_path / "flow.keras")
        with pytest.raises(ka.WeightsError, match="flow alone"):
            build(tmp_path / "flow.keras", classes=2, modality="rgb")

    @pytest.mark.parametrize(
        ("name", "arguments", "message"),
        [
            ("tdn_resnet18", {"modality": "flow"}, "takes no flow"),
            ("tea_tiny", {"fusion": "early"}, "for two streams"),
            ("tea_tiny", {"num_clusters": 8}, "for VLAD"),
            ("tea_tiny", {"modality": "depth"}, "'rgb', 'flow' or 'both'"),
            ("tea_tiny", {"modality": "flow", "flow_length": 0}, "from 1 to 64"),
        ],
    )
    def test_bad_arguments(self, name, arguments, message):
        with pytest.raises(ka.UsageError, match=message):
            ka.zoo.get(name)(**arguments)


def test_plain_keras_forgets_the_last_gradient_in_both_streams(small_model, tmp_path):
    ka.zoo.get(small_model)(classes=2, num_segments=2, image_size=16, modality="both", dropout=0).save(
        tmp_path / "m.keras"
    )
    model = keras.saving.load_model(tmp_path / "m.keras")
    model.compile(keras.optimizers.SGD(1.0), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    rng, start = np.random.default_rng(0), model.get_weights()
    clips = {
        name: rng.integers(256, size=(2, *shape), dtype="uint8")
        for name, shape in ka.ClipSpec.of(model).input_shapes.items()
    }

    def after_one_step():
        model.set_weights(start)
        model.train_on_batch(clips, np.arange(2))
        return model.get_weights()

    for first, second in zip(after_one_step(), after_one_step(), strict=True):
        np.testing.assert_allclose(first, second, atol=1e-6)
