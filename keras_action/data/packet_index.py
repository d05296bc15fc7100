"""Indexing a file from its packets, which is about a hundred times faster than decoding it."""

import threading
from array import array
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from keras_action.data.container import INCOMPLETE, Track, ends_early, header_suffices, open_video
from keras_action.data.frame_index import FrameIndex, Landmark, describe, entry_table, landmark, require_convertible
from keras_action.data.packet_checks import Check, check_for
from keras_action.data.pixels import Orientation
from keras_action.data.playback import Playback
from keras_action.data.timing import DIGITS, MAX_REORDER, longest_gap, true_times
from keras_action.errors import VideoError

_FORMATS = {"mov", "matroska", "avi", "flv", "mpegts", "mxf", "dv", "ivf", "nut", "yuv4mpegpipe"}
_SHORT_PIXELS = 250_000_000  # about a second of decoding
# PyAV lets go of the GIL for each packet, so threads that scan at once spend most of their time handing it over.
# Short files still open side by side, which hides the latency of a network disk.
_long_scan, _LONG_SCAN_PACKETS = threading.Lock(), 1000


def is_short(index: FrameIndex) -> bool:
    """Whether the file is cheap enough to decode whole, which finds the damage that its packets do not show."""
    return index.info.num_frames * index.info.width * index.info.height <= _SHORT_PIXELS


def index_by_packets(path: Path) -> FrameIndex | None:
    """Index the file while decoding only its opening, or give None where that could miscount."""
    needs_probe = path.suffix.lower() not in (".mp4", ".mov", ".m4v") or _needs_probe(path)
    with open_video(path, probe=needs_probe) as (container, stream):
        check = check_for(stream.codec_context)
        if check is None or Track.of(stream).format not in _FORMATS or not stream.time_base:
            return None
        scan = _Scan()
        if not scan.read(container, stream, check) or (index := scan.index(path, stream)) is None:
            return None
        index = replace(index, needs_probe=needs_probe)
        # Some muxers stamp packets in the order that they are stored, whatever order they are shown in.
        stored_order = len(index.packets) > 0 and (np.diff(index.packets) > 0).all()
        suspect = stream.codec_context.has_b_frames and stored_order
    if suspect:
        with Playback(path) as playback:
            opening = [shown.frame.pts for shown in islice(playback.frames, 2 * MAX_REORDER)]
        return index if opening == index.packets[: len(opening)].tolist() else None
    return index


def _needs_probe(path: Path) -> bool:
    with suppress(VideoError), open_video(path, probe=False) as (_, stream):
        return not header_suffices(stream)
    return True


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
        stream.codec_context.options["skip_loop_filter"] = "all"  # the first frame's pixels are not used
        with suppress(av.FFmpegError), ExitStack() as turn:
            for count, packet in enumerate(container.demux(stream)):
                if count == _LONG_SCAN_PACKETS:
                    turn.enter_context(_long_scan)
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
            return True
        return False

    def _try_first(self, stream: av.VideoStream, packet: av.Packet) -> None:
        try:
            self.first = next(iter(stream.decode(packet)), None)
        except av.FFmpegError:
            if self.landmarks:  # before that, the recording merely began between keyframes
                raise

    def index(self, path: Path, stream: av.VideoStream) -> FrameIndex | None:
        track = Track.of(stream)
        first, stamps, tick = self.first, np.array(self.stamps), float(stream.time_base or 0)
        if first is None or first.pts is None or not self.landmarks:
            return None
        if first.interlaced_frame and stream.codec_context.name in ("h264", "hevc"):  # a packet may be one field
            return None
        require_convertible(path, first)
        if len(stamps) > 1 and (stamps == stamps[0]).all():
            return self._count(first, track, tick)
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
        keyframes = list(self.landmarks)
        starts = dict(zip(keyframes, np.searchsorted(stamps[packets], stamps[keyframes]).tolist(), strict=True))
        info = describe(track, first, times, self.last_duration * tick)
        fault = INCOMPLETE if ends_early(path, stream, len(stamps), first.pts * tick + info.duration) else None
        return FrameIndex(info, Orientation.of(first), times, packets, entry_table(starts, self.landmarks), fault)

    def _count(self, first: av.VideoFrame, track: Track, tick: float) -> FrameIndex | None:
        """For a file whose clock stands still. A short one is then decoded by its first read, and not before too."""
        times = np.array([time for time, _ in true_times(((None, None) for _ in self.stamps), track)])
        info = describe(track, first, times, self.last_duration * tick)
        index = FrameIndex(info, Orientation.of(first), times, np.empty(0, "int32"), entry_table({}, {}), None)
        return index if is_short(index) and 0 in self.landmarks and not self.hidden else None
