"""Localization on real footage: long videos joined from the surveillance fights clips, and video-level labels.

    python benchmarks/localization_fights.py DATA/fights WORK
    python benchmarks/localization_fights.py DATA/fights WORK --dev --set dropout=0.5

Training videos are joined from train/ and scored videos from val/, which share no source. A video has six
clips: two fights and four calm ones or, one time in three, only calm ones. Each fight is used once, calm clips recur.
With --dev, three folds of train/, split by source, take turns to be scored and val/ is never read: choose settings
that way. WORK keeps the videos and their features between runs.
"""

import argparse
import csv
import functools
import json
import statistics
import time
import tomllib
from pathlib import Path

import cv2
import numpy as np

import keras_action as ka
from keras_action.demo.footage import write_video
from keras_action.localization import Segment, score, train

FPS, SIZE = 25, (170, 128)
CLIPS, FIGHTS = 6, 2
EXTRACTOR = {"model": "tdn_resnet18", "segments": 1}
FOLDS = 3
Truth = dict[str, list[Segment]]


@functools.cache
def at_25_fps(clip: Path) -> np.ndarray:
    info, frames = ka.data.probe(clip), ka.data.read_frames(clip)
    numbers = (np.arange(round(info.duration * FPS)) * info.fps / FPS).astype(int).clip(max=len(frames) - 1)
    return np.stack([cv2.resize(frames[number], SIZE, interpolation=cv2.INTER_AREA) for number in numbers])


def join(clips: list[Path], folder: Path) -> Truth:
    """Fights that follow each other are one segment."""
    if (folder / "truth.json").exists():
        return ka.localization.read_annotations(folder / "truth.json").segments
    rng, truth = np.random.default_rng(0), {}
    fights, calm = ([clip for clip in clips if clip.parent.name == name] for name in ("fight", "no_fight"))
    fights = list(rng.permutation(fights))
    while len(fights) >= FIGHTS:
        chosen = [fights.pop() for _ in range(FIGHTS if len(truth) % 3 < 2 else 0)]
        chosen += list(rng.choice(calm, CLIPS - len(chosen), replace=False))
        parts, segments, start = [], [], 0.0
        for clip in rng.permutation(chosen):
            parts.append(at_25_fps(clip))
            end = start + len(parts[-1]) / FPS
            if clip.parent.name == "fight":
                follows = segments and segments[-1].end == start
                segments.append(Segment("fight", segments.pop().start if follows else start, end))
            start = end
        path = folder / f"{folder.name}_{len(truth):02}.mp4"
        write_video(path, np.concatenate(parts))
        truth[str(path)] = segments
    results = {path: [{"label": s.label, "segment": s[1:3]} for s in segments] for path, segments in truth.items()}
    (folder / "truth.json").write_text(json.dumps(results))
    return truth


def source_folds(root: Path) -> list[list[Path]]:
    """The training clips in folds of about equal size that share no source."""
    sources: dict[str, list[Path]] = {}
    with (root / "sources.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if row["video"].startswith("train/"):
                sources.setdefault(row["source"], []).append(root / row["video"])
    folds: list[list[Path]] = [[] for _ in range(FOLDS)]
    for clips in sorted(sources.values(), key=len, reverse=True):
        kind = clips[0].parent
        min(folds, key=lambda fold: sum(clip.parent == kind for clip in fold)).extend(clips)
    return folds


def baselines(truth: Truth, lengths: list[float]) -> dict[str, list[dict[float, float]]]:
    """Random segments have the lengths of training fights. The last two rows are told which videos have fights."""
    durations = {path: ka.data.probe(path).duration for path in truth}
    rng = np.random.default_rng(0)

    def guess(duration: float) -> Segment:
        start = rng.uniform(0, duration - (length := rng.choice(lengths)))
        return Segment("fight", start, start + length, rng.random())

    def whole(duration: float) -> Segment:
        return Segment("fight", 0, duration, rng.random())

    rows = {}
    for told, paths in (("", list(truth)), (", in videos with fights only", [path for path in truth if truth[path]])):
        for row, make, count in (("random segments", guess, 20), ("whole-video segments", whole, 1)):
            draws = ({path: [make(durations[path]) for _ in range(count)] for path in paths} for _ in range(20))
            rows[row + told] = [score(truth, found).mean for found in draws]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--set", nargs="*", default=[], help="recipe settings, as lines of TOML")
    args = parser.parse_args()

    folds = [join(clips, args.work / f"fold{number}") for number, clips in enumerate(source_folds(args.data))]
    if args.dev:
        splits = [({k: v for other in folds if other is not fold for k, v in other.items()}, fold) for fold in folds]
    else:
        val = join(sorted(args.data.glob("val/*/*.mp4")), args.work / "val")
        splits = [({path: segments for fold in folds for path, segments in fold.items()}, val)]
    truth = {path: segments for _, scored in splits for path, segments in scored.items()}
    results = baselines(truth, [s.end - s.start for fold in folds for segments in fold.values() for s in segments])

    settings = tomllib.loads("\n".join(args.set))
    paths = [path for split in splits for part in split for path in part]
    features = ka.localization.extract(paths, args.work / "features", **EXTRACTOR).folder
    for seed in args.seeds:
        started, timelines = time.process_time(), {}
        for taught, scored in splits:
            videos = ka.data.VideoSet((path, ["fight"] if segments else []) for path, segments in taught.items())
            options = {"features": features.path, "overwrite": True, "verbose": False, "seed": seed, **settings}
            localizer = train(videos, out=args.work / "run", **options)
            timelines |= {path: localizer.timeline(features[path]) for path in scored}
        scores = score(truth, {path: timeline.ranked() for path, timeline in timelines.items()})
        results.setdefault("localizer", []).append(scores.mean)
        alarms = [sum(bool(timelines[p].confident()) for p in truth if bool(truth[p]) == has) for has in (True, False)]
        with_fights = sum(map(bool, truth.values()))
        print(
            f"seed {seed}: average mAP {100 * scores.average:.1f}; confident segments in {alarms[0]} of {with_fights} "
            f"videos with fights and {alarms[1]} of {len(truth) - with_fights} without; "
            f"{time.process_time() - started:.0f} s",
            flush=True,
        )

    print(f"\n{len(splits[0][0])} training videos; {len(truth)} scored, with {sum(map(len, truth.values()))} fights")
    print("| | 0.1 | 0.3 | 0.5 | 0.7 | average, 0.1 to 0.7 | range |\n|---|---|---|---|---|---|---|")
    for row, runs in results.items():
        averages = [100 * statistics.fmean(run.values()) for run in runs]
        cells = [100 * statistics.fmean(run[threshold] for run in runs) for threshold in (0.1, 0.3, 0.5, 0.7)]
        spread = f"{min(averages):.1f} to {max(averages):.1f}"
        print(f"| {row} | {' | '.join(f'{cell:.1f}' for cell in [*cells, statistics.fmean(averages)])} | {spread} |")


if __name__ == "__main__":
    main()
