"""What users call besides training, at a usual size and at ten times that. No job should grow more than tenfold.

    python benchmarks/everything.py [--jobs flow export]

The videos and features are simulated, and the models are small and untrained, so that the work around them shows.
Each job first runs once untimed, and every run starts with an empty cache.
"""

import argparse
import os
import shutil
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path

import keras
import numpy as np
from footage import RATE, repeat, write_stretch

import keras_action as ka
from keras_action.cli.console import libraries_silenced
from keras_action.data.clips import load_clip
from keras_action.data.parallel import map_on_threads
from keras_action.models.tea import tea

CLASSES = [f"class{number}" for number in range(10)]
SECONDS, FEATURE_WIDTH = 2, 128


class Material:
    """Inputs, each made once."""

    def __init__(self, folder):
        self.folder, self.clip, self.rng = folder, folder / "clip.mp4", np.random.default_rng(0)
        write_stretch(self.clip, (240, 320), SECONDS * RATE, 400)
        for name in ("videos", "recording", "model", "feature_list"):
            setattr(self, name, cache(getattr(self, name)))

    def videos(self, count):
        root = self.folder / f"videos{count}"
        for number in range(count):
            (folder := root / CLASSES[number % len(CLASSES)]).mkdir(parents=True, exist_ok=True)
            shutil.copy(self.clip, folder / f"{number}.mp4")
        return root

    def recording(self, seconds):
        repeat(self.clip, path := self.folder / f"recording{seconds}.mp4", seconds // SECONDS)
        return path

    def model(self, **options):
        return ka.zoo.tea_tiny(classes=CLASSES, num_segments=4, image_size=64, **options)

    def features(self, snippets, labels):
        """Noise, with one feature raised for a few seconds at a time for each class that occurs."""
        values = self.rng.normal(size=(snippets, 2 * FEATURE_WIDTH)).astype("float32")
        for first in range(0, snippets, 40):
            values[first : first + 8, self.rng.choice(labels) :: FEATURE_WIDTH] += 6
        return values

    def feature_list(self, count):
        (folder := self.folder / f"features{count}").mkdir()
        for number in range(count):
            np.save(folder / f"{number}.npy", self.features(200, [number % len(CLASSES)]))
        rows = [f"{number}.mp4,{CLASSES[number % len(CLASSES)]}" for number in range(count)]
        (listed := folder / "list.csv").write_text("\n".join(["video,labels", *rows]))
        return listed


# Each job prepares its input, and gives what is timed: a function of an empty folder.


def flow(material, count):
    videos, spec = ka.data.VideoSet.open(material.videos(count)).videos, ka.ClipSpec.for_size(112, modality="flow")
    return lambda _: list(map_on_threads(lambda video: load_clip(video.open(), spec), videos))


def k_means(material, count):
    model, videos = material.model(pooling="vlad"), ka.data.VideoSet.open(material.videos(count))
    return lambda _: ka.fit_centers(model, videos, max_clips=count)


def extraction(material, seconds):
    video, model = material.recording(seconds), material.model(modality="both")
    extractor = ka.localization.Extractor.build(model)
    return lambda out: ka.localization.extract([video], out, extractor=extractor, verbose=False)


def localizer_training(material, count):
    listed = material.feature_list(count)
    return lambda out: ka.localization.train(listed, out=out, features=listed.parent, epochs=10, verbose=False)


def localizing(material, minutes):
    if not (run := material.folder / "localizer").exists():
        localizer_training(material, 40)(run)
    localizer, values = ka.localization.Localizer.load(run), material.features(int(minutes * 60 / 0.64), range(10))
    features = ka.localization.Features.evenly(*np.split(values, 2, 1))
    localizer.timeline(features)  # compiles for this length
    return lambda _: (localizer.predict(features), localizer.timeline(features).ranked())


def windows(material, seconds, modality="rgb"):
    model, video = material.model(modality=modality), material.recording(seconds)
    return lambda _: ka.predict(model, video, window=2)


def flow_windows(material, seconds):
    return windows(material, seconds, "flow")


def evaluation(material, count):
    model, videos = material.model(), material.videos(count)
    return lambda out: ka.evaluate(model, videos, out=out, verbose=False)


def _stack_of_blocks(count):
    spec = ka.ClipSpec.for_size(64, num_segments=4, class_names=tuple(CLASSES))
    x = tea(ka.layers.ClipPreprocessing(spec)(clips := keras.Input(spec.clip_shape)), (count,), 8, 16)
    return keras.Model(clips, keras.layers.Dense(len(CLASSES))(keras.layers.GlobalAveragePooling3D()(x)))


def export(_, blocks):
    model = _stack_of_blocks(blocks)
    return lambda out: ka.export(model, out, "openvino")


def int8_export(material, count):
    model, videos = _stack_of_blocks(1), material.videos(count)
    return lambda out: ka.export(model, out, "openvino", videos)


JOBS = {  # the usual size, and its unit
    flow: (10, "videos"),
    k_means: (40, "clips"),
    extraction: (20, "s of video"),
    localizer_training: (40, "videos"),
    localizing: (60, "minutes of features"),
    windows: (40, "s of video"),
    flow_windows: (20, "s of video"),
    evaluation: (40, "videos"),
    export: (1, "TEA blocks"),
    int8_export: (20, "videos"),
}


def measure(action):
    """Seconds on the clock, and of this process on the processor."""
    with tempfile.TemporaryDirectory() as scratch, libraries_silenced():
        os.environ["KERAS_ACTION_CACHE"] = str(Path(scratch, "cache"))
        clock, processor = time.perf_counter(), time.process_time()
        action(Path(scratch, "out"))
        return np.array([time.perf_counter() - clock, time.process_time() - processor])


def main():
    by_name = {job.__name__: job for job in JOBS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", nargs="+", default=list(by_name), choices=list(by_name))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    keras.utils.set_random_seed(0)

    print(f"{keras.backend.backend()} on {os.cpu_count()} cores; seconds on the clock (and on the processor)\n")
    print("| job | usual size | usual | ten times | growth |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        material = Material(Path(scratch))
        for name in args.jobs:
            size, unit = JOBS[job := by_name[name]]
            measure(action := job(material, size))
            usual, large = measure(action), measure(job(material, 10 * size))
            cells = ["{:.2f} ({:.2f})".format(*usual), "{:.2f} ({:.2f})".format(*large)]
            cells.append("{:.1f}x ({:.1f}x)".format(*large / usual))
            print(f"| {name.replace('_', ' ')} | {size} {unit} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
