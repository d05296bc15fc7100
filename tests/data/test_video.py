import json
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import islice

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_action as ka
from keras_action.data import file_source, probe, read_frames
from keras_action.data.file_source import VideoFile
from keras_action.data.packet_index import index_by_packets
from keras_action.data.pixels import Painter
from keras_action.data.source_cache import SourceCache
from keras_action.data.video import frame_times, stream_frames
from tests.support import as_if_long, frame_numbers, take, write_numbered_video

pytestmark = pytest.mark.any_backend
no_false_alarm = pytest.mark.filterwarnings("error:.*is damaged")

B_FRAMES = {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0"}
OPEN_GOP = {"x264-params": "keyint=10:bframes=3:b-adapt=0:open-gop=1:scenecut=0"}
HEVC = {"x265-params": "keyint=10:log-level=none:pools=none"}
# Those that are counted from their packets, then those that only decoding can count.
BY_PACKETS = {
    "b_frames.mp4": ("libx264", B_FRAMES),
    "fragmented.mp4": ("libx264", {**B_FRAMES, "muxing": {"movflags": "frag_keyframe+empty_moov"}}),
    "edit_list.mp4": ("libx264", {**B_FRAMES, "ticks": range(30, 100)}),
    "b_frames.flv": ("libx264", B_FRAMES),
    "open_gop.mkv": ("libx264", OPEN_GOP),
    "open_gop.ts": ("libx264", OPEN_GOP),
    "gradual_refresh.mp4": ("libx264", {"x264-params": "keyint=10:intra-refresh=1:bframes=0:ref=1:scenecut=0"}),
    "late_start.m2ts": ("libx264", {"g": "10", "ticks": range(900, 970)}),
    "hevc.mp4": ("libx265", HEVC),
    "hevc_10bit.ts": ("libx265", {**HEVC, "pix_fmt": "yuv420p10le"}),
    "vp8.webm": ("libvpx", {"g": "10"}),
    "vp9_no_index.webm": ("libvpx-vp9", {"g": "10", "muxing": {"live": "1"}}),
    "av1.mp4": ("libsvtav1", {"g": "16", "preset": "12", "svtav1-params": "lp=1"}),
    "mpeg4.avi": ("mpeg4", {"bf": "2", "g": "10"}),
    "mpeg2.mxf": ("mpeg2video", {"bf": "2", "g": "10"}),
    "mjpeg.avi": ("mjpeg", {"pix_fmt": "yuvj420p"}),
    "prores.mov": ("prores", {"pix_fmt": "yuv422p10le"}),
}
BY_DECODING = {
    "stamped_in_stored_order.avi": ("libx264", OPEN_GOP),
    "interlaced.ts": ("libx264", {"x264-params": "keyint=10:interlaced=1"}),
    "no_timestamps.h264": ("libx264", B_FRAMES),
    "mpeg2.mpg": ("mpeg2video", {"bf": "2", "g": "10"}),
    "wmv2.wmv": ("wmv2", {"g": "10"}),
    "ffv1.mkv": ("ffv1", {"g": "10"}),
    "animated.gif": ("gif", {"pix_fmt": "rgb8"}),
}
ENCODINGS = BY_PACKETS | BY_DECODING


@pytest.fixture(scope="module", params=ENCODINGS)
def numbered(request, tmp_path_factory):
    codec, options = ENCODINGS[request.param]
    return write_numbered_video(tmp_path_factory.mktemp("video") / request.param, 70, codec, **options)


@no_false_alarm
@settings(max_examples=12)
@given(st.lists(st.integers(0, 69), max_size=10), st.booleans())
def test_frames_come_as_asked(numbered, indices, long):
    with as_if_long(long):
        assert frame_numbers(take(VideoFile(numbered), indices)) == indices
    assert frame_numbers(read_frames(numbered, indices)) == indices


def test_a_long_file_is_decoded_whole_once_at_most(numbered, monkeypatch):
    with as_if_long():
        video = VideoFile(numbered)
        monkeypatch.setattr(file_source, "Playback", None)
        monkeypatch.setattr(file_source, "index_by_decoding", None)
        assert frame_numbers(take(video, [69, 9, 28, 41])) == [69, 9, 28, 41]
        assert (index_by_packets(numbered) is not None) == (numbered.name in BY_PACKETS)


def test_probe_resize_and_stream(numbered):
    info = probe(numbered)
    assert (info.num_frames, info.width, info.height) == (70, 64, 48)
    assert (info.fps, info.duration) == pytest.approx((25, 2.8))
    times, frames = zip(*stream_frames(numbered, (24, 24)), strict=True)
    assert times == pytest.approx(np.arange(70) / 25)
    assert np.shape(frames) == (70, 24, 32, 3)
    assert np.array_equal(read_frames(numbered, short_side=24), frames)


@no_false_alarm
@settings(max_examples=40)
@given(
    suffix=st.sampled_from(["mp4", "mkv", "ts", "flv"]),
    shape=st.tuples(st.integers(1, 20), st.integers(0, 5), st.sampled_from(["none", "normal"]), st.integers(0, 1)),
    rate=st.sampled_from([5, Fraction(24000, 1001), 25, Fraction(30000, 1001), 60, 240]),
    gaps=st.lists(st.sampled_from([1, 1, 1, 2, 7]), min_size=10, max_size=50),
    data=st.data(),
)
def test_any_gop_shape_and_frame_rate(tmp_path_factory, suffix, shape, rate, gaps, data):
    options = {"x264-params": "keyint={}:bframes={}:b-pyramid={}:open-gop={}:b-adapt=0:scenecut=0".format(*shape)}
    path, ticks = tmp_path_factory.mktemp("shape") / f"a.{suffix}", np.cumsum(gaps).tolist()
    write_numbered_video(path, len(ticks), rate=rate, ticks=ticks, **options)
    indices = data.draw(st.lists(st.integers(0, len(ticks) - 1), min_size=1, max_size=6))
    with as_if_long():
        assert frame_numbers(take(VideoFile(path), indices)) == indices
    assert frame_times(path) == pytest.approx([(tick - ticks[0]) / rate for tick in ticks], abs=0.001)


def test_an_edit_list_hides_the_frames_before_it(tmp_path):
    path = write_numbered_video(tmp_path / "a.mp4", 40, ticks=range(-5, 35), **B_FRAMES)
    with as_if_long():
        assert frame_numbers(take(VideoFile(path), [0, 34, 7])) == [5, 39, 12]
    assert frame_numbers(read_frames(path)) == list(range(5, 40))


@pytest.mark.filterwarnings("ignore:.*is damaged")  # the join breaks the count of transport packets
@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("restart", [0, 30])
def test_joined_recordings_of_two_sizes(restart, long, tmp_path):
    first = write_numbered_video(tmp_path / "1.ts", 30, ticks=range(10, 40), **B_FRAMES)
    second = write_numbered_video(tmp_path / "2.ts", 30, size=(96, 160), ticks=range(10 + restart, 99), **B_FRAMES)
    (path := tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    with as_if_long(long):
        video = VideoFile(path)
        assert frame_numbers(take(video, [59, 3, 30, 29, 45])) == [29, 3, 0, 29, 15]
        assert video.times == pytest.approx(np.arange(60) / 25)
    assert {frame.shape for _, frame in stream_frames(path, (48, 48))} == {(48, 64, 3)}


@no_false_alarm
def test_real_files_match_a_sequential_decode(real_data):
    folder = real_data / "video_formats"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if "error" in expected:
            with pytest.raises(ka.VideoError, match=f"{name}: {expected['error']}"):
                probe(folder / name)
            continue
        indices = np.random.default_rng(0).integers(expected["frames"], size=3).tolist()
        with av.open(folder / name, metadata_errors="ignore") as container:
            decoded = enumerate(container.decode(container.streams.best("video")))
            plain = {number: frame for number, frame in islice(decoded, max(indices) + 1) if number in indices}
        size = plain[indices[0]].height, plain[indices[0]].width
        rgb = [
            Painter(size).paint(f) if f.color_trc in (16, 18) else f.to_ndarray(format="rgb24") for f in plain.values()
        ]
        upright = np.rot90([rgb[list(plain).index(number)] for number in indices], expected["rotation"] // 90, (1, 2))
        with as_if_long():
            assert np.array_equal(take(VideoFile(folder / name), indices), upright), name
        info = probe(folder / name)
        assert (info.num_frames, info.width, info.height) == (expected["frames"], expected["width"], expected["height"])


def test_non_square_pixels_are_corrected_when_resizing(real_data):
    assert read_frames(real_data / "video_formats" / "non_square_pixels.mp4", [0], 120).shape == (1, 120, 200, 3)


def test_shrinking_is_antialiased(tmp_path):
    stripes = np.zeros((240, 240, 3), "uint8")
    stripes[:, ::2] = 255
    with av.open(tmp_path / "stripes.mkv", "w") as container:
        stream = container.add_stream("ffv1", rate=25, width=240, height=240, pix_fmt="bgr0")
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(stripes, "rgb24")), *stream.encode(None)])
    assert np.array_equal(read_frames(tmp_path / "stripes.mkv")[0], stripes)
    assert np.abs(read_frames(tmp_path / "stripes.mkv", short_side=48)[0, :, 2:-2] - 127.5).max() < 10


def test_a_replaced_file_is_indexed_again(tmp_path):
    assert [probe(write_numbered_video(tmp_path / "a.mp4", count)).num_frames for count in (5, 9)] == [5, 9]


@pytest.mark.parametrize("indices", [[70], [-1], [0.5]])
def test_bad_indices(indices, tmp_path):
    with pytest.raises(ka.UsageError, match=r"a\.mp4"):
        read_frames(write_numbered_video(tmp_path / "a.mp4", 70), indices)


def test_a_read_beyond_the_limit_is_refused(tmp_path):
    with pytest.raises(ka.VideoError, match=r"a\.mp4: 70 frames .* GiB"):
        read_frames(write_numbered_video(tmp_path / "a.mp4", 70), short_side=9000)


def test_kept_indexes_are_shared_between_threads_and_bounded_in_bytes(tmp_path):
    a, b, c = (write_numbered_video(tmp_path / f"{name}.mp4", 70) for name in "abc")
    opened = []
    cache = SourceCache(lambda path: opened.append(path) or VideoFile(path), max_bytes=7000)
    with ThreadPoolExecutor(4) as pool:
        reads = pool.map(lambda number: frame_numbers(take(cache.get(a), [number])), range(8))
    assert list(reads) == [[number] for number in range(8)]
    for path in (b, a, c, a, b):
        cache.get(path)
    assert opened == [a, b, c, b]
