"""The commands that make a classifier."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from keras_action.backend import use_fast_training_kernels
from keras_action.cli.check import Background, Classes, Data, Root, Subset
from keras_action.cli.console import load_keras, printable
from keras_action.training.distribution.processes import is_chief, join_processes, processes_to_start, run_in_processes


def train(
    data: Data,
    out: Annotated[Path, Option(help="Where model.keras and metrics.json go.")],
    val: Annotated[Path | None, Option(help="Videos to score on. By default, a fifth of DATA.")] = None,
    model: Annotated[str | None, Option(help="See `keras-action models`. By default it suits the hardware.")] = None,
    weights: Annotated[str | None, Option(help="A published name, a checkpoint, a run, or none.")] = None,
    recipe: Annotated[Path | None, Option(help="A TOML file of settings, which options override.")] = None,
    segments: Annotated[int | None, Option(help="Places in each video to take frames from.")] = None,
    size: Annotated[int | None, Option(help="The side of the crop, in pixels.")] = None,
    pooling: Annotated[str | None, Option(help="average or vlad.")] = None,
    modality: Annotated[str | None, Option(help="rgb, flow or both.")] = None,
    fusion: Annotated[str | None, Option(help="Where two streams meet: late, concat or early.")] = None,
    batch_size: int | None = None,
    accumulation_steps: Annotated[int | None, Option(help="Take each batch in so many steps, to save memory.")] = None,
    rematerialize: Annotated[bool | None, Option(help="Compute each block twice, to save memory.")] = None,
    epochs: int | None = None,
    seed: int | None = None,
    flip: Annotated[bool | None, Option(help="Mirror training clips. Off by default: it swaps left and right.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace another run in OUT.")] = False,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Leave out the videos that cannot be read.")] = False,
    root: Root = None,
    classes: Classes = None,
    subset: Subset = None,
    val_subset: Annotated[str | None, Option(help="The same for the --val list.")] = None,
    background: Background = None,
) -> None:
    """Fine-tune a model on your videos. After an interruption, the same command resumes."""
    if (count := processes_to_start()) > 1:
        run_in_processes([sys.executable, *sys.orig_argv[1:]], count)
        return
    use_fast_training_kernels()
    join_processes()
    load_keras()
    from keras_action.training.run import train

    run = train(
        data,
        val,
        out=out,
        recipe=recipe,
        overwrite=overwrite,
        skip_bad=skip_bad,
        root=root,
        classes=classes,
        subset=subset,
        val_subset=val_subset,
        background=background,
        model=model,
        weights=weights,
        segments=segments,
        size=size,
        pooling=pooling,
        modality=modality,
        fusion=fusion,
        batch_size=batch_size,
        accumulation_steps=accumulation_steps,
        rematerialize=rematerialize,
        epochs=epochs,
        seed=seed,
        flip=flip,
    )
    if not is_chief():
        return
    print(f"Top-1 on {run.metrics['val_videos']} held-out videos: {run.metrics['top1']:.1%}")
    if "mAP" in run.metrics:
        print(f"Mean average precision: {run.metrics['mAP']:.1%}")
    print(printable(f"Saved {out / 'model.keras'} and {out / 'report.html'}"))


COMMANDS = (train,)
