"""Decoding a file from start to end, which is what defines each frame's number and pixels."""

from collections.abc import Callable, Generator, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Self

import av

from keras_action.data.container import INCOMPLETE, PARTIAL_FRAME, Track, ends_early, open_video, packets_of
from keras_action.errors import VideoError


class Shown(NamedTuple):
    """`frame.pts` is the number of the packet that held it. `stamp` and `duration` are the file's, in seconds."""

    frame: av.VideoFrame
    stamp: float | None
    duration: float


class _DamageError(Exception):
    pass


class Playback:
    """Inside `with`, `frames` gives every frame that decodes. `fault` then names the first damage, if any."""

    track: Track

    def __init__(self, path: Path, on_keyframe: Callable[[int, av.Packet], None] | None = None) -> None:
        self._path, self._on_keyframe = path, on_keyframe
        self._faults: list[str] = []

    @property
    def fault(self) -> str | None:
        return self._faults[0] if self._faults else None

    def __enter__(self) -> Self:
        self._rest = self._all_frames()
        if (first := next(self._rest, None)) is None:
            raise VideoError(f"{self._path}: no frame of it decodes; remove or replace the file")
        self.first = first.frame
        self.frames = chain([first], self._rest)
        return self

    def __exit__(self, *_: object) -> None:
        self._rest.close()

    def _all_frames(self) -> Generator[Shown, None, None]:
        # Only a strict decoder tells of all the damage that it finds, and only a lenient one mends it.
        given = 0
        try:
            for shown in self._decode(strict=True):
                yield shown
                given += 1
        except _DamageError:
            yield from islice(self._decode(strict=False), given, None)

    def _decode(self, strict: bool) -> Iterator[Shown]:
        with open_video(self._path, strict) as (container, stream):
            self.track = Track.of(stream)
            tick, clock, end, count = float(stream.time_base or 0), None, 0.0, 0
            timings: dict[int | None, tuple[float | None, float]] = {}

            def decode(packet: av.Packet | None) -> list[Shown]:
                try:
                    frames = stream.decode(packet)
                except av.FFmpegError as error:
                    self._faults.append(str(error.strerror))
                    if strict:
                        raise _DamageError from error
                    return []
                if any(frame.is_corrupt for frame in frames):
                    self._faults.append(PARTIAL_FRAME)
                return [Shown(frame, *timings.pop(frame.pts, (None, 0.0))) for frame in frames]

            for packet in packets_of(container, stream, self._faults):
                clock = clock or ("dts" if packet.pts is None else "pts")
                stamp, duration = getattr(packet, clock), (packet.duration or 0) * tick
                timings[count] = (None if stamp is None else stamp * tick, duration)
                end = max(end, (stamp or 0) * tick + (duration or self.track.step))
                if self._on_keyframe and packet.is_keyframe:
                    self._on_keyframe(count, packet)
                packet.pts = count
                count += 1
                yield from decode(packet)
            yield from decode(None)
            if not self.fault and ends_early(self._path, stream, count, end):
                self._faults.append(INCOMPLETE)
