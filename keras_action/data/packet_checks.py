"""Telling from a packet's framing, without decoding it, that it holds one frame to show."""

from collections.abc import Callable
from functools import partial
from struct import Struct

import av

Check = Callable[[memoryview], bool]
_NAL_START = Struct(">IB")  # a unit's length and its first byte
_H264_SLICES = frozenset(byte for byte in range(128) if byte & 31 in (1, 5))
_HEVC_SLICES = frozenset(byte for byte in range(128) if byte >> 1 < 22)


def check_for(codec: av.VideoCodecContext) -> Check | None:
    """None for a codec whose frames only decoding can count."""
    name, setup = codec.codec.canonical_name, codec.extradata or b""
    if name in ("h264", "hevc"):
        if setup[:1] != b"\1":  # start codes, and not lengths, part the units
            return lambda data: data[:3] == b"\0\0\1" or data[:4] == b"\0\0\0\1"
        return partial(_units_fit, _H264_SLICES if name == "h264" else _HEVC_SLICES)
    if name in _CHECKS:
        return _CHECKS[name]
    return bool if codec.codec.intra_only else None


def _units_fit(slices: frozenset[int], data: memoryview) -> bool:
    place, last, has_slice = 0, len(data) - _NAL_START.size, False
    while place <= last:
        length, header = _NAL_START.unpack_from(data, place)
        has_slice = has_slice or header in slices
        place += 4 + length
    return has_slice and place == len(data)


def _vp9_is_shown(data: memoryview) -> bool:
    flags = data[0] << 1 if data[0] & 0x30 == 0x30 else data[0]  # profile 3 has one more bit
    in_superframe, repeats_or_shows = data[-1] & 0xE0 == 0xC0, flags & 0b1010
    return data[0] >> 6 == 2 and bool(in_superframe or repeats_or_shows)


def _mpeg_has_picture(data: memoryview) -> bool:
    # The smallest MPEG-4 packets stand for a dropped frame, or for one packed with its neighbour.
    return len(data) > 8 and data[:3] == b"\0\0\1"


_CHECKS: dict[str, Check] = {
    "av1": lambda data: data[0] & 0x81 == 0 and data[0] >> 3 != 0,
    "mjpeg": lambda data: data[:2] == b"\xff\xd8",
    "mpeg1video": _mpeg_has_picture,
    "mpeg2video": _mpeg_has_picture,
    "mpeg4": _mpeg_has_picture,
    "prores": lambda data: data[4:8] == b"icpf",
    "vp8": lambda data: bool(data[0] & 0x10),
    "vp9": _vp9_is_shown,
}
