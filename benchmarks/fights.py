"""Top-1 and minutes of `keras_action.train` on the surveillance fights data, at size 112 for 8 epochs.

    python benchmarks/fights.py DATA --models tsm_resnet18 me_resnet18 --seeds 0 1 2
    python benchmarks/fights.py DATA --dev --models tdn_resnet18 --set 'batch_norm="freeze"'

DATA holds train/, val/ and sources.csv. With --dev, a third of train/ is held out by source video and
val/ is never read: choose settings that way. Time is processor time, summed over the cores.
"""

import argparse
import csv
import json
import math
import os
import statistics
import tempfile
import time
import tomllib
from pathlib import Path

os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # as `keras-action train` does
import keras_action as ka


def wilson_interval(share: float, count: int, z: float = 1.96) -> tuple[float, float]:
    centre = share + z * z / (2 * count)
    reach = z * math.sqrt(share * (1 - share) / count + z * z / (4 * count * count))
    return (centre - reach) / (1 + z * z / count), (centre + reach) / (1 + z * z / count)


def video_sets(root: Path, dev: bool) -> tuple[ka.data.VideoSet, ka.data.VideoSet]:
    train = ka.data.VideoSet.from_folder(root / "train")
    if not dev:
        return train, ka.data.VideoSet.from_folder(root / "val")
    with (root / "sources.csv").open(newline="") as file:
        sources = {root / row["video"]: row["source"] for row in csv.DictReader(file)}
    return train.split(1 / 3, seed=0, groups=sources.__getitem__)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", nargs="+", default=[f"{kind}_resnet18" for kind in ("tsn", "tsm", "me", "tdn")])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--set", nargs="*", default=[], help="recipe settings, as lines of TOML")
    args = parser.parse_args()

    train, val = video_sets(args.data, args.dev)
    settings = {"size": 112, "epochs": 8, "validate_every": 8, **tomllib.loads("\n".join(args.set))}
    runs = {model: [] for model in args.models}
    for seed in args.seeds:
        for model in args.models:
            started = time.process_time()
            with tempfile.TemporaryDirectory() as out:
                metrics = ka.train(train, val, out=out, model=model, seed=seed, **settings).metrics
            figures = {
                "top1": metrics["top1"],
                "loss": metrics["history"]["val_loss"][-1],
                "seconds": time.process_time() - started,
            }
            print(json.dumps({"model": model, "seed": seed, **settings, **figures}), flush=True)
            runs[model].append(figures)

    print(
        f"\n| model | top-1 by seed | mean | 95% interval for {len(val)} clips | core-minutes |\n|---|---|---|---|---|"
    )
    for model, figures in runs.items():
        scores = [run["top1"] for run in figures]
        mean, minutes = statistics.mean(scores), statistics.median(run["seconds"] for run in figures) / 60
        low, high = wilson_interval(mean, len(val))
        by_seed = ", ".join(f"{100 * score:.1f}" for score in scores)
        print(f"| {model} | {by_seed} | {100 * mean:.1f} | {100 * low:.0f} to {100 * high:.0f} | {minutes:.1f} |")


if __name__ == "__main__":
    main()
