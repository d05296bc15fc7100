"""For each export format: its size, the time to write it, a clip's latency, and `predict` from start to answer.

    python benchmarks/export.py VIDEO --model tea_resnet50
    python benchmarks/export.py VIDEO --model run --int8 fights/train --val fights/val

--model is a MODEL, or a zoo name for random weights at 8x224x224. With --int8, the formats that have it are also
calibrated on those videos, and with --val each export's best class is compared with the Keras model's on those.
Times are wall-clock medians, so run it on an idle machine.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import keras_action as ka
from keras_action.data.clips import load_batch_of_one
from keras_action.data.video import video_file
from keras_action.inference.classifier import open_classifier, open_model
from keras_action.inference.exports.formats import FORMATS

COMMAND = (sys.executable, "-c", "import keras_action_launcher; keras_action_launcher.main()")


def median_seconds(action: Callable[[], object], repeats: int) -> float:
    action()  # fills the file cache, or compiles
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def random_model(name: str) -> object:
    """With halved kernels: otherwise a deep TEA gives huge logits, and its OpenVINO export can fail the check."""
    model = ka.zoo.get(name)()
    for weight in model.weights:
        if weight.ndim == 4:
            weight.assign(weight * 0.5)
    return model


def best_classes(model: object, videos: list[Path]) -> np.ndarray:
    return np.array([ranking[0][0] for ranking in ka.predict(model, videos)])


def measure(out: Path, video: Path, repeats: int) -> str:
    classifier = open_classifier(out)
    clip = load_batch_of_one(video_file(video), classifier.spec)
    megabytes = sum(file.stat().st_size for file in out.rglob("*") if file.is_file()) / 1e6
    latency = median_seconds(lambda: classifier.logits(clip), repeats)
    command = [*COMMAND, "predict", str(out), str(video)]
    start_to_answer = median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats)
    return f"{megabytes:.0f} | {1000 * latency:.0f} | {start_to_answer:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--model", default="tsm_resnet50")
    parser.add_argument("--formats", nargs="+", default=list(FORMATS), choices=list(FORMATS))
    parser.add_argument("--int8", type=Path)
    parser.add_argument("--val", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()

    model = random_model(args.model) if args.model in ka.zoo.MODELS else open_model(args.model)
    val = [video.path for video in ka.data.VideoSet.open(args.val)] if args.val else []
    expected = best_classes(model, val)
    print(
        "| format | export (s) | MB | one clip (ms) | predict, start to answer (s) | same class |\n" + "|---" * 6 + "|"
    )
    for format in args.formats:
        for data in (None, args.int8) if args.int8 and format != "saved_model" else (None,):
            with tempfile.TemporaryDirectory() as scratch:
                out, start = Path(scratch, "export"), time.perf_counter()
                ka.export(model, out, format, data)
                row = f"{format}{' int8' if data else ''} | {time.perf_counter() - start:.0f}"
                same = f"{np.sum(best_classes(out, val) == expected)} of {len(val)}" if val else ""
                print(f"| {row} | {measure(out, args.video, args.repeats)} | {same} |", flush=True)


if __name__ == "__main__":
    main()
