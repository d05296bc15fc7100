"""Training clips a second, epoch by epoch, against decord with OpenCV on the same cores.

python benchmarks/loading.py [--real FOLDER] [--only TEXT]

The footage is simulated: H.264 with B-frames and a keyframe every five seconds. `--real` adds a folder of classes of
videos. Each of our epochs is followed by one of decord's. The caches go in the temporary folder and take up to 5 GB.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import keras_action_launcher  # noqa: F401  (loading needs no Keras)

# isort: split
import numpy as np
from decord_clips import read_clip
from footage import RATE, repeat, write_stretch

from keras_action.backend import usable_cores
from keras_action.clip_spec import ClipSpec
from keras_action.data import VideoSet
from keras_action.data.prefetch import batches
from keras_action.data.transforms import View

SIZE, SEGMENTS, SEED, GOP_SECONDS = 224, 8, 0, 5
FORMATS = {240: (426, 400), 720: (1280, 2500), 1080: (1920, 5000)}  # the width and kilobits a second of each height
# Height, seconds, files for each core, and frames in a burst: 1 for TEA and 5 for TDN.
CASES = [
    (240, 5, 20, (1, 5)),
    (720, 5, 4, (1, 5)),
    (1080, 5, 2, (1, 5)),
    (240, 60, 2, (1,)),
    (720, 60, 1, (1,)),
    (240, 600, 2, (1, 5)),
    (1080, 600, 1, (1,)),
]
EPOCHS = ("first epoch", "second epoch, which fills the cache", "later epochs", "later epochs, cache of a tenth")
HEADER = f"| files | clip | decord, clips a second | {' | '.join(EPOCHS)} |\n" + "|---" * (3 + len(EPOCHS)) + "|"


class Row(NamedTuple):
    """`ours` and `decord` give clips a second for each of `EPOCHS`."""

    files: str
    clip: str
    ours: dict[str, float]
    decord: dict[str, float]

    def speedup(self, epoch):
        return self.ours[epoch] / self.decord[epoch]

    def __str__(self):
        cells = " | ".join(f"{self.speedup(epoch):.2f}x" for epoch in EPOCHS)
        return f"| {self.files} | {self.clip} | {statistics.median(self.decord.values()):.1f} | {cells} |"


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def decord_epoch(paths, spec, batch_size, epoch):
    def clip(place):
        # The loader's own draws, since the cost of a frame depends on how far it lies from a keyframe.
        View.random(spec, (512, 512), rng := np.random.default_rng((SEED, epoch, place + 1)), flip=True)
        return read_clip(paths[place], SIZE, SEGMENTS, spec.frames_per_segment, rng)

    def batch(first):
        return np.stack([clip(place) for place in range(len(paths))[first : first + batch_size]])

    with ThreadPoolExecutor(usable_cores()) as pool:
        deque(pool.map(batch, range(0, len(paths), batch_size)), maxlen=0)


def compare(name, files, burst):
    spec = ClipSpec.for_size(SIZE, num_segments=SEGMENTS, frames_per_segment=burst)
    batch_size = 8 if len(files) >= 64 * usable_cores() else 1  # or some cores would have no batch
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ):
        paths = [Path(scratch, f"{number}{file.suffix}") for number, file in enumerate(files)]
        for path, file in zip(paths, files, strict=True):
            path.symlink_to(file.resolve())  # under a new name, it has to be opened again
        videos, seconds = VideoSet([(path, "any") for path in paths]), []

        def our_epoch(epoch):
            """The first includes opening every file."""
            deque(batches(videos.loader(spec, batch_size, training=True, seed=SEED, flip=True), [epoch]), maxlen=0)

        def race(epoch, at_least=0):
            ours = [timed(our_epoch, epoch)]
            while sum(ours) < at_least:
                ours.append(timed(our_epoch, epoch + len(ours)))
            seconds.append((statistics.median(ours), timed(decord_epoch, paths, spec, batch_size, epoch)))

        os.environ.update(KERAS_ACTION_CACHE=str(cache := Path(scratch, "roomy")), KERAS_ACTION_CACHE_GB="20")
        race(0)
        race(1)
        race(2, at_least=0.3)
        tenth = sum(path.stat().st_size for path in cache.rglob("*")) / 10
        os.environ.update(KERAS_ACTION_CACHE=str(Path(scratch, "small")), KERAS_ACTION_CACHE_GB=str(tenth / 1e9))
        if len(files) > 10:  # it has no room for one of fewer files
            our_epoch(1)
        race(2)
    ours, theirs = (dict(zip(EPOCHS, side.tolist(), strict=True)) for side in len(files) / np.transpose(seconds))
    return Row(name, f"{SEGMENTS}×{burst}", ours, theirs)


def measure(real=None, only=""):
    """Yields a `Row` for each case with `only` in its name, and two for the folder `real`."""
    with tempfile.TemporaryDirectory() as scratch:
        for height, seconds, each_core, bursts in CASES:
            if only not in (name := f"simulated {height}p, {seconds} s"):
                continue
            if not (stretch := Path(scratch, f"{height}.mp4")).exists():
                width, kilobits = FORMATS[height]
                write_stretch(stretch, (height, width), GOP_SECONDS * RATE, kilobits, "veryfast")
            files = [Path(scratch, f"{height}-{seconds}-{number}.mp4") for number in range(each_core * usable_cores())]
            repeat(stretch, files[0], seconds // GOP_SECONDS)
            for file in files[1:]:
                file.hardlink_to(files[0])
            yield from (compare(name, files, burst) for burst in bursts)
    if real:
        files = [video.path for video in VideoSet.from_folder(real)]
        yield from (compare(f"{len(files)} real files", files, burst) for burst in (1, 5))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=Path, help="a folder with a folder of videos for each class")
    parser.add_argument("--only", default="", help='the simulated cases with this in their name, such as "240p"')
    print(HEADER)
    for row in measure(**vars(parser.parse_args())):
        print(row, flush=True)


if __name__ == "__main__":
    main()
