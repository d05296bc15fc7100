import keras
import numpy as np
import pytest
from keras.applications import imagenet_utils

import keras_action as ka
from reference import synthetic
from tests.support import as_numpy, assert_close

RGB = synthetic.clip(2, 3, 32, 32)
FRAMES = RGB.reshape(6, 32, 32, 3).astype("float32")


def _small(*head):
    return keras.Sequential([keras.Input((32, 32, 3)), keras.layers.Conv2D(4, 3, 2), *head])


def test_a_keras_application_gives_its_own_features_after_saving(tmp_path):
    image_model = keras.applications.MobileNet((32, 32, 3), alpha=0.25, include_top=False, weights=None)
    for layer in image_model.layers:
        layer.momentum = 0.0  # one pass then sets the norms, without which a random network gives a constant
    image_model(FRAMES / 127.5 - 1, training=True)
    expected = as_numpy(image_model(keras.applications.mobilenet.preprocess_input(FRAMES.copy())))
    assert np.abs(expected[0] - expected[1]).max() > 0.1 * np.abs(expected).max()
    ka.zoo.from_image_model(image_model, preprocessing="tf", num_segments=3, include_top=False).save(
        tmp_path / "m.keras"
    )
    features = keras.saving.load_model(tmp_path / "m.keras").predict_on_batch(RGB)
    assert_close(features, expected.reshape(2, 3, *expected.shape[1:]), 1e-3)


@pytest.mark.parametrize(
    ("preprocessing", "prepare"),
    [
        *((m, lambda x, m=m: imagenet_utils.preprocess_input(x, mode=m)) for m in ("caffe", "tf", "torch")),
        ("none", lambda x: x),
        ("unit", lambda x: x / 255),
        (([1, 2, 3], [4, 5, 6]), lambda x: (x - [1, 2, 3]) / [4, 5, 6]),
    ],
)
def test_each_preprocessing(preprocessing, prepare):
    image_model = _small()
    model = ka.zoo.from_image_model(image_model, preprocessing=preprocessing, num_segments=3, include_top=False)
    assert_close(model(RGB)[1], as_numpy(image_model(prepare(FRAMES.copy())))[3:], 1e-5)


@pytest.mark.parametrize("shape", [(15, 15, 4), (225, 4), (900,)], ids=["map", "tokens", "vector"])
def test_it_trains_and_predicts(shape, clips):
    videos = ka.data.VideoSet.from_folder(clips)
    image_model = _small(keras.layers.Reshape(shape))
    before = image_model.get_weights()[0]
    model = ka.zoo.from_image_model(image_model, preprocessing="tf", classes=videos.class_names)
    model.compile("sgd", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.fit(videos.py_dataset(model, 10, training=True), verbose=0)
    assert not np.array_equal(image_model.get_weights()[0], before)
    assert sorted(name for name, _ in ka.predict(model, clips / "up" / "000.mp4")) == videos.class_names


def test_preprocessing_must_be_stated():
    with pytest.raises(TypeError, match="preprocessing"):
        ka.zoo.from_image_model(_small())
    with pytest.raises(ka.UsageError, match="one of none"):
        ka.zoo.from_image_model(_small(), preprocessing="imagenet")
    with pytest.raises(ka.UsageError, match="by 255"):
        ka.zoo.from_image_model(_small(), preprocessing=([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
