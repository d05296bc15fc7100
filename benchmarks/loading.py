"""Time to open a video and take one training clip from it, on one core, on simulated footage.

python benchmarks/loading.py
"""

import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np

import keras_action as ka

FILES = [(240, 2), (240, 600), (1080, 10)]  # height and seconds


def write_footage(path, height, seconds):
    """Two seconds of a drifting texture, encoded once as H.264 with B-frames and repeated."""
    width = height * 16 // 9 // 2 * 2
    texture = cv2.resize(np.random.default_rng(0).integers(256, size=(90, 160, 3), dtype="uint8"), (width, height))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "veryfast"}, width=width, height=height)
        frames = [av.VideoFrame.from_ndarray(np.roll(texture, 3 * i, 1), "rgb24") for i in range(50)]
        packets = [packet for frame in (*frames, None) for packet in stream.encode(frame)]
        for repeat in range(seconds // 2):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
                copy.pts, copy.dts = packet.pts + 50 * repeat, packet.dts + 50 * repeat
                container.mux(copy)


def timed(function, *arguments):
    started = time.perf_counter()
    with ThreadPoolExecutor(1) as thread:  # as in a loader; the main thread would use several cores
        thread.submit(function, *arguments).result()
    return 1000 * (time.perf_counter() - started)


def main():
    print("| file | first opening | first clip | clip of 8 frames | clip of 8 bursts of 5 |\n|---|---|---|---|---|")
    for height, seconds in FILES:
        with tempfile.TemporaryDirectory() as scratch:
            write_footage(path := Path(scratch, "video.mp4"), height, seconds)
            videos = ka.data.VideoSet([(path, "any")])
            cells = [timed(videos.probe), timed(videos.loader(ka.ClipSpec(), training=True, seed=0).batch, 0, 0)]
            for burst in (1, 5):
                loader = videos.loader(ka.ClipSpec(frames_per_segment=burst), training=True, seed=0)
                cells.append(statistics.median(timed(loader.batch, epoch, 0) for epoch in range(5)))
        print(f"| {height}p, {seconds} s | {' | '.join(f'{cell:.0f} ms' for cell in cells)} |")


if __name__ == "__main__":
    main()
