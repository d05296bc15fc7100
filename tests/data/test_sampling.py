import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_action import ClipSpec
from keras_action.data.sampling import sample_frames
from keras_action.data.transforms import View

pytestmark = pytest.mark.any_backend
lengths, segment_counts, bursts = st.integers(1, 3000), st.integers(1, 32), st.sampled_from([1, 5])
rngs = st.integers(0, 2**32).map(np.random.default_rng)


@given(lengths, segment_counts, bursts, st.sampled_from(["segments", "dense"]), st.floats(1, 1000), st.none() | rngs)
def test_always_enough_frames_in_range_and_in_order(n, segments, burst, sampling, fps, rng):
    frames = sample_frames(ClipSpec(segments, burst, sampling), n, fps, rng).reshape(segments, burst)
    assert frames.min() >= 0 and frames.max() < n
    assert (np.diff(frames, axis=0) >= 0).all() and (np.diff(frames, axis=1) >= 0).all()


@given(st.integers(5, 3000), segment_counts, bursts)
def test_centred_bursts_follow_the_authors(n, segments, burst):
    starts = [int((n - burst + 1) * (i + 0.5) / segments) for i in range(segments)]
    assert sample_frames(ClipSpec(segments, burst), n, 30).tolist() == [s + k for s in starts for k in range(burst)]


@given(st.integers(1, 50), segment_counts, rngs)
def test_training_takes_one_frame_from_each_segment(length, segments, rng):
    frames = sample_frames(ClipSpec(segments), length * segments, 25, rng)
    assert (frames // length).tolist() == list(range(segments))


@pytest.mark.parametrize("sampling", ["segments", "dense"])
def test_training_reaches_every_part(sampling):
    rng = np.random.default_rng(0)
    seen = {int(f) for _ in range(500) for f in sample_frames(ClipSpec(8, 1, sampling), 100, 25, rng)}
    assert seen >= set(range(93))


def test_dense_sampling_is_even_over_64_frames():
    assert sample_frames(ClipSpec(8, 1, "dense"), 300, 30).tolist() == list(range(118, 182, 8))
    assert sample_frames(ClipSpec(8, 1, "dense"), 32, 30).tolist() == list(range(0, 32, 4))


@pytest.mark.parametrize(("fps", "step"), [(12, 1), (25, 1), (30, 1), (60, 2), (240, 10)])
def test_bursts_keep_the_time_base(fps, step):
    assert np.diff(sample_frames(ClipSpec(1, 5), 1000, fps)).tolist() == [step] * 4


@given(st.integers(1, 200), st.integers(1, 200), st.integers(0, 300), rngs)
def test_a_random_view_stays_in_the_frame(height, width, spare, rng):
    spec = ClipSpec.for_size((height, width))
    size = spec.resize[0], spec.resize[1] + spare
    view = View.random(spec, size, rng, flip=False)
    assert view.top + view.height <= size[0] and view.left + view.width <= size[1] and not view.flipped
    assert view.apply(np.zeros((1, *size, 3), "uint8"), spec.crop).shape == (1, height, width, 3)
