"""Flow of a texture that slides at a known speed."""

import shutil
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_action as ka
from keras_action.data import flow
from keras_action.data.clips import load_clip
from keras_action.data.video import VideoArray, video_file
from keras_action.files import cache_dir

pytestmark = pytest.mark.any_backend
SPEC = ka.ClipSpec.for_size(112, num_segments=2, modality="both", flow_length=3)


def sliding(steps, size=(128, 192)):
    """Frames in which everything moves by each (right, down) of `steps` in turn."""
    noise = np.random.default_rng(0).uniform(0, 255, (60, 60, 3))
    texture = cv2.resize(noise, (480, 480), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype("uint8")
    places = np.cumsum([(0, 0), *steps], axis=0)
    return np.stack([np.roll(texture, (down, right), (0, 1))[: size[0], : size[1]] for right, down in places])


def written(path, frames, rate=25):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=rate, options={"crf": "10", "preset": "ultrafast"})
        stream.height, stream.width = frames.shape[1:3]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode(None))
    return path


def motion(stacks, spec=SPEC):
    """The median (right, down) of each field, in pixels of the crop, by the ClipSpec's stated units."""
    return ((np.median(stacks, axis=(1, 2)) - 128) * spec.flow_bound / 127).reshape(len(stacks), -1, 2)


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    return written(tmp_path_factory.mktemp("flow") / "steady.mp4", sliding([(3, -2)] * 20))


@pytest.mark.parametrize("method", ["dis", "farneback"])
@pytest.mark.parametrize("size", [56, 112, 224])
def test_sign_and_size_follow_the_resize(method, size, steady):
    spec = ka.ClipSpec.for_size(size, num_segments=2, modality="flow", flow_length=3, flow_method=method)
    clip, _ = load_clip(video_file(steady), spec)
    assert {name: (x.shape, x.dtype) for name, x in clip.items()} == {"flow": ((2, size, size, 6), "uint8")}
    tolerance = {"dis": 0.06, "farneback": 0.12}[method]  # Farnebäck reads low on so smooth a texture
    np.testing.assert_allclose(motion(clip["flow"], spec), np.full((2, 3, 2), (3, -2)) * size / 112, rtol=tolerance)


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_sign_and_size_follow_each_augmentation(seed, steady):
    clip, view = load_clip(video_file(steady), SPEC, np.random.default_rng(seed), flip=True)
    expected = (-3 if view.flipped else 3) * 112 / view.width, -2 * 112 / view.height
    np.testing.assert_allclose(motion(clip["flow"]), np.full((2, 3, 2), expected), rtol=0.06)


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_flow_lies_where_the_augmented_picture_moves(seed):
    frames = np.repeat(sliding([]) // 4, 4, axis=0)
    frames[:, 20:90, 30:100] = 128 + sliding([(2, 0)] * 3, (70, 70)) // 2
    clip, view = load_clip(VideoArray(frames, 25), replace(SPEC, num_segments=1), np.random.default_rng(seed), True)
    bright = clip["clips"][0].mean(axis=-1) > 100
    moving = (clip["flow"][0, ..., 0].astype(int) - 128) * (-1 if view.flipped else 1) > 12
    assert (bright == moving).mean() > 0.9


def test_fields_are_stacked_in_order_as_x_then_y():
    steps = [(1, 0), (2, -1), (3, -2), (-4, 1), (0, 3), (2, 2)]
    spec = replace(SPEC, num_segments=1, flow_length=6)
    np.testing.assert_allclose(motion(load_clip(VideoArray(sliding(steps), 25), spec)[0]["flow"])[0], steps, atol=0.15)


@pytest.mark.parametrize(("rate", "step"), [(10, 5), (25, 2), (50, 1)])
def test_the_same_speed_gives_the_same_flow_at_any_frame_rate(rate, step, tmp_path):
    video = video_file(written(tmp_path / "a.mp4", sliding([(step, 0)] * 20), rate))
    np.testing.assert_allclose(motion(load_clip(video, SPEC)[0]["flow"]), np.full((2, 3, 2), (2, 0)), atol=0.15)


@pytest.mark.parametrize("steps", [[], [(2, 0)]])
def test_a_video_shorter_than_a_stack(steps):
    clip, _ = load_clip(VideoArray(sliding(steps), 25), SPEC)
    np.testing.assert_allclose(motion(clip["flow"]), np.full((2, 3, 2), steps or 0), atol=0.15)


def test_flow_is_computed_once_and_never_stale(steady, tmp_path, monkeypatch):
    calls, measure = [], flow._measure
    monkeypatch.setattr(flow, "_measure", lambda *arguments: calls.append(1) or measure(*arguments))
    path = shutil.copy(steady, tmp_path / "a.mp4")

    def load(rng=None):
        return load_clip(video_file(path), SPEC, rng)[0]["flow"]

    fresh = load()
    for seed in range(20):
        load(np.random.default_rng(seed))
    assert len(calls) == 20
    np.testing.assert_array_equal(load(), fresh)

    for entry in filter(lambda entry: entry.is_file(), cache_dir().rglob("*")):
        entry.write_bytes(entry.read_bytes()[:-40])
    np.testing.assert_array_equal(load(), fresh)
    shutil.rmtree(cache_dir())
    np.testing.assert_array_equal(load(), fresh)
    written(path, sliding([(-1, 2)] * 20))
    np.testing.assert_allclose(motion(load()), np.full((2, 3, 2), (-1, 2)), atol=0.15)
