import json

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_action as ka
from keras_action.data import probe, read_frames
from tests.support import frame_numbers, write_numbered_video

pytestmark = pytest.mark.any_backend

ENCODINGS = {
    "b_frames.mp4": ("libx264", {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0"}),
    "open_gop.mkv": ("libx264", {"x264-params": "keyint=10:bframes=3:b-adapt=0:open-gop=1:scenecut=0"}),
    "hevc.mp4": ("libx265", {"x265-params": "keyint=10:log-level=none"}),
    "vp9.webm": ("libvpx-vp9", {"g": "10"}),
    "mpeg4.avi": ("mpeg4", {"bf": "2", "g": "10"}),
    "late_start.ts": ("libx264", {"g": "10"}),
}


@pytest.fixture(scope="module", params=ENCODINGS)
def numbered(request, tmp_path_factory):
    codec, options = ENCODINGS[request.param]
    return write_numbered_video(tmp_path_factory.mktemp("video") / request.param, 70, codec, **options)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 69), max_size=10))
def test_frames_come_as_asked(numbered, indices):
    assert frame_numbers(read_frames(numbered, indices)) == indices


def test_probe_and_resize(numbered):
    info = probe(numbered)
    assert (info.num_frames, info.width, info.height) == (70, 64, 48)
    assert (info.fps, info.duration) == pytest.approx((25, 2.8))
    assert read_frames(numbered, short_side=24).shape == (70, 24, 32, 3)


def test_real_files_match_a_sequential_decode(real_data):
    folder = real_data / "video_formats"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if "error" in expected:
            with pytest.raises(ka.VideoError, match=f"{name}: {expected['error']}"):
                probe(folder / name)
            continue
        info = probe(folder / name)
        assert (info.num_frames, info.width, info.height) == (expected["frames"], expected["width"], expected["height"])
        indices = np.random.default_rng(0).integers(info.num_frames, size=4).tolist()
        with av.open(folder / name, metadata_errors="ignore") as container:
            decoded = enumerate(container.decode(container.streams.best("video")))
            plain = {number: frame.to_ndarray(format="rgb24") for number, frame in decoded if number in indices}
        upright = np.rot90([plain[number] for number in indices], expected["rotation"] // 90, (1, 2))
        assert "hdr" in name or "opening" in name or np.array_equal(read_frames(folder / name, indices), upright), name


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


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "empty"), (b"notes\n" * 999, "cannot be read")]
)
def test_a_bad_file_is_named(content, cause, tmp_path):
    if content is not None:
        (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(ka.VideoError, match=f"bad.mp4: .*{cause}"):
        read_frames(tmp_path / "bad.mp4")


def test_a_playlist_opens_nothing_else(tmp_path):
    write_numbered_video(tmp_path / "other.mp4", 3)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(ka.VideoError, match=r"list\.mp4"):
        probe(tmp_path / "list.mp4")


def test_a_name_is_never_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_numbered_video("take 12:30 видео.mp4", 3)
    assert probe("take 12:30 видео.mp4").num_frames == 3


def test_a_cut_file_gives_the_frames_that_decode_and_says_so(tmp_path):
    with av.open(whole := write_numbered_video(tmp_path / "whole.mp4", 60, bf="0")) as source:
        stream = source.streams.video[0]
        with av.open(tmp_path / "cut.mp4", "w", options={"movflags": "faststart"}) as copy:
            twin = copy.add_stream_from_template(stream)
            for packet in list(source.demux(stream))[:-1]:
                packet.stream = twin
                copy.mux(packet)
    with av.open(tmp_path / "cut.mp4") as copy:
        middle = [packet.pos + packet.size // 2 for packet in copy.demux() if packet.size][30]
    whole.write_bytes((tmp_path / "cut.mp4").read_bytes()[:middle])
    with pytest.warns(UserWarning, match="whole.mp4 is damaged"):
        assert frame_numbers(read_frames(whole)) == list(range(30))


def test_a_replaced_file_is_indexed_again(tmp_path):
    assert [probe(write_numbered_video(tmp_path / "a.mp4", count)).num_frames for count in (5, 9)] == [5, 9]


@pytest.mark.parametrize("indices", [[70], [-1], [0.5]])
def test_bad_indices(indices, tmp_path):
    with pytest.raises(ka.UsageError, match=r"a\.mp4"):
        read_frames(write_numbered_video(tmp_path / "a.mp4", 70), indices)


def test_a_read_beyond_the_limit_is_refused(tmp_path):
    with pytest.raises(ka.VideoError, match=r"a\.mp4: 70 frames .* GiB"):
        read_frames(write_numbered_video(tmp_path / "a.mp4", 70), short_side=9000)
