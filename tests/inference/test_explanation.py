from dataclasses import replace

import av
import keras
import numpy as np
import pytest
from PIL import Image

import keras_action as ka
from keras_action.data.clips import load_clip
from keras_action.data.video import VideoArray
from keras_action.demo.footage import DIRECTIONS, moving_ball, write_video
from keras_action.models.classifier import video_model
from keras_action.models.heads import Head
from tests.ball import assert_peaks_follow_the_ball
from tests.support import randomize

NAMES = ["a", "$\\frac$ <b>", "c"]
SPEC = ka.ClipSpec(3, resize=(16, 16), crop=(16, 16), class_names=NAMES, clip_seconds=1)
VIDEO = np.random.default_rng(0).integers(256, size=(6, 16, 16, 3), dtype="uint8")


def small(spec=SPEC, **head):
    conv = lambda x: ka.layers.ConvNorm(8, 3, 4, relu=True, name="conv")(x)  # noqa: E731
    model = video_model(conv, spec, Head(**head), len(spec.class_names), 0.5, "small")
    randomize(model)
    return model


def scaled(heat):
    return np.maximum(heat, 0) / heat.max()


def class_activation_map(features, kernel, number):
    """Under average pooling and one linear layer, Grad-CAM is Zhou et al.'s CAM, which needs no gradient."""
    return scaled(np.asarray(features) @ (kernel[:, number] - kernel.mean(axis=1)))


def features_of(model, layer):
    return keras.Model(model.inputs[0], layer.output).predict_on_batch(VIDEO[None, 1::2])[0]


@pytest.mark.parametrize("softmax", [False, True])
def test_it_equals_the_class_activation_map(softmax):
    model = small()
    expected = class_activation_map(features_of(model, model.get_layer("conv")), model.get_weights()[-2], 2)
    if softmax:
        model = keras.Sequential([keras.Input((3, 16, 16, 3)), model, keras.layers.Softmax()])
    explanation = ka.explain(model, VIDEO, "C")
    np.testing.assert_allclose(explanation.maps["rgb"], expected, atol=1e-4)
    assert explanation.label == "c" and explanation.score == pytest.approx(dict(ka.predict(model, VIDEO))["c"])
    assert explanation.times["rgb"] == pytest.approx([0.04, 0.12, 0.2])


@pytest.mark.parametrize("tokens", [False, True])
def test_it_looks_inside_an_image_model(tokens):
    conv = keras.layers.Conv2D(8, 4, 4)
    pooled = [keras.layers.ZeroPadding2D(1), keras.layers.GlobalAveragePooling2D()]  # a padded map is misaligned
    ending = [keras.layers.Reshape((16, 8))] if tokens else pooled
    image_model = keras.Sequential([keras.Input((14, 14, 3)), keras.layers.ZeroPadding2D(1), conv, *ending])
    model = ka.zoo.from_image_model(image_model, preprocessing="tf", classes=NAMES, num_segments=3)
    probe = keras.Model(image_model.inputs[0], conv.output)
    features = probe.predict_on_batch(VIDEO[1::2, 1:-1, 1:-1] / 127.5 - 1)
    expected = class_activation_map(features, model.get_weights()[-2], 0)
    np.testing.assert_allclose(ka.explain(model, VIDEO, "a").maps["rgb"], expected, atol=1e-4)


def test_the_peak_lies_on_the_moving_ball():
    spec = ka.ClipSpec.for_size(24, num_segments=4, class_names=list(DIRECTIONS))
    model = keras.Sequential(
        [
            keras.Input(spec.clip_shape),
            ka.layers.ClipPreprocessing(spec),
            keras.layers.Conv3D(16, (2, 3, 3), (1, 2, 2), "same", activation="relu"),
            keras.layers.Conv3D(16, (1, 3, 3), padding="same", activation="relu"),
            keras.layers.GlobalAveragePooling3D(),
            keras.layers.Dense(4),
        ]
    )
    rng = np.random.default_rng(0)
    videos = [VideoArray(moving_ball(direction, rng), 25) for direction in [*DIRECTIONS.values()] * 64]
    clips = np.stack([load_clip(video, spec)[0]["clips"] for video in videos])
    model.compile(keras.optimizers.Adam(0.02), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.fit(clips, np.tile(np.arange(4), 64), batch_size=16, epochs=8, verbose=0)
    assert_peaks_follow_the_ball(model, [moving_ball(direction, rng) for direction in [*DIRECTIONS.values()] * 10])


@pytest.mark.any_backend
class TestOnOneBackend:
    @pytest.mark.parametrize(
        ("modality", "head", "layer", "streams"),
        [
            ("flow", {}, None, ["flow"]),
            ("both", {}, None, ["rgb", "flow"]),
            ("both", {"fusion": "concat"}, None, ["rgb", "flow"]),
            ("both", {"pooling": "vlad", "fusion": "early"}, None, ["rgb", "flow"]),
            ("both", {"fusion": "early"}, "early_fusion", ["rgb", "flow"]),
            ("both", {}, "flow_stream/conv", ["flow"]),
            ("both", {"pooling": "vlad", "fusion": "concat"}, "concat_fusion", ["both"]),
        ],
    )
    def test_each_stream_gets_a_map(self, modality, head, layer, streams):
        model = small(replace(SPEC, modality=modality, flow_length=1), **head)
        by_class = [ka.explain(model, VIDEO, name, layer=layer).maps for name in NAMES]
        assert {stream: heat.shape for stream, heat in by_class[0].items()} == dict.fromkeys(streams, (3, 4, 4))
        assert all(any(maps[stream].any() for maps in by_class) for stream in streams)

    def test_a_map_is_never_taken_from_inside_a_residual_block(self, tiny):
        assert ka.explain(tiny, VIDEO).layers == ["stage2_block1_out"]  # the last stage's are 2×2
        assert ka.explain(tiny, VIDEO, layer="stage1_block1_conv1").maps["rgb"].shape == (4, 8, 8)

    def test_a_long_video_is_explained_where_the_class_is(self):
        spec = replace(SPEC, resize=(24, 24))
        model = small(spec)
        kernel, *others, classifier, bias = map(np.ones_like, model.get_weights())
        classifier[:, 1:] = 0
        model.set_weights([kernel, *others, classifier / 100, bias])  # "a" means brightness
        video = np.full((250, 24, 48, 3), 124, "uint8")
        video[150:175, 12:16, 20:24] = 255
        explanation = ka.explain(model, video, "a")
        assert explanation.start == 6 and 6 <= explanation.peak.seconds < 7
        assert (explanation.peak.x * 48, explanation.peak.y * 24) == pytest.approx((22, 14), abs=2)

    def test_the_command(self, cli, tmp_path):
        small().save(tmp_path / "model.keras")
        write_video(tmp_path / "clip.mp4", VIDEO)
        for _ in range(2):
            status, out, _ = cli("explain", "model.keras", "clip.mp4", "--label", NAMES[1])
            assert status == 0 and out.startswith(f"{NAMES[1]} (")
        assert Image.open(tmp_path / "explanation.png").width > 400
        with av.open(tmp_path / "explanation.mp4") as video:
            assert [frame.time for frame in video.decode()] == pytest.approx(np.arange(6) / 25)

        before = (tmp_path / "clip.mp4").read_bytes()
        assert "clip.mp4 exists" in cli("explain", "model.keras", "clip.mp4", "--out", "clip.mp4")[2]
        assert (tmp_path / "clip.mp4").read_bytes() == before

    def test_a_notebook_shows_the_strip_and_the_video(self):
        page = ka.explain(small(), VIDEO, NAMES[1])._repr_html_()
        assert "data:image/png" in page and "data:video/mp4" in page and "<b>" not in page

    def test_what_cannot_be_explained_is_refused(self):
        for model, options, words in [
            (small(), {"label": "cc"}, "no class 'cc'; the nearest are 'c'"),
            (small(), {"layer": "logits"}, "no layer 'logits' that gives feature maps; try one of preprocessing, conv"),
        ]:
            with pytest.raises(ka.UsageError, match=words):
                ka.explain(model, VIDEO, **options)
