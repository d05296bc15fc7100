"""Where a file's frames are, and when each is shown. Headers are often wrong, so they are not asked."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from keras_action.data.container import Track
from keras_action.data.pixels import Orientation, Painter
from keras_action.data.playback import Playback
from keras_action.data.source import VideoInfo
from keras_action.data.timing import DIGITS, true_times
from keras_action.errors import VideoError

# A place to start decoding: the first frame that it gives, its packet's number, and how to find that packet.
ENTRY = np.dtype([("frame", "i4"), ("packet", "i4"), ("stamp", "i8"), ("position", "i8"), ("size", "i4")])
Landmark = tuple[int, int, int]


@dataclass(frozen=True)
class FrameIndex:
    """`times`, `packets` and `checksums` have a row for each frame. Only a full decode gives checksums.

    Without a full decode or timestamps, nothing tells which packet holds which frame, and `packets` is empty.
    """

    info: VideoInfo
    orientation: Orientation
    times: np.ndarray
    packets: np.ndarray
    entries: np.ndarray
    fault: str | None
    checksums: np.ndarray | None = None
    needs_probe: bool = True


def index_by_decoding(path: Path, visit: Callable[[int, av.VideoFrame], None] | None = None) -> FrameIndex:
    """Decode the whole file, and show `visit` each frame with its number."""
    landmarks: dict[int, Landmark] = {}

    def rows() -> Iterator[tuple[float | None, tuple[int, int, float]]]:
        for number, (frame, stamp, duration) in enumerate(playback.frames):
            if visit:
                visit(number, frame)
            yield stamp, (-1 if frame.pts is None else frame.pts, checksum(frame), duration)

    columns = [("time", "f8"), ("packet", "i4"), ("checksum", "u4"), ("duration", "f8")]
    with Playback(path, lambda number, packet: landmarks.update({number: landmark(packet)})) as playback:
        require_convertible(path, playback.first)
        table = np.fromiter(((time, *row) for time, row in true_times(rows(), playback.track)), columns)
    times, packets = table["time"].copy(), table["packet"].copy()
    starts = {packet: frame for frame, packet in enumerate(packets.tolist()) if packet in landmarks}
    return FrameIndex(
        describe(playback.track, playback.first, times, table["duration"][-1]),
        Orientation.of(playback.first),
        times,
        packets,
        entry_table(starts, landmarks),
        playback.fault,
        table["checksum"].copy(),
    )


def landmark(packet: av.Packet) -> Landmark:
    """A timestamp at or before the packet, its place in the file and its size."""
    stamp = min((stamp for stamp in (packet.pts, packet.dts) if stamp is not None), default=0)
    return stamp, -1 if packet.pos is None else packet.pos, packet.size


def entry_table(starts: Mapping[int, int], landmarks: Mapping[int, Landmark]) -> np.ndarray:
    """The file's start, then the keyframes that can be told apart. `starts` maps their packets to their frames."""
    uses = Counter(mark[1:] for mark in landmarks.values())  # an edit list may play a packet twice
    rows = [(0, 0, 0, 0, 0)]
    for packet, frame in sorted(starts.items()):
        mark = landmarks[packet]
        if packet and frame >= rows[-1][0] and mark[1] >= 0 and uses[mark[1:]] == 1:
            rows.append((frame, packet, *mark))
    return np.array(rows, ENTRY)


def checksum(frame: av.VideoFrame) -> int:
    """Of the pixels alone: rows end in padding that holds anything."""
    layout, total = frame.format, 0
    depth = -(-layout.components[0].bits // 8) if layout.is_planar else layout.padded_bits_per_pixel / 8
    for plane in frame.planes:
        if plane.line_size > 0:
            rows = np.asarray(plane).reshape(-1, plane.line_size)
            total = zlib.crc32(np.ascontiguousarray(rows[:, : int(plane.width * depth)]).data, total)
    return total


def describe(track: Track, first: av.VideoFrame, times: np.ndarray, last_duration: float) -> VideoInfo:
    fps = round((len(times) - 1) / times[-1] if times[-1] else 1 / track.step, 6)
    width, height, aspect = first.width, first.height, track.pixel_aspect
    if Orientation.of(first).transposed:
        width, height, aspect = height, width, 1 / aspect
    stated = last_duration > np.diff(times).min(initial=1 / fps) / 2  # some files give every frame 0 or one tick
    duration = round(times[-1] + (last_duration if stated else 1 / fps), DIGITS)
    return VideoInfo(len(times), float(fps), float(duration), width, height, aspect)


def require_convertible(path: Path, frame: av.VideoFrame) -> None:
    try:
        Painter((16, 16)).paint(frame)
    except av.FFmpegError as error:
        raise VideoError(f"{path}: FFmpeg cannot turn its colours into RGB; convert the file to BT.709") from error
