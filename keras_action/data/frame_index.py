"""Counting and locating a file's frames. Headers are often wrong, so they are not asked."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from keras_action.data.container import decode_in_order, open_video
from keras_action.errors import VideoError

# With these, one packet is one frame and carries that frame's time.
_INDEXED_FORMATS = {"mov", "matroska"}
_INDEXED_CODECS = {"h264", "hevc", "vp9", "av1"}


@dataclass(frozen=True)
class VideoInfo:
    """What a full decode gives. The size is that of the upright frame, in stored pixels."""

    num_frames: int
    fps: float
    duration: float
    width: int
    height: int
    pixel_aspect: float = 1.0


@dataclass(frozen=True)
class FrameIndex:
    """`stamps` holds each frame's timestamp and `keyframes` those to seek to, if seeking can be trusted."""

    info: VideoInfo
    quarter_turns: int
    stamps: np.ndarray | None = None
    keyframes: np.ndarray | None = None


def index_by_packets(path: Path) -> FrameIndex | None:
    """Index the file while decoding one frame of it, or give None where that could miscount."""
    with open_video(path) as (container, stream):
        if container.format.name.split(",")[0] not in _INDEXED_FORMATS:
            return None
        if stream.codec_context.codec.canonical_name not in _INDEXED_CODECS:
            return None
        try:
            return _scan_packets(container, stream)
        except av.FFmpegError:
            return None


def _scan_packets(container: InputContainer, stream: av.VideoStream) -> FrameIndex | None:
    shown: list[int] = []
    keyframes: list[int] = []
    first = None
    for packet in container.demux(stream):
        if first is None:
            first = next(iter(stream.decode(packet)), None)
        if packet.size == 0:
            continue
        if packet.pts is None or packet.is_corrupt or not (keyframes or packet.is_keyframe):
            return None
        if packet.is_keyframe:
            keyframes.append(packet.pts)
        if not packet.is_discard:
            shown.append(packet.pts)
    stamps = np.unique(shown)
    if first is None or first.interlaced_frame or len(stamps) != len(shown) or first.pts != stamps[0]:
        return None
    if keyframes[0] > stamps[0] or keyframes != sorted(keyframes):
        return None
    return FrameIndex(*_describe(stream, first, len(stamps), shown), stamps, np.array(keyframes))


def index_by_decoding(path: Path) -> FrameIndex:
    faults: list[str] = []
    with open_video(path) as (container, stream):
        frames = decode_in_order(container, stream, faults)
        if (first := next(frames, None)) is None:
            raise VideoError(f"{path}: no frame of it decodes; remove or replace the file")
        stamps = [first.pts, *(frame.pts for frame in frames)]
        index = FrameIndex(*_describe(stream, first, len(stamps), [s for s in stamps if s is not None]))
    if faults:
        warnings.warn(f"{path} is damaged ({faults[0]}); using the {len(stamps)} frames that decode", stacklevel=2)
    return index


def _describe(stream: av.VideoStream, first: av.VideoFrame, count: int, stamps: list[int]) -> tuple[VideoInfo, int]:
    span = float((max(stamps) - min(stamps)) * stream.time_base) if stamps and stream.time_base else 0.0
    fps = (len(stamps) - 1) / span if span else float(stream.guessed_rate or 25)
    quarter_turns = round(first.rotation / 90) % 4
    width, height, aspect = first.width, first.height, float(stream.sample_aspect_ratio or 1)
    if quarter_turns % 2:
        width, height, aspect = height, width, 1 / aspect
    return VideoInfo(count, fps, count / fps, width, height, aspect), quarter_turns
