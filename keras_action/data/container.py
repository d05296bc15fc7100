"""Opening a local file as a video, and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from keras_action.errors import VideoError

# FFmpeg also "opens" text, still images, and playlists that point at other files and hosts.
_FORMATS = "mov,matroska,avi,flv,mpegts,mpeg,asf,ogg,mxf,rm,dv,nut,gif,ivf,obu,h264,hevc,m4v,mpegvideo,yuv4mpegpipe,mp3"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The container and its main video stream. FFmpeg's errors inside the block become `VideoError`."""
    if not path.is_file():
        cause = "it is not a file" if path.exists() else "no such file"
        raise VideoError(f"{path}: {cause}; give the path of a video file")
    try:
        with av.open(f"file:{path.absolute()}", container_options=_OPTIONS, metadata_errors="ignore") as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.disposition & Disposition.attached_pic:
                raise VideoError(f"{path}: no video stream; remove the file or replace it with a video")
            if stream.codec_context is None:
                raise VideoError(f"{path}: FFmpeg has no decoder for its codec; convert the file to H.264")
            stream.codec_context.thread_count = 1  # loaders decode one video on each core
            yield container, stream
    except av.FFmpegError as error:
        cause = "the file is empty" if path.stat().st_size == 0 else str(error.strerror)
        raise VideoError(f"{path}: cannot be read as a video ({cause}); remove or replace the file") from error


def decode_in_order(
    container: InputContainer, stream: av.VideoStream, faults: list[str] | None = None
) -> Iterator[av.VideoFrame]:
    """Every frame that decodes, which is what defines a frame's number. `faults` collects the damage."""
    faults = [] if faults is None else faults
    try:
        for packet in container.demux(stream):
            try:
                yield from packet.decode()
            except av.FFmpegError as error:
                faults.append(str(error.strerror))
    except av.FFmpegError as error:
        faults.append(str(error.strerror))
        with suppress(av.FFmpegError):
            yield from stream.decode(None)
