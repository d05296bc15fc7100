"""Exports: inference beside the authors' PyTorch on the CPU, and `keras-action predict` from start to answer.

    python benchmarks/export.py [VIDEO] [--keep FOLDER] [--batch 4] [--size 112] [--segments 16]
    python benchmarks/export.py --models RUN --formats onnx-int8 litert-int8 --int8 fights/train --val fights/val

A model is one of the baseline's, with its seeded weights, or any MODEL, which runs without a baseline. Each contender
lives in its own process, and they take turns. The video and the calibration clips are simulated unless given.
Exports that --keep holds are used again, so empty it after a change to the layers or to the export.
"""

import argparse
import json
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

sys.path.insert(0, str(Path(__file__).parent.parent))
from reference import synthetic

COMMAND = (sys.executable, "-c", "import keras_action_launcher; keras_action_launcher.main()")
SEEDED = ("tea_resnet50", "tdn_resnet50", "tdn_resnet101", "tsm_resnet50")
FORMATS = [name + kind for name in ("openvino", "onnx", "litert") for kind in ("-int8", "")] + ["saved_model"]
HEADER = (
    "| model | export | size | written in | batch | baseline's batch | speed-up | predict | first predict "
    "| same class |\n" + "|---" * 10 + "|"
)


@dataclass
class Cost:
    seconds: float
    gigabytes: float  # the process's peak

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.gigabytes:.2f} GB"


@dataclass
class Row:
    """`first_predict` starts with an empty cache. `float_depth` is what the int8 guard left in float."""

    model: str
    format: str
    megabytes: float
    float_depth: float
    writing: Cost
    batch: Cost
    baseline: Cost | None
    speed_up: float | None
    predict: Cost
    first_predict: Cost
    same_class: str

    def __str__(self):
        export = self.format + (f", {self.float_depth:.0%} in float" if self.float_depth else "")
        cells = self.model, export, f"{self.megabytes:.0f} MB", self.writing, self.batch, self.baseline
        cells += self.speed_up and f"{self.speed_up:.2f}x", self.predict, self.first_predict, self.same_class
        return f"| {' | '.join(str(cell or '') for cell in cells)} |"


def worker(scratch):
    """A fresh process without a GPU, which starts Keras only when it needs to."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker, (scratch,))


def _start_worker(scratch):
    os.environ.update(KERAS_BACKEND="tensorflow", CUDA_VISIBLE_DEVICES="-1", KERAS_ACTION_CACHE=str(scratch / "cache"))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    import keras_action_launcher  # noqa: F401


def alone(scratch, function, *arguments):
    with worker(scratch) as process:
        return process.submit(function, *arguments).result()


def peak_gigabytes():
    """`ru_maxrss` would start from the parent's peak."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 2**20


def simulate_videos(folder):
    """Two seconds each at 340x256, as in Kinetics."""
    from keras_action.demo.footage import write_video

    for number in range(4):
        write_video(folder / f"{number}.mp4", synthetic.clip(1, 50, 256, 340, salt=number + 1)[0])


def write_weights(name, path):
    safetensors.numpy.save_file(synthetic.checkpoint(name), path)


def write_export(name, weights, format, out, args):
    import keras_action as ka
    from keras_action.cli.console import libraries_silenced, load_keras

    load_keras()
    model = ka.zoo.get(name)(weights, num_segments=args.segments, image_size=args.size) if weights else name
    started, (format, _, int8) = time.perf_counter(), format.partition("-")
    with libraries_silenced():
        agreement = ka.export(model, out, format, args.int8 if int8 else None).agreement
    return [agreement.float_depth if agreement else 0, time.perf_counter() - started, peak_gigabytes()]


def best_classes(model, data):
    import keras_action as ka

    return np.array([ranking[0][0] for ranking in ka.predict(model, [v.path for v in ka.data.VideoSet.open(data)])])


_steps = []  # a worker's one


def open_export(out, args):
    from keras_action.inference.classifier import open_classifier

    classifier = open_classifier(out)
    batch = {
        name: np.resize(synthetic.clip(args.batch, *shape[:3]), (args.batch, *shape))
        for name, shape in classifier.spec.input_shapes.items()
    }
    _steps.append(lambda: classifier.logits(batch))


def open_baseline(name, weights, args):
    from contenders import baseline_steps

    clips = synthetic.clip(args.batch, args.segments * (5 if name.startswith("tdn") else 1), args.size, args.size)
    settings = argparse.Namespace(**vars(args), bfloat16=False)
    _steps.append(baseline_steps(name, weights, clips, np.zeros(args.batch, int), settings)[0]["inference"])


def time_step():
    started = time.perf_counter()
    _steps[0]()
    return time.perf_counter() - started


def take_turns(openers, rounds, scratch):
    """For each contender, the seconds of each round and its cost."""
    with ExitStack() as stack:
        workers = {name: stack.enter_context(worker(scratch)) for name in openers}
        for opening in [process.submit(*openers[name]) for name, process in workers.items()]:
            opening.result()
        seconds = {name: [] for name in workers}
        for _ in range(1 + rounds):  # the first compiles
            for name, process in workers.items():
                time.sleep(0.1)  # lets the last contender's threads stop spinning
                seconds[name].append(process.submit(time_step).result())
        return {
            name: (times[1:], Cost(statistics.median(times[1:]), workers[name].submit(peak_gigabytes).result()))
            for name, times in seconds.items()
        }


def time_predict(out, video, rounds):
    """The median run, and the first."""
    costs = []
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "KERAS_ACTION_CACHE": cache}
        for _ in range(1 + rounds):
            started = time.perf_counter()
            child = subprocess.Popen([*COMMAND, "predict", out, video], stdout=subprocess.DEVNULL, env=environment)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                raise RuntimeError(f"predict failed on {out}")
            costs.append(Cost(time.perf_counter() - started, usage.ru_maxrss / 2**20))
    return sorted(costs[1:], key=lambda cost: cost.seconds)[rounds // 2], costs[0]


def model_rows(name, args, scratch):
    weights = scratch / f"{name}.safetensors" if name in SEEDED else None
    if weights:
        alone(scratch, write_weights, name, weights)
    stem = f"{name}-{args.segments}x{args.size}" if weights else re.sub(r"\W+", "_", name)
    exports, written = {format: (args.keep or scratch) / f"{stem}-{format}" for format in args.formats}, {}
    for format, out in exports.items():
        record = out.with_name(f"{out.name}.json")
        if not (record.exists() and out.exists()):
            record.write_text(json.dumps(alone(scratch, write_export, name, weights, format, out, args)))
        written[format] = json.loads(record.read_text())

    openers = {format: (open_export, out, args) for format, out in exports.items()}
    timed = take_turns(
        openers | ({"baseline": (open_baseline, name, weights, args)} if weights else {}), args.rounds, scratch
    )
    baseline_seconds, baseline = timed.get("baseline", (None, None))
    expected = alone(scratch, best_classes, name, args.val) if args.val and not weights else None
    for format, out in exports.items():
        (float_depth, *writing), (seconds, batch) = written[format], timed[format]
        speed_up = baseline and float(np.median(np.divide(baseline_seconds, seconds)))
        megabytes = sum(file.stat().st_size for file in out.rglob("*") if file.is_file()) / 1e6
        predict = alone(scratch, time_predict, out, args.video, min(args.rounds, 3))
        same = [] if expected is None else alone(scratch, best_classes, out, args.val) == expected
        same_class = f"{sum(same)} of {len(same)}" if len(same) else ""
        yield Row(name, format, megabytes, float_depth, Cost(*writing), batch, baseline, speed_up, *predict, same_class)


def rows(**options):
    """A `Row` for each model and format. The options are those of the command line, with the same defaults."""
    args = argparse.Namespace(**vars(parser().parse_args([])) | options)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        alone(scratch, simulate_videos, scratch / "videos")
        args.video, args.int8 = args.video or scratch / "videos" / "0.mp4", args.int8 or scratch / "videos"
        for name in args.models:
            yield from model_rows(name, args, scratch)


def parser():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?", type=Path)
    parser.add_argument("--models", nargs="+", default=list(SEEDED[:2]))
    parser.add_argument("--formats", nargs="+", default=["openvino-int8"], choices=FORMATS, metavar="FORMAT[-int8]")
    parser.add_argument("--keep", type=Path, help="a folder for the exports")
    parser.add_argument("--int8", type=Path, help="videos to calibrate on")
    parser.add_argument("--val", type=Path, help="videos on which to compare best classes with a MODEL's")
    for option, default in (("batch", 1), ("size", 224), ("segments", 8), ("rounds", 9)):
        parser.add_argument(f"--{option}", type=int, default=default)
    return parser


if __name__ == "__main__":
    args = parser().parse_args()
    print(f"{args.batch} x {args.segments} x {args.size} x {args.size} on {os.cpu_count()} cores\n\n{HEADER}")
    for row in rows(**vars(args)):
        print(row, flush=True)
