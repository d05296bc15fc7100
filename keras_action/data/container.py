"""Opening a local file as a video, and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from keras_action.data.limits import MAX_PIXELS, require_frame_size
from keras_action.errors import VideoError

# FFmpeg also "opens" text, still images, and playlists that point at other files and hosts.
_FORMATS = "mov,matroska,avi,flv,mpegts,mpeg,asf,ogg,mxf,rm,dv,nut,gif,ivf,obu,h264,hevc,m4v,mpegvideo,yuv4mpegpipe,mp3"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
INCOMPLETE = "part of it is missing"
PARTIAL_FRAME = "part of a frame is missing"
_EMPTY_H264_SETUP = 11  # bytes
_TS_PACKET_LENGTHS = (188, 192, 204)
_DURATION_SLACK = 0.25  # seconds by which a healthy file may fall short of its header


@dataclass(frozen=True)
class Track:
    """What the container says of a video stream. `step` is the nominal time between frames."""

    format: str
    step: float
    pixel_aspect: float

    @classmethod
    def of(cls, stream: av.VideoStream) -> "Track":
        name = stream.container.format.name.split(",")[0]
        aspect = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1
        return cls(name, float(1 / (stream.guessed_rate or 25)), float(aspect))


@contextmanager
def open_video(path: Path, strict: bool = False, probe: bool = True) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The container and its main video stream. FFmpeg's errors inside the block become `VideoError`.

    A `strict` decoder raises at damage that it would otherwise paint over. Without `probe`, FFmpeg reads only
    the header and does not decode the opening, which is enough if `header_suffices`.
    """
    if not path.is_file():  # opening a pipe or a device can block for ever
        cause = "it is not a file" if path.exists() else "no such file"
        raise VideoError(f"{path}: {cause}; give the path of a video file")
    try:
        with path.open("rb") as file:
            opening = file.read(1 << 16)
        if not opening.strip(b"\0"):  # as an unfinished download is; FFmpeg would search all of it
            cause = "it starts with nothing but zeros" if opening else "the file is empty"
            raise VideoError(f"{path}: cannot be read as a video ({cause}); remove or replace the file")
        options = _OPTIONS if probe else _OPTIONS | {"codec_whitelist": "none"}
        with av.open(f"file:{path.absolute()}", container_options=options, metadata_errors="ignore") as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.disposition & Disposition.attached_pic:
                raise VideoError(f"{path}: no video stream; remove the file or replace it with a video")
            if (codec := stream.codec_context) is None:
                raise VideoError(f"{path}: FFmpeg has no decoder for its codec; convert the file to H.264")
            require_frame_size(path, (codec.height, codec.width))
            codec.thread_count = 1  # loaders decode one video on each core
            codec.options = {"max_pixels": str(MAX_PIXELS), "err_detect": "explode" if strict else "0"}
            yield container, stream
    except (av.FFmpegError, OSError) as error:
        raise VideoError(f"{path}: cannot be read as a video ({error.strerror}); remove or replace the file") from error


def header_suffices(stream: av.VideoStream) -> bool:
    """For H.264 in MP4, the header gives the codec's settings and, by the timestamps, how far frames are reordered."""
    codec, alone = stream.codec_context, len(stream.container.streams.video) == 1
    described = codec.name == "h264" and len(codec.extradata or b"") > _EMPTY_H264_SETUP
    return alone and described and codec.reorder_depth > 0 and Track.of(stream).format == "mov"


def packets_of(container: InputContainer, stream: av.VideoStream, faults: list[str]) -> Iterator[av.Packet]:
    """The packets from where the container stands, but for empty ones, which would end a decoder."""
    for _ in range((container.size or 0) // 1024 + 1):
        try:
            for packet in container.demux(stream):
                if packet.is_corrupt:
                    faults.append(PARTIAL_FRAME)
                if packet.size:
                    yield packet
            return
        except av.error.BlockingIOError:  # the reader gave up on a stretch of junk, and more may follow it
            faults.append(INCOMPLETE)
        except av.FFmpegError as error:
            faults.append(str(error.strerror))
            return


def ends_early(path: Path, stream: av.VideoStream, packets: int, end: float) -> bool:
    """Whether a stream that gave `packets` packets and stopped at `end` seconds lacks some of itself."""
    container, name = stream.container, Track.of(stream).format
    assert isinstance(container, InputContainer)
    if name == "mpegts":
        return all((container.size or 0) % length for length in _TS_PACKET_LENGTHS)
    if name in ("mov", "avi"):
        listed = stream.index_entries
        if packets < len(listed) and packets < sum(entry.size > 0 for entry in listed):
            return True
        return name == "avi" and end < stream.frames * (stream.time_base or 0) - _DURATION_SLACK
    if name not in ("matroska", "flv", "mxf") or end >= (promised := (container.duration or 0) / 1e6 - _DURATION_SLACK):
        return False
    with open_video(path) as (again, _), suppress(av.FFmpegError):  # the sound may outlast the picture
        return all(((p.pts or 0) + (p.duration or 0)) * p.time_base < promised for p in again.demux() if p.size)
    return True
