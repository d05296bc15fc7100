"""What localization costs: the time to score THUMOS14, and the peak memory of extraction against a video's length.

    python benchmarks/localization_cost.py score DATA/thumos14
    python benchmarks/localization_cost.py memory --minutes 6 60

The videos are 64x64 at 25 fps, and the model is tea_tiny at size 32 with one segment, so that an hour takes minutes.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from keras_action.demo.footage import moving_ball, write_video
from keras_action.localization import mean_average_precision

COMMAND = [sys.executable, "-c", "import keras_action_launcher as launcher; launcher.main()"]


def time_scoring(folder: Path) -> None:
    seconds = []
    for _ in range(7):
        started = time.process_time()
        figures = mean_average_precision(folder / "ground_truth.json", folder / "detections.json", subset="test")
        seconds.append(time.process_time() - started)
    print("  ".join(f"{threshold}: {value:.8f}" for threshold, value in figures.items()))
    print(f"{statistics.median(seconds):.2f} s of processor time, reading both files; at most {max(seconds):.2f} s")


def write_long_video(path: Path, minutes: float) -> None:
    """One clip's packets, over and over."""
    frames, clip = moving_ball((0, 1), np.random.default_rng(0)), path.with_name("clip.mp4")
    write_video(clip, frames)
    with av.open(clip) as source, av.open(path, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        length = round(len(frames) / 25 / packets[0].time_base)
        for turn in range(round(minutes * 60 * 25 / len(frames))):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = packet.pts + turn * length, packet.dts + turn * length
                copy.time_base, copy.is_keyframe, copy.stream = packet.time_base, packet.is_keyframe, stream
                target.mux(copy)


def measure_memory(minutes: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        video, out = Path(scratch, "long.mp4"), Path(scratch, "features")
        write_long_video(video, minutes)
        options = ["--model", "tea_tiny:none", "--size", "32", "--segments", "1", "--out", out]
        _, status, usage = os.wait4(subprocess.Popen([*COMMAND, "localize", "extract", video, *options]).pid, 0)
        if status:
            sys.exit("the extraction failed")
        times = np.load(next(out.glob("*.npy")))["times"]
    print(
        f"{minutes:g} minutes: {len(times)} snippets to {times[-1, 1]:.0f} s, peak {usage.ru_maxrss / 1024:.0f} MiB, "
        f"{usage.ru_utime + usage.ru_stime:.0f} s of processor time",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("score").add_argument("data", type=Path)
    commands.add_parser("memory").add_argument("--minutes", nargs="+", type=float, default=[6, 60])
    args = parser.parse_args()
    if args.command == "score":
        time_scoring(args.data)
    else:
        for minutes in args.minutes:
            measure_memory(minutes)


if __name__ == "__main__":
    main()
