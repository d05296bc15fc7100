"""Write long videos, train on their labels alone, and find the actions in others, by the calls that a user makes."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keras_action.demo.footage import write_video
from keras_action.demo.long_footage import ACTIONS, long_video
from keras_action.demo.run import require_empty
from keras_action.localization import Segment, score, train, write_segments

_RED, _BLUE = ACTIONS
_LABELS: list[list[str]] = [[_RED, _BLUE], [_RED], [_BLUE], []]
_TRAIN, _HELD_OUT = 16, 8


@dataclass(frozen=True)
class LocalizeResult:
    """`shown` has the confident segments of a video with both actions and of one with none."""

    map_at_half: float
    held_out: int
    shown: dict[str, list[Segment]]
    truth: dict[str, list[Segment]]
    run: Path
    timeline: Path


def run_localize_demo(out: Path, model: str, epochs: int | None, seed: int) -> LocalizeResult:
    require_empty(out)
    rng = np.random.default_rng(seed)
    taught, truth = _write_videos(out / "train", _TRAIN, rng), _write_videos(out / "val", _HELD_OUT, rng)
    with (out / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(Path(video).relative_to(out), ";".join(s.label for s in found)) for video, found in taught.items()]
        csv.writer(file).writerows([("video", "labels"), *rows])
    write_segments(truth, out / "truth.csv")

    localizer = train(out / "labels.csv", out=out / "run", model=f"{model}:none", size=48, epochs=epochs, seed=seed)
    timelines = {video: localizer.timeline(video) for video in truth}
    ranked = {video: timeline.ranked() for video, timeline in timelines.items()}
    write_segments(ranked, out / "detections.json")
    both, _, _, neither, *_ = truth
    timelines[both].picture(both).save(out / "timeline.png")
    shown = {video: timelines[video].confident() for video in (both, neither)}
    return LocalizeResult(
        score(truth, ranked, [0.5]).average, len(truth), shown, truth, out / "run", out / "timeline.png"
    )


def _write_videos(folder: Path, count: int, rng: np.random.Generator) -> dict[str, list[Segment]]:
    truth = {}
    for number in range(count):
        path = folder / f"{number:03}.mp4"
        frames, truth[str(path)] = long_video(_LABELS[number % len(_LABELS)], rng)
        write_video(path, frames)
    return truth
