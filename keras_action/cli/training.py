"""The commands that make a classifier."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keras_action.backend import use_fast_training_kernels
from keras_action.cli.console import load_keras


def train(
    data: Annotated[Path, Argument(help="A directory with one folder of videos for each class.")],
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
    epochs: int | None = None,
    seed: int | None = None,
    flip: Annotated[bool | None, Option(help="Mirror training clips. Off by default: it swaps left and right.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a finished run in OUT.")] = False,
) -> None:
    """Fine-tune a model on your videos."""
    use_fast_training_kernels()
    load_keras()
    from keras_action.training.run import train

    run = train(
        data,
        val,
        out=out,
        recipe=recipe,
        overwrite=overwrite,
        model=model,
        weights=weights,
        segments=segments,
        size=size,
        pooling=pooling,
        modality=modality,
        fusion=fusion,
        batch_size=batch_size,
        epochs=epochs,
        seed=seed,
        flip=flip,
    )
    print(f"Top-1 on {run.metrics['val_videos']} held-out videos: {run.metrics['top1']:.1%}")
    print(f"Saved {out / 'model.keras'}")


COMMANDS = (train,)
