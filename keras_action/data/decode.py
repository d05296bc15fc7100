"""Decoding chosen frames of a file, and as few others as can be."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from keras_action.data.container import decode_in_order, open_video
from keras_action.data.frame_index import FrameIndex
from keras_action.errors import VideoError

Size = tuple[int, int]
MAX_BYTES = 16 << 30


def decode_frames(path: Path, index: FrameIndex, numbers: np.ndarray, size: Size) -> np.ndarray | None:
    """Upright RGB of the frames `numbers`, in that order, or None if the file is not what `index` says."""
    if (needed := len(numbers) * size[0] * size[1] * 3) > MAX_BYTES:
        raise VideoError(
            f"{path}: {len(numbers)} frames of {size[1]}x{size[0]} need {needed >> 30} GiB, and one read may take "
            f"{MAX_BYTES >> 30}; read fewer frames, or give a short_side"
        )
    frames = np.empty((len(numbers), *size, 3), "uint8")
    places: dict[int, list[int]] = {}
    for place, number in enumerate(numbers.tolist()):
        places.setdefault(number, []).append(place)
    stored_size = size[::-1] if index.quarter_turns % 2 else size
    scaler = VideoReformatter()
    find = _find_in_order if index.stamps is None else _find_by_seeking
    for number, frame in find(path, index, sorted(places)):
        frames[places.pop(number, [])] = np.rot90(to_rgb(frame, stored_size, scaler), index.quarter_turns)
    return None if places else frames


def to_rgb(frame: av.VideoFrame, size: Size, scaler: VideoReformatter) -> np.ndarray:
    """Convert and scale in one pass. FFmpeg's bilinear filter widens as it shrinks, so it antialiases."""
    return scaler.reformat(frame, size[1], size[0], "rgb24", threads=1).to_ndarray()


def _find_in_order(path: Path, _: FrameIndex, numbers: list[int]) -> Iterator[tuple[int, av.VideoFrame]]:
    wanted = set(numbers)
    with open_video(path) as (container, stream):
        for number, frame in zip(range(max(wanted, default=-1) + 1), decode_in_order(container, stream), strict=False):
            if number in wanted:
                yield number, frame


def _find_by_seeking(path: Path, index: FrameIndex, numbers: list[int]) -> Iterator[tuple[int, av.VideoFrame]]:
    stamps, keyframes = index.stamps, index.keyframes
    assert stamps is not None and keyframes is not None
    missing = {int(stamps[number]): number for number in numbers}

    def keyframe_before(stamp: int) -> int:
        return int(keyframes[np.searchsorted(keyframes, stamp, side="right") - 1])

    with open_video(path) as (container, stream):
        codec = stream.codec_context
        # HEVC's "non-reference" frames may still serve higher temporal layers.
        skippable = codec.name == "h264"
        packets, reached = container.demux(stream), int(keyframes[0])
        try:
            for keyframe, group in groupby(list(missing), keyframe_before):
                *_, last = group
                if keyframe > reached:
                    container.seek(keyframe, stream=stream)
                    packets = container.demux(stream)
                while last in missing:
                    if (packet := next(packets, None)) is None:
                        return
                    reached = max(reached, packet.pts or reached)
                    if skippable:
                        codec.skip_frame = "DEFAULT" if packet.pts in missing else "NONREF"
                    for frame in stream.decode(packet):
                        if frame.pts in missing:
                            yield missing.pop(frame.pts), frame
        except av.FFmpegError:
            return  # the caller sees that frames are missing, and decodes in order
