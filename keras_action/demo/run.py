"""Write videos, train, predict and export, by the same calls that a user makes."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from keras_action.demo.footage import write_dataset
from keras_action.errors import UsageError
from keras_action.inference.exporting import export
from keras_action.inference.prediction import Ranking, predict
from keras_action.training.run import train


@dataclass(frozen=True)
class DemoResult:
    top1: float
    held_out: int
    video: Path
    ranking: Ranking
    run: Path
    export: Path | None


def require_empty(out: Path) -> None:
    if out.exists() and any(out.iterdir()):
        raise UsageError(f"{out} is not empty; choose a new directory for the demo")


def run_demo(out: Path, model: str, epochs: int | None, seed: int) -> DemoResult:
    require_empty(out)
    rng = np.random.default_rng(seed)
    write_dataset(out / "train", 64, rng)
    write_dataset(out / "val", 25, rng)
    run = train(
        out / "train", out / "val", out=out / "run", model=model, weights="none", size=48, epochs=epochs, seed=seed
    )
    video = out / "val" / "left" / "000.mp4"
    served = out / "served" if find_spec("tensorflow") else None
    if served:
        export(run.model, served)
    return DemoResult(
        run.metrics["top1"], run.metrics["val_videos"], video, predict(run.model, video), out / "run", served
    )
