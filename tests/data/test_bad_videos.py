import os
import struct
import warnings
import zlib
from contextlib import suppress

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keras_action as ka
from keras_action.data import probe, read_frames
from keras_action.data.file_source import VideoFile
from keras_action.data.video import stream_frames
from tests.support import as_if_long, frame_numbers, take, write_numbered_frames, write_numbered_video

pytestmark = pytest.mark.any_backend

ENCODINGS = {
    "h264.mp4": ("libx264", {"g": "10", "muxing": {"movflags": "faststart"}}),
    "h264.mkv": ("libx264", {"g": "10"}),
    "h264.flv": ("libx264", {"g": "10"}),
    "hevc.ts": ("libx265", {"x265-params": "keyint=10:log-level=none:pools=none:info=0"}),
    "vp9.webm": ("libvpx-vp9", {"g": "10"}),
    "mpeg4.avi": ("mpeg4", {"bf": "2", "g": "10"}),
}


@pytest.fixture(scope="module", params=ENCODINGS)
def healthy(request, tmp_path_factory):
    codec, options = ENCODINGS[request.param]
    return write_numbered_video(tmp_path_factory.mktemp("video") / request.param, 60, codec, **options)


def packet_spans(path):
    with av.open(path) as container:
        return [(packet.pos, packet.size) for packet in container.demux() if packet.size]


def plain_decode(path):
    """What PyAV alone gives, passing over the packets that fail."""
    frames = []
    with suppress(av.FFmpegError, IndexError), av.open(path, metadata_errors="ignore") as container:
        stream, packets = container.streams.video[0], []
        stream.thread_count = 1
        with suppress(av.FFmpegError):
            packets.extend(packet for packet in container.demux(stream) if packet.size)
        for packet in (*packets, None):
            with suppress(av.FFmpegError):
                frames += [frame.to_ndarray(format="rgb24", width=64, height=48) for frame in stream.decode(packet)]
    return np.array(frames)


@pytest.mark.filterwarnings("ignore:.*is damaged")
@settings(max_examples=25)
@given(st.integers(12, 59), st.integers(0, 30), st.none() | st.binary(min_size=1, max_size=64), st.data())
def test_any_damage_gives_what_a_plain_decode_does(healthy, tmp_path_factory, packet, offset, junk, data):
    content, place = healthy.read_bytes(), packet_spans(healthy)[packet][0] + offset
    path = tmp_path_factory.mktemp("damaged") / healthy.name
    path.write_bytes(content[:place] + (b"" if junk is None else junk + content[place + len(junk) :]))
    expected = plain_decode(path)
    indices = data.draw(st.lists(st.integers(0, len(expected) - 1), min_size=1, max_size=4))
    for _ in ("by decoding it whole", "by seeking"):
        assert np.array_equal(read_frames(path, indices), expected[indices])
    assert probe(path).num_frames == len(expected)
    assert np.array_equal([frame for _, frame in stream_frames(path, (48, 64))], expected)


@pytest.mark.parametrize("long", [False, True])
def test_a_cut_file_gives_the_frames_that_decode_and_says_so(healthy, long, tmp_path):
    position, size = packet_spans(healthy)[30]
    (path := tmp_path / healthy.name).write_bytes(healthy.read_bytes()[: position + size // 2])
    with as_if_long(long), pytest.warns(UserWarning, match=f"{path.name} is damaged"):
        frames = read_frames(path)
    assert frame_numbers(frames)[:27] == list(range(27))
    assert np.array_equal(frames, plain_decode(path))
    with pytest.warns(UserWarning, match=f"using the {len(frames)} frames that decode"):
        list(stream_frames(path, (8, 8)))


def test_a_lost_frame_in_a_long_file_is_found_without_being_read(tmp_path):
    path = write_numbered_video(tmp_path / "a.mp4", 60, g="10", bf="0")
    content, (position, size) = bytearray(path.read_bytes()), packet_spans(path)[19]
    content[position : position + size] = bytes(size)
    path.write_bytes(content)
    with as_if_long(), pytest.warns(UserWarning, match="using the 59 frames"):
        video = VideoFile(path)
        assert frame_numbers(take(video, [5, 45])) == [5, 46]
    assert video.times[18:20] == pytest.approx([0.72, 0.8])


@pytest.mark.parametrize("find", [lambda path: read_frames(path, [19]), lambda path: probe(path, thorough=True)])
def test_damage_inside_a_frame_of_a_long_file_is_found_by_decoding_it(find, tmp_path):
    path = write_numbered_video(tmp_path / "a.avi", 60, "mjpeg", pix_fmt="yuvj420p")
    content, (position, size) = bytearray(path.read_bytes()), packet_spans(path)[19]
    content[position + 2 : position + size] = bytes(size - 2)
    path.write_bytes(content)
    with as_if_long():
        with pytest.warns(UserWarning, match="using the 59 frames"):
            find(path)
        assert frame_numbers(read_frames(path, [5, 45])) == [5, 46]


@pytest.mark.parametrize("long", [False, True])
def test_frames_beyond_a_hole_are_kept(long, tmp_path):
    path = write_numbered_video(tmp_path / "a.ts", 200, **{"x264-params": "keyint=10:scenecut=0:bframes=0"})
    content, spans = path.read_bytes(), packet_spans(path)
    path.write_bytes(content[: spans[150][0]] + bytes(188 * 2000) + content[spans[160][0] :])
    with as_if_long(long), pytest.warns(UserWarning, match="using the 190 frames"):
        assert frame_numbers(read_frames(path, [189, 149, 150])) == [199, 149, 160]


def test_a_recording_may_begin_between_keyframes(tmp_path):
    path = write_numbered_video(tmp_path / "a.ts", 60, **{"x264-params": "keyint=10:scenecut=0"})
    path.write_bytes(path.read_bytes()[packet_spans(path)[5][0] :])
    with as_if_long(), warnings.catch_warnings(action="ignore"):
        assert frame_numbers(take(VideoFile(path), [0, 49, 25])) == [10, 59, 35]
        assert probe(path, thorough=True).num_frames == 50


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path):
    with av.open(path := tmp_path / "a.mkv", "w") as container:
        video, sound = container.add_stream("mpeg4", 25, width=64, height=48), container.add_stream("pcm_s16le", 8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 32_000), "int16"), "s16", "stereo")
        silence.sample_rate = 8000
        picture = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), "uint8"), "rgb24")
        container.mux([*video.encode(picture), *video.encode(None), *sound.encode(silence)])
    with warnings.catch_warnings(action="error"):
        assert probe(path).duration == 0.04


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "empty"), (bytes(99), "zeros"), (b"notes\n" * 999, "cannot be read")],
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


def test_a_playlist_or_a_url_fetches_nothing(server, tmp_path):
    server.routes["/a.ts"] = write_numbered_video(tmp_path / "a.ts", 3).read_bytes()
    for name in ("list.m3u8", "list.mp4"):
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{server.url}/a.ts\n#EXT-X-ENDLIST\n"
        (tmp_path / name).write_text(playlist)
    for path in (tmp_path / "list.m3u8", tmp_path / "list.mp4", f"{server.url}/a.ts", f"concat:{tmp_path}/a.ts"):
        with pytest.raises(ka.VideoError):
            probe(path)
        with pytest.raises(ka.VideoError):
            next(stream_frames(path, (8, 8)))
    assert server.requests == []


def test_pipes_pictures_and_impossible_names_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    write_numbered_frames(tmp_path, 1, "picture.png")
    for name in ("pipe.mp4", "picture.png", "null\0.mp4", "long" * 99):
        with pytest.raises(ka.VideoError, match=name[:4]):
            probe(tmp_path / name)
        with pytest.raises(ka.VideoError, match=name[:4]):
            next(stream_frames(tmp_path / name, (8, 8)))


@pytest.mark.parametrize("side", [12_500, 16_000])
def test_a_frame_beyond_the_limit_is_refused(side, tmp_path):
    (tmp_path / "a.y4m").write_text(f"YUV4MPEG2 W{side} H{side} F25:1 C420\nFRAME\n")
    with pytest.raises(ka.VideoError, match=r"a\.y4m: .* over the limit of 150 megapixels"):
        probe(tmp_path / "a.y4m")
    content = bytearray((write_numbered_frames(tmp_path, 1) / "0.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "0.png").write_bytes(content)
    with warnings.catch_warnings(action="ignore"), pytest.raises(ka.VideoError, match=r"0\.png: .* over the limit"):
        probe(tmp_path)
