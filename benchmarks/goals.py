"""Each speed goal beside what this machine gives, after the tables that the figures come from.

    python benchmarks/goals.py [FIGHTS] [--parts models exports loading train] [--batch 4] [--size 112] [--segments 16]

FIGHTS holds train/ and val/. Parts that lack their data or a library are left out. With a GPU, the models run on it in
bfloat16. On two cores, all of it takes about half an hour.
"""

import argparse
import platform
import shutil
import subprocess
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import keras_action_launcher  # noqa: F401  (only the contenders load Keras)

# isort: split
import psutil

from keras_action.backend import usable_cores


def hardware():
    processor = next(line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name"))
    parts = [f"{usable_cores()} cores of {processor.partition(': ')[2]} ({platform.machine()})"]
    parts.append(f"{psutil.virtual_memory().total / 1e9:.0f} GB")
    if shutil.which("nvidia-smi"):
        parts += subprocess.check_output(
            ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"], text=True
        ).splitlines()
    libraries = filter(find_spec, ("keras", "tensorflow", "jax", "torch", "openvino", "av", "decord"))
    return ", ".join([*parts, *(f"{name} {version(name)}" for name in libraries)])


def shown(header, rows):
    print(f"\n{header}")
    return [row for row in rows if not print(row, flush=True)]


def spread(values, unit="x"):
    low, high = min(values := list(values)), max(values)
    return f"{low:.2f}{unit}" if low == high else f"{low:.2f} to {high:.2f}{unit}"


def models(fights, shape):
    import speed

    rows = shown(speed.HEADER, speed.rows(**shape))
    ours = [row for row in rows if not row.contender.startswith("baseline")]
    baselines = {row.model: row for row in rows if row.contender == "baseline"}
    on_gpu = rows[0].device != "cpu"
    for work in speed.WORK:
        best = [
            max((row for row in ours if row.model == name), key=lambda row: row.speed_up[work]) for name in baselines
        ]
        measured = ", ".join(f"{row.model} {row.speed_up[work]:.2f}x on {row.contender}" for row in best)
        yield f"{work}, {'GPU' if on_gpu else 'float32'}, best backend", "2x" if on_gpu else "1.5x", measured
        yield f"{work}, every backend", "1x", spread(row.speed_up[work] for row in ours)
    yield (
        "training memory, on that best backend",
        "1x",
        spread(row.gigabytes / baselines[row.model].gigabytes for row in best),
    )
    if not on_gpu:
        yield "GPU training and inference, bfloat16", "2x", "not measured"


def exports(fights, shape):
    import export

    rows = shown(export.HEADER, export.rows(**shape))
    yield "inference, int8 export", "3x", ", ".join(f"{row.model} {row.speed_up:.2f}x" for row in rows)
    yield "`predict` with an export, start to answer", "under 2 s", spread((row.predict.seconds for row in rows), " s")


def loading(fights, shape):
    import loading

    rows = shown(loading.HEADER, loading.measure(fights and fights / "train"))
    first, _, later, crowded = loading.EPOCHS
    yield "loading, first epoch", "1.5x", spread(row.speedup(first) for row in rows)
    yield "loading, later epochs", "5x", spread(row.speedup(later) for row in rows)
    outgrown = spread(row.speedup(crowded) / row.speedup(first) for row in rows)
    yield "loading, data that outgrows the cache, against the first epoch", "1x", outgrown


def train(fights, shape):
    import whole_run

    plain, ours, *_ = shown(whole_run.HEADER, whole_run.rows(fights))
    accuracy = f"top-1 {100 * ours.top1:.1f} against {100 * plain.top1:.1f}"
    yield "the whole of `train`", "2x, at no lower accuracy", f"{ours.speed_up:.2f}x, {accuracy}"


PARTS = {  # and the libraries that each needs
    "models": (models, ["torch"]),
    "exports": (exports, ["torch", "tensorflow", "openvino"]),
    "loading": (loading, ["decord"]),
    "train": (train, ["torch", "decord"]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("fights", nargs="?", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    for option in ("--batch", "--size", "--segments"):
        parser.add_argument(option, type=int, default=argparse.SUPPRESS, help="for the models and the exports")
    shape = vars(parser.parse_args())
    fights, parts, goals = shape.pop("fights"), shape.pop("parts"), []

    print(hardware())
    for name in parts:
        measure, libraries = PARTS[name]
        lacking = [library for library in libraries if not find_spec(library)] + ["FIGHTS"] * (
            name == "train" and not fights
        )
        goals += [(name, "", f"not measured: it needs {', '.join(lacking)}")] if lacking else measure(fights, shape)
    print("\n| work | goal | measured |\n|---|---|---|", *(f"| {' | '.join(goal)} |" for goal in goals), sep="\n")


if __name__ == "__main__":
    main()
