"""k-means, the two stages, and the picture of the centres."""

import tracemalloc

import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.demo.footage import write_video
from keras_action.training import building, stages
from keras_action.training.freezing import freeze_stages
from keras_action.weights.assign import named_weights
from tests.support import randomize

POINTS = np.array([[0, 5], [5, 0], [-5, -5]], "float32")


def _around_points(clips, rng):
    return POINTS[rng.integers(3, size=(clips, 2, 8, 8))] + rng.normal(0, 0.3, (clips, 2, 8, 8, 2)).astype("float32")


def test_k_means_finds_planted_centres_inside_a_nested_model():
    layer = ka.layers.ActionVLAD(3, alpha=2.0)
    inner = keras.Sequential([keras.Input((2, 8, 8, 2)), layer])
    model = keras.Sequential([keras.Input((2, 8, 8, 2)), keras.layers.Rescaling(2), inner])
    ka.fit_centers(model, _around_points(20, np.random.default_rng(0)))
    centers, kernel, bias = layer.get_weights()
    np.testing.assert_allclose(sorted(centers.tolist()), sorted((2 * POINTS).tolist()), atol=0.1)
    np.testing.assert_allclose(kernel, 4 * centers.T, rtol=1e-5)
    np.testing.assert_allclose(bias, -2 * np.square(centers).sum(1), rtol=1e-5)


def test_the_two_stages_train_what_the_paper_does(small_model, clips, tmp_path, monkeypatch):
    start = ka.zoo.get(small_model)(classes=2, num_segments=2, image_size=16)
    randomize(start)
    start.save(tmp_path / "start.keras")
    settings = {"weights": tmp_path / "start.keras", "pooling": "vlad", "num_clusters": 4, "verbose": False}
    loads, load = [], ka.data.loader.load_clip
    monkeypatch.setattr(ka.data.loader, "load_clip", lambda *arguments: loads.append(1) or load(*arguments))

    first = ka.train(clips, out=tmp_path / "first", epochs=0, head_epochs=30, head_views=2, **settings)
    assert len(loads) == 16 + 2 * 16 + 4  # k-means, two views for all thirty epochs, and validation
    second = ka.train(clips, out=tmp_path / "second", epochs=1, head_epochs=30, head_views=2, **settings)

    def changed(old, new):
        old, new = named_weights(old), named_weights(new)
        return {
            name for name in old if old[name].shape != new[name].shape or (old[name].numpy() != new[name].numpy()).any()
        }

    assert changed(start, first.model) == {"logits/kernel", "logits/bias"}
    assert np.abs(first.model.get_layer("logits").kernel.numpy()).max() > 0.1
    assert changed(first.model, second.model) - {"vlad/bias"} == {
        *("logits/kernel", "logits/bias", "vlad/centers", "vlad/kernel", "stage1_conv/kernel")
    }


@pytest.mark.any_backend
class TestOnOneBackend:
    def test_k_means_memory_does_not_grow_with_the_data(self):
        model = keras.Sequential([keras.Input((2, 8, 8, 2)), ka.layers.ActionVLAD(3)])
        rng, peaks = np.random.default_rng(0), []
        for count in (1, 5, 50):
            tracemalloc.start()
            ka.fit_centers(model, (_around_points(200, rng) for _ in range(count)), max_clips=10**6)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        assert peaks[2] < 1.5 * peaks[1]

    def test_k_means_explains_what_it_lacks(self, tiny):
        with pytest.raises(ka.UsageError, match="no ActionVLAD layer"):
            ka.fit_centers(tiny, [])
        with pytest.raises(ka.UsageError, match="4 descriptors, too few for 64"):
            ka.fit_centers(
                keras.Sequential([keras.Input((1, 2, 2, 3)), ka.layers.ActionVLAD()]), np.ones((1, 1, 2, 2, 3))
            )

    def test_trained_centres_are_not_fitted_again(self, small_model, clips, tmp_path, monkeypatch):
        ka.train(clips, out=tmp_path / "a", model=small_model, pooling="vlad", num_clusters=2, size=16, epochs=1)
        monkeypatch.setattr(stages, "fit_centers_on_workers", lambda *_, **__: pytest.fail("fitted again"))
        again = ka.train(clips, out=tmp_path / "b", weights=tmp_path / "a", epochs=0, head_epochs=1).model
        centers = keras.saving.load_model(tmp_path / "a" / "model.keras").get_layer("vlad").centers.numpy()
        np.testing.assert_array_equal(again.get_layer("vlad").centers.numpy(), centers)

    def test_a_flow_stream_that_starts_from_images_is_never_frozen(self):
        recipe = ka.Recipe(
            model="actionvlad_resnet18", weights="imagenet", modality="both", size=32, precision="float32"
        )
        model, learned = building.build(recipe, ["a", "b"], False, 1.0)
        freeze_stages(model, 1, learned)
        frozen = {
            name.split("_block")[0]
            for name, weight in named_weights(model).items()
            if "kernel" in name and not weight.trainable
        }
        assert frozen == {"rgb_stream/stem_conv/kernel", *(f"rgb_stream/stage{n}" for n in (1, 2, 3))}

    def test_the_picture_lights_up_each_centres_region(self, tmp_path, cli):
        frames = np.zeros((4, 32, 32, 3), "uint8")
        frames[:, :8, :, 0], frames[:, 8:, :, 2] = 255, 255
        write_video(tmp_path / "a.mp4", frames)
        spec, layer = ka.ClipSpec(2, resize=(32, 32), crop=(32, 32)), ka.layers.ActionVLAD(2)
        layer.set_centers(np.array([[1, 0, 0], [0, 0, 1]]))
        scaling = ka.layers.ClipPreprocessing(spec, (0,), (255,))
        model = keras.Sequential([keras.Input(spec.clip_shape), scaling, layer])
        _, blue, red = ka.show_centers(model, tmp_path / "a.mp4", top=2).figure.axes
        assert [axes.get_title("left").strip() for axes in (blue, red)] == [
            "RGB: centre 1, 75% of the clip",
            "RGB: centre 0, 25% of the clip",
        ]
        top, bottom = (np.array([axes.images[0].get_array()[row, 5].max() for axes in (blue, red)]) for row in (2, 20))
        assert top[1] > 2 * top[0] and bottom[0] > 2 * bottom[1]

        model.save("model.keras")
        assert cli("centers", "model.keras", "a.mp4", "--out", "c.png")[0] == 0
        assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
