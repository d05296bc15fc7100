"""Simulated H.264 footage with B-frames, of any length."""

import av
import cv2
import numpy as np

RATE = 25


def write_stretch(path, size, frames, kilobits, preset="fast"):
    """A turning, growing texture of (height, width), with one keyframe, at about `kilobits` a second."""
    height, width = size
    rng = np.random.default_rng(0)
    texture = cv2.resize(rng.integers(256, size=(90, 160, 3), dtype="uint8"), (width, height))
    settings = f"keyint={frames}:scenecut=0:bitrate={kilobits}:vbv-maxrate={kilobits}:vbv-bufsize={kilobits}"
    with av.open(path, "w") as container:
        options = {"preset": preset, "x264-params": settings}
        stream = container.add_stream("libx264", RATE, options, width=width, height=height)
        for number in range(frames):
            move = cv2.getRotationMatrix2D((width / 2, height / 2), number / 20, 1 + number / 1000)
            frame = cv2.warpAffine(texture, move, (width, height), borderMode=cv2.BORDER_REFLECT)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode(None))


def repeat(stretch, path, times):
    with av.open(stretch) as source, av.open(path, "w") as container:
        original = source.streams.video[0]
        stream = container.add_stream_from_template(original)
        packets = [packet for packet in source.demux(original) if packet.size]
        for shift in range(0, times * original.duration, original.duration):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
                copy.pts, copy.dts, copy.duration = packet.pts + shift, packet.dts + shift, packet.duration
                container.mux(copy)
