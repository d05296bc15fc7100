import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keras_action as ka
from keras_action.data import probe
from keras_action.data.container import Track
from keras_action.data.timing import true_times
from keras_action.data.video import VideoArray, excerpt, frame_times, stream_frames, video_file
from tests.support import frame_numbers, numbered_frame, write_numbered_frames, write_numbered_video

pytestmark = pytest.mark.any_backend

UNEVEN = [50, 51, 52, 53, 75, 76, 80, 100, 101, 102]  # in 25ths of a second, with a late start


def shown(source):
    return frame_numbers(source.read(lambda info: np.arange(info.num_frames), (48, 64)))


def times_of(stamps, format="mpegts"):
    return [time for time, _ in true_times(((stamp, None) for stamp in stamps), Track(format, 0.5, 1))]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
def test_times_are_true_under_a_variable_rate(name, tmp_path):
    path = write_numbered_video(tmp_path / name, 10, ticks=UNEVEN)
    expected = (np.array(UNEVEN) - 50) / 25
    times, frames = zip(*stream_frames(path, (24, 24)), strict=True)
    assert video_file(path).times.tolist() == frame_times(path).tolist() == list(times) == pytest.approx(expected)
    assert (np.shape(frames), frame_numbers(np.array(frames))) == ((10, 24, 32, 3), list(range(10)))
    assert probe(path).duration == pytest.approx(2.12, abs=0.041)
    assert shown(excerpt(video_file(path), 1, 2)) == [4, 5, 6]
    assert shown(excerpt(video_file(path), 0.5, 0.9)) == [3]


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([None, None, None], [0, 0.5, 1]),
        ([7, 7, 7], [0, 0.5, 1]),
        ([3, None, 4, 6], [0, 0.5, 1, 3]),
        ([1, 2, 1.5, 3, 2.5], [0, 0.5, 1, 1.5, 2]),
        ([1, 2, 1, 2], [0, 1, 1.5, 2.5]),
        ([1, 2, 900, 901], [0, 1, 1.5, 2.5]),
    ],
)
def test_broken_clocks(stamps, times):
    assert times_of(stamps) == times


def test_a_long_pause_is_kept_where_it_cannot_be_a_splice():
    assert times_of([1, 2, 900], "mov") == [0, 1, 899]


@given(st.lists(st.none() | st.floats(-1e6, 1e6), min_size=1, max_size=60))
def test_times_start_at_zero_and_never_fall(stamps):
    times = times_of(stamps)
    assert (len(times), times[0], times) == (len(stamps), 0, sorted(times))


@pytest.fixture(params=["file", "folder", "array"])
def source(request, tmp_path):
    if request.param == "array":
        return VideoArray(np.stack([numbered_frame(number) for number in range(50)]), 25)
    write = write_numbered_video if request.param == "file" else write_numbered_frames
    return video_file(write(tmp_path / "a.mkv", 50))


def test_excerpts(source):
    middle = excerpt(source, 0.4, 1)
    assert shown(middle) == list(range(10, 25))
    assert (middle.info.num_frames, middle.info.fps, middle.info.duration) == pytest.approx((15, 25, 0.6))
    assert shown(excerpt(middle, 0.2, None)) == list(range(15, 25))
    assert shown(excerpt(source, None, 0.1)) == [0, 1, 2]
    assert shown(excerpt(source, 1.9, 60)) == [48, 49]
    assert len({source.key, middle.key, excerpt(source, 0.4, 1.2).key}) == (1 if source.key is None else 3)
    with pytest.raises(ka.VideoError, match="ends at 2 s"):
        excerpt(source, 2, 3)
    for start, end in [(1, 1), (-1, 1), (float("nan"), 1)]:
        with pytest.raises(ka.UsageError, match="no stretch of time"):
            excerpt(source, start, end)


def test_rounded_timestamps_do_not_move_a_cut(tmp_path):
    video = video_file(write_numbered_video(tmp_path / "a.mkv", 30, rate=30))
    assert [shown(excerpt(video, n / 30, (n + 2) / 30)) for n in range(3)] == [[0, 1], [1, 2], [2, 3]]
