"""Indexing a file from its packets, which is about a hundred times faster than decoding it."""

from array import array
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from keras_action.data.container import INCOMPLETE, Track, ends_early, open_video
from keras_action.data.frame_index import FrameIndex, Landmark, describe, entry_table, landmark, require_convertible
from keras_action.data.packet_checks import Check, check_for
from keras_action.data.pixels import Orientation
from keras_action.data.playback import Playback
from keras_action.data.timing import DIGITS, MAX_REORDER, longest_gap

_FORMATS = {"mov", "matroska", "avi", "flv", "mpegts", "mxf", "dv", "ivf", "nut", "yuv4mpegpipe"}
_SHORT_PIXELS = 250_000_000  # about a second of decoding


def is_short(index: FrameIndex) -> bool:
    """Whether the file is cheap enough to decode whole, which finds the damage that its packets do not show."""
    return index.info.num_frames * index.info.width * index.info.height <= _SHORT_PIXELS


def index_by_packets(path: Path) -> FrameIndex | None:
    """Index the file while decoding only its opening, or give None where that could miscount."""
    with open_video(path) as (container, stream):
        check, track = check_for(stream.codec_context), Track.of(stream)
        if check is None or track.format not in _FORMATS or not stream.time_base:
            return None
        scan = _Scan()
        if not scan.read(container, stream, check) or (index := scan.index(path, stream, track)) is None:
            return None
        # Some muxers stamp packets in the order that they are stored, whatever order they are shown in.
        suspect = stream.codec_context.has_b_frames and (np.diff(index.packets) > 0).all() and not is_short(index)
    if suspect:
        with Playback(path) as playback:
            opening = [shown.frame.pts for shown in islice(playback.frames, 2 * MAX_REORDER)]
        return index if opening == index.packets[: len(opening)].tolist() else None
    return index


class _Scan:
    def __init__(self) -> None:
        self.stamps = array("q")
        self.hidden: list[int] = []  # by an edit list
        self.landmarks: dict[int, Landmark] = {}
        self.first: av.VideoFrame | None = None
        self.last_duration = 0

    def read(self, container: InputContainer, stream: av.VideoStream, check: Check) -> bool:
        """Go through the packets, and stop with False at one that may not be exactly one frame."""
        stamps, latest = self.stamps, -(1 << 63)
        try:
            for packet in container.demux(stream):
                if packet.size:
                    if (stamp := packet.pts) is None or packet.is_corrupt or not check(memoryview(packet)):
                        return False
                    if packet.is_keyframe:
                        if self.first and packet.has_sidedata("new_extradata"):  # a seek could pass it by
                            return False
                        self.landmarks[len(stamps)] = landmark(packet)
                    if packet.is_discard:
                        self.hidden.append(len(stamps))
                    elif stamp > latest:
                        latest, self.last_duration = stamp, packet.duration or 0
                    stamps.append(stamp)
                if self.first is None:
                    self._try_first(stream, packet)
        except av.FFmpegError:
            return False
        return True

    def _try_first(self, stream: av.VideoStream, packet: av.Packet) -> None:
        try:
            self.first = next(iter(stream.decode(packet)), None)
        except av.FFmpegError:
            if self.landmarks:  # before that, the recording merely began between keyframes
                raise

    def index(self, path: Path, stream: av.VideoStream, track: Track) -> FrameIndex | None:
        first, stamps, tick = self.first, np.array(self.stamps), float(stream.time_base or 0)
        if first is None or first.pts is None or not self.landmarks:
            return None
        if first.interlaced_frame and stream.codec_context.name in ("h264", "hevc"):  # a packet may be one field
            return None
        shown = np.delete(np.arange(len(stamps)), self.hidden)
        early = shown[stamps[shown] < first.pts]
        if (early > min(self.landmarks) + MAX_REORDER).any():
            return None
        shown = shown[stamps[shown] >= first.pts]
        order = np.argsort(stamps[shown], kind="stable")
        packets = shown[order].astype("int32")
        times = ((stamps[packets] - first.pts) * tick).round(DIGITS)
        if not len(times) or times[0] or np.abs(order - np.arange(len(order))).max() > 2 * MAX_REORDER:
            return None
        if not ((gaps := np.diff(times)) > 0).all() or (gaps > longest_gap(track)).any():
            return None
        require_convertible(path, first)
        keyframes = list(self.landmarks)
        starts = dict(zip(keyframes, np.searchsorted(stamps[packets], stamps[keyframes]).tolist(), strict=True))
        info = describe(track, first, times, self.last_duration * tick)
        fault = INCOMPLETE if ends_early(path, stream, len(stamps), first.pts * tick + info.duration) else None
        return FrameIndex(info, Orientation.of(first), times, packets, entry_table(starts, self.landmarks), fault)
