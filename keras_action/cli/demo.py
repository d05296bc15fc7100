"""The command that shows the whole path on videos that it makes."""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from keras_action.backend import use_fast_training_kernels
from keras_action.cli.console import load_keras, tell


def demo(
    out: Annotated[Path | None, Option(help="A new directory. By default, a temporary one.")] = None,
    localize: Annotated[bool, Option("--localize", help="Find when actions happen in longer videos.")] = False,
    model: Annotated[str, Option(help="tsn_resnet18 shows what a model that cannot see motion does.")] = "tea_tiny",
    epochs: int | None = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Make small videos, train on them, predict and export. Needs no download."""
    use_fast_training_kernels()
    load_keras()
    out = out or Path(tempfile.mkdtemp(prefix="keras-action-demo-"))
    (_localize if localize else _classify)(out, model, epochs, seed)


def _classify(out: Path, model: str, epochs: int | None, seed: int) -> None:
    from keras_action.demo.run import run_demo

    tell(f"Writing videos of a ball that moves up, down, left or right to {out}")
    result = run_demo(out, model, epochs, seed)
    label, score = result.ranking[0]
    print(f"Top-1 on {result.held_out} held-out clips: {result.top1:.0%} (chance is 25%)")
    print(f"{result.video}: {label} ({score:.0%})")
    print(f"Model: {result.run}")
    print(f"SavedModel: {result.export or 'not written, because TensorFlow is not installed'}")
    print("\nNext, put your own videos in one folder for each class (clips/serve/1.mp4, clips/volley/1.mp4, ...):")
    _suggest("train clips --out run", "predict run new.mp4", "export run served --format saved_model")


def _localize(out: Path, model: str, epochs: int | None, seed: int) -> None:
    from keras_action.demo.localize import run_localize_demo
    from keras_action.localization.formats import as_table

    tell(f"Writing videos in which a red ball may roll and a blue one may fall to {out}")
    result = run_localize_demo(out, model, epochs, seed)
    print(f"mAP at IoU 0.5 on {result.held_out} held-out videos, with no times in training: {result.map_at_half:.0%}")
    for video, segments in result.shown.items():
        truth = ", ".join(f"{s.label} from {s.start:.2f} to {s.end:.2f}" for s in result.truth[video])
        print(f"{as_table({video: segments})}  In truth: {truth or 'no action'}")
    print(f"Localizer: {result.run}")
    print(f"Timeline: {result.timeline}")
    print(f"\nNext, list what is in each of your own videos, as {out / 'labels.csv'} does:")
    _suggest("localize train labels.csv --out run", "localize predict run new.mp4 --timeline new.png")


def _suggest(*arguments: str) -> None:
    command = shlex.quote(sys.argv[0]) if shutil.which("keras-action") is None else "keras-action"
    for words in arguments:
        print(f"  {command} {words}")
