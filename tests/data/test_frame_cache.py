"""Loaders give the same clips whatever the cache holds."""

import os
import shutil
import stat

import av
import numpy as np
import pytest

import keras_action as ka
from keras_action.data import file_source, frame_cache
from keras_action.data.file_source import SkimmedFile, VideoFile
from keras_action.files import cache_dir
from tests.support import frame_numbers, take, write_numbered_video

pytestmark = pytest.mark.any_backend
SPEC = ka.ClipSpec.for_size(21, num_segments=4, frames_per_segment=2)
B_FRAMES = {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0"}


@pytest.fixture
def videos(tmp_path):
    a, b, c = (write_numbered_video(tmp_path / f"{name}.mp4", 40, **B_FRAMES) for name in "abc")
    return ka.data.VideoSet([(a, "x"), (b, "x"), (c, "x", 0.2, 1.2)])


@pytest.fixture
def decoded(monkeypatch):
    """Grows by one for each frame that is taken from a file."""
    frames, paint = [], file_source._paint
    monkeypatch.setattr(file_source, "_paint", lambda *arguments: frames.append(1) or paint(*arguments))
    return frames


def epochs(videos, numbers, training=True, spec=SPEC):
    loader = videos.loader(spec, len(videos), training, seed=0, flip=True)
    return np.stack([loader.batch(epoch, 0)[0] for epoch in numbers])


def uncached(*arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frame_cache, "CachedFrames", lambda source, **_: source)
        return epochs(*arguments, **options)


def entries():
    return sorted(path for path in cache_dir().rglob("*") if path.is_file())


@pytest.mark.parametrize("block_bytes", [1 << 30, 20_000])
@pytest.mark.parametrize("training", [False, True])
def test_later_epochs_give_the_same_clips_without_decoding(training, block_bytes, videos, decoded, monkeypatch):
    monkeypatch.setattr(frame_cache, "_BLOCK_BYTES", block_bytes)
    expected = uncached(videos, range(12), training)
    assert np.array_equal(epochs(videos, range(12), training), expected)
    decoded.clear()
    assert np.array_equal(epochs(videos, range(12), training), expected)
    assert not decoded


def test_one_pass_and_long_recordings_store_nothing(videos, monkeypatch):
    epochs(videos, [0])
    epochs(videos, [0], training=False)
    ka.data.read_frames(videos.videos[0].path, short_side=24)
    monkeypatch.setattr(frame_cache, "_LONGEST_SEGMENT", 5)
    epochs(videos, range(3))
    assert entries() == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: shutil.rmtree(cache_dir(), ignore_errors=True),
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: path.write_bytes(bytes(path.stat().st_size)),
        lambda path: path.write_bytes(path.read_bytes()[:9000].ljust(path.stat().st_size, b"\0")),
    ],
)
def test_a_spoilt_cache_is_filled_again(spoil, videos, decoded):
    expected = epochs(videos, [1, 2])
    for path in entries():
        spoil(path)
    assert np.array_equal(epochs(videos, [1]), expected[:1])
    decoded.clear()
    assert np.array_equal(epochs(videos, [2]), expected[1:])
    assert not decoded


def test_nothing_stale_is_served(videos, decoded, monkeypatch):
    before = epochs(videos, [1])
    for video in videos:
        write_numbered_video(video.path, 40, "mpeg4")
    assert not np.array_equal(uncached(videos, [1]), before)
    for spec in (SPEC, ka.ClipSpec.for_size(28)):
        assert np.array_equal(epochs(videos, [1], spec=spec), uncached(videos, [1], spec=spec))
    monkeypatch.setattr(frame_cache, "PIXELS_VERSION", "another FFmpeg")
    decoded.clear()
    epochs(videos, [1])
    assert decoded


def test_data_that_outgrows_the_cache_leaves_it_as_it_is(videos, decoded, monkeypatch):
    monkeypatch.setenv("KERAS_ACTION_CACHE_GB", "0.00012")  # room for one video
    epochs(videos, [1])
    (kept,) = entries()
    decoded.clear()
    clips = epochs(videos, range(2, 7))
    assert entries() == [kept]
    assert len(decoded) <= 5 * 2 * SPEC.num_frames
    assert np.array_equal(clips, uncached(videos, range(2, 7)))


def test_only_the_user_can_read_the_frames(videos):
    epochs(videos, [1])
    assert {stat.S_IMODE(path.stat().st_mode) for path in entries()} == {0o600}


@pytest.mark.parametrize("name", ["a.mp4", "stamped_in_stored_order.avi"])
def test_skimming_gives_the_right_frames_and_decodes_nothing_whole(name, tmp_path, monkeypatch):
    options = {"x264-params": "keyint=10:bframes=3:b-adapt=0:open-gop=1:scenecut=0"}
    video = SkimmedFile(VideoFile(write_numbered_video(tmp_path / name, 30, **options)))
    monkeypatch.setattr(file_source, "index_by_decoding", None)
    assert [frame_numbers(take(video, [number])) for number in range(30)] == [[number] for number in range(30)]


def test_finding_a_lost_frame_does_not_change_what_other_numbers_give(tmp_path):
    path = write_numbered_video(tmp_path / "a.avi", 30, "mjpeg", pix_fmt="yuvj420p")
    with av.open(path) as container:
        position, size = [(packet.pos, packet.size) for packet in container.demux()][19]
    content = bytearray(path.read_bytes())
    content[position + 2 : position + size] = bytes(size - 2)
    path.write_bytes(content)
    file = VideoFile(path)
    assert frame_numbers(take(SkimmedFile(file), [5, 25])) == [5, 25]
    with pytest.warns(UserWarning, match="using the 29 frames"):
        assert frame_numbers(take(SkimmedFile(file), [19, 29])) == [18, 29]
    assert frame_numbers(take(SkimmedFile(file), [5, 25])) == [5, 25]


def test_a_file_whose_clock_stands_still_is_decoded_once(real_data, monkeypatch):
    path = min((real_data / "fights" / "train" / "fight").iterdir())
    with av.open(path) as container:
        expected = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    file = VideoFile(path)
    monkeypatch.setattr(file_source, "find_by_seeking", None)
    assert np.array_equal(take(SkimmedFile(file), [1, 2, 30]), expected[[1, 2, 30]])
    assert SkimmedFile(file).info == file.info
