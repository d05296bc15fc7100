"""Decoding chosen frames of a file, and as few others as can be."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from keras_action.data.container import Track, open_video, packets_of
from keras_action.data.frame_index import FrameIndex, checksum

Found = Iterator[tuple[int, av.VideoFrame]]
# These have no index of their own, and can be read from any packet.
_SEEK_BY_BYTES = {"mpegts", "mpeg", "flv", "h264", "hevc", "mpegvideo", "m4v"}


def find_by_seeking(path: Path, index: FrameIndex, numbers: list[int], run_up: int = 0) -> Found:
    """Those of the sorted `numbers` whose frames prove to be the ones that decoding from the start gives.

    The proof is the frame's checksum or, without one, a faultless and orderly decode since its keyframe. Decoding
    begins `run_up` keyframes earlier than it seems to need to.
    """
    strict = index.checksums is None
    with open_video(path, strict, index.needs_probe) as (container, stream), suppress(av.FFmpegError):
        seeker = _Seeker(container, stream, index, set(numbers))
        for entry, group in groupby(numbers, seeker.entry_before):
            if not seeker.advance_to(index.entries[max(entry - run_up, 0)]):
                return
            yield from seeker.decode(list(group), drain=not run_up)


def share_out(index: FrameIndex, numbers: list[int], workers: int) -> list[list[int]]:
    """Up to `workers` sorted parts of the sorted `numbers`, of about equal cost, that share no keyframe."""
    starts = index.entries["frame"]
    keyframes = dict(zip(numbers, starts[np.searchsorted(starts, numbers, side="right") - 1].tolist(), strict=True))
    groups = [list(group) for _, group in groupby(numbers, keyframes.get)]
    parts: list[list[int]] = [[] for _ in groups[:workers]]
    loads = [0] * len(parts)
    for cost, group in sorted(((group[-1] - keyframes[group[0]] + 1, group) for group in groups), reverse=True):
        lightest = loads.index(min(loads))
        parts[lightest] += group
        loads[lightest] += cost
    return [sorted(part) for part in parts]


class _Seeker:
    def __init__(self, container: InputContainer, stream: av.VideoStream, index: FrameIndex, wanted: set[int]) -> None:
        self._container, self._stream, self._index, self._wanted = container, stream, index, wanted
        self._wanted_packets = set(index.packets[list(wanted)].tolist())
        self._numbers = np.full(index.packets.max() + 2, -1)  # of each packet's frame; the spare row is for no packet
        self._numbers[index.packets] = np.arange(len(index.packets))
        self._entry_frames = np.ascontiguousarray(index.entries["frame"])
        # HEVC's "non-reference" frames may still serve higher temporal layers.
        self._skips = stream.codec_context.name == "h264" and bool((np.diff(index.packets) < 0).any())
        self._packets = self._demux()
        self._held: av.Packet | None = None
        self._next_packet, self._first_frame, self._last_frame, self._last_fault = 0, 0, -1, -1
        self._ended = False

    def entry_before(self, number: int) -> int:
        return int(np.searchsorted(self._entry_frames, number, side="right")) - 1

    def advance_to(self, entry: np.void) -> bool:
        """Seek to the entry, unless decoding has reached it already. False if it cannot be found."""
        frame, packet, stamp, position, size = entry.item()
        if packet <= self._next_packet and not self._ended:
            return True
        if self._next_packet == 0:  # the opening packet names the encoder, whose quirks the decoder then copies
            self._decode_next()
        if Track.of(self._stream).format in _SEEK_BY_BYTES:
            self._container.seek(position, unsupported_byte_offset=True)
        else:
            self._container.seek(stamp, stream=self._stream)
        self._packets = self._demux()
        beyond = (p for p in self._packets if (p.pos or 0) > position or (p.pos, p.size) == (position, size))
        self._held = next(beyond, None)
        self._next_packet, self._first_frame, self._last_frame = packet, frame, frame - 1
        self._ended = False
        return self._held is not None and (self._held.pos, self._held.size) == (position, size)

    def decode(self, numbers: list[int], drain: bool) -> Found:
        """To `drain` is to take the last frames out of the decoder, and not push them out by decoding others."""
        last, last_packet = numbers[-1], self._index.packets[numbers].max()
        while self._last_frame < last and not self._ended and not self._is_spoilt(last):
            for frame in self._decode_next(end=drain and self._skips and self._next_packet > last_packet):
                if frame.pts is None or frame.pts >= len(self._numbers):
                    continue
                if (number := int(self._numbers[frame.pts])) < self._first_frame:
                    continue
                in_order = number > self._last_frame if self._skips else number == self._last_frame + 1
                if frame.is_corrupt or not in_order:
                    self._last_fault = max(self._last_fault, frame.pts)
                self._last_frame = number
                if number in self._wanted and self._is_proven(number, frame):
                    yield number, frame

    def _demux(self) -> Iterator[av.Packet]:
        return packets_of(self._container, self._stream, faults=[])  # indexing has reported them

    def _decode_next(self, end: bool = False) -> list[av.VideoFrame]:
        packet, self._held = None if end else self._held or next(self._packets, None), None
        number, self._next_packet, self._ended = self._next_packet, self._next_packet + 1, packet is None
        if packet is not None:
            packet.pts = number
        if self._skips:
            self._stream.codec_context.skip_frame = "DEFAULT" if number in self._wanted_packets else "NONREF"
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            self._last_fault = number
            return []

    def _is_spoilt(self, number: int) -> bool:
        keyframe = self._index.entries["packet"][self.entry_before(number)]
        return self._index.checksums is None and self._last_fault >= keyframe

    def _is_proven(self, number: int, frame: av.VideoFrame) -> bool:
        checksums = self._index.checksums
        return not self._is_spoilt(number) if checksums is None else checksums[number] == checksum(frame)
