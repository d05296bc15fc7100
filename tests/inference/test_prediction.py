import keras
import numpy as np
import pytest

import keras_action as ka
from tests.support import randomize


@pytest.fixture
def model(tiny):
    randomize(tiny)
    return tiny


def test_prediction_sees_what_validation_sees(model, clips):
    videos = ka.data.VideoSet.from_folder(clips)
    odds = np.exp(model.predict(videos.dataset(model, 20), verbose=0))
    for row, ranking in zip(odds, ka.predict(model, [video.path for video in videos]), strict=True):
        assert dict(ranking) == pytest.approx(dict(zip(videos.class_names, row / row.sum(), strict=True)), abs=1e-5)
        assert [score for _, score in ranking] == sorted((score for _, score in ranking), reverse=True)


def test_arrays_answer_as_their_files_do(model, clips):
    path = clips / "left" / "000.mp4"
    frames, expected = ka.data.read_frames(path), dict(ka.predict(model, str(path)))
    for answer in [ka.predict(model, frames), ka.predict(model, frames * 1.0), *ka.predict(model, frames[None])]:
        assert dict(answer) == pytest.approx(expected, abs=0.01)


def test_a_softmax_head_is_not_applied_twice(model, clips):
    wrapped, path = keras.Sequential([keras.Input((4, 32, 32, 3)), model, keras.layers.Softmax()]), clips / "up/000.mp4"
    assert dict(ka.predict(wrapped, path, top_k=2)) == pytest.approx(dict(ka.predict(model, path)[:2]))


@pytest.mark.any_backend
@pytest.mark.parametrize(
    ("video", "message"),
    [
        (np.zeros((8, 3, 32, 32), "uint8"), "shape"),
        (np.full((8, 32, 32, 3), 0.5), "0 to 255"),
        (np.zeros((9, 9, 3)), "shape"),
    ],
)
def test_a_wrong_array_is_refused(video, message, tiny):
    with pytest.raises(ka.UsageError, match=message):
        ka.predict(tiny, video)


@pytest.mark.any_backend
def test_what_cannot_answer_is_refused(clips):
    path = clips / "up" / "000.mp4"
    with pytest.raises(ka.UsageError, match="no classifier for video"):
        ka.predict("tsn_resnet18:imagenet", path)
    with pytest.raises(ka.UsageError, match="add a head"):
        ka.predict(ka.zoo.tea_tiny(image_size=16, include_top=False), path)
