"""Time and peak memory of `evaluate`, `explain` and `predict` on long recordings, each from start to exit.

    python benchmarks/inference.py MODEL VAL

MODEL is a run or an export, and VAL a folder of labelled videos. The long recordings are simulated.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import keras_action_launcher  # noqa: F401 (this process stays small, because a child's peak starts from its own)

# isort: split
from footage import RATE, repeat, write_stretch

from keras_action.data import VideoSet
from keras_action.inference.exports.formats import format_at

COMMAND = (sys.executable, "-c", "import keras_action_launcher; keras_action_launcher.main()")
RECORDINGS = [(240, 60), (240, 600), (1080, 60)]  # height and seconds


def measure(title, scratch, *arguments):
    started = time.perf_counter()
    child = subprocess.Popen([*COMMAND, *map(str, arguments)], cwd=scratch, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{title} failed")
    wall, processor = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"| {title} | {wall:.1f} | {processor:.1f} | {usage.ru_maxrss / 1024:.0f} |", flush=True)


def write_footage(path, height, seconds):
    stretch = path.with_name("stretch.mp4")
    write_stretch(stretch, (height, height * 16 // 18 * 2), 2 * RATE, 4 * height)
    repeat(stretch, path, seconds // 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("val", type=Path)
    args = parser.parse_args()
    model, val = args.model.resolve(), args.val.resolve()
    videos = VideoSet.from_folder(val).videos

    print("| command | seconds | processor seconds | peak MiB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        measure("predict, one clip", scratch, "predict", model, videos[0].path)
        for clips, crops in ((1, 1), (2, 3)):
            title = f"evaluate, {len(videos)} videos, {clips} × {crops} views"
            measure(title, scratch, "evaluate", model, val, "--clips", clips, "--crops", crops)
        if not format_at(model):
            measure("explain", scratch, "explain", model, videos[0].path)
        for height, seconds in RECORDINGS:
            path = Path(scratch, f"{height}-{seconds}.mp4")
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_footage, path, height, seconds).result()
            command = ("predict", model, path, "--window", 2)
            measure(f"predict --window 2, {seconds} s at {height}p", scratch, *command)
            if (height, seconds) == RECORDINGS[0]:
                measure("the same, with a captioned video", scratch, *command, "--out", "captioned.mp4")


if __name__ == "__main__":
    main()
