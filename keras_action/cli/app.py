"""The commands. Each imports what it needs, so that `--help` loads no framework."""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from keras_action.backend import use_fast_training_kernels
from keras_action.cli import actionvlad, check, exporting, predicting, training
from keras_action.cli.console import load_keras, show_warnings_as_lines, tell
from keras_action.errors import KerasActionError

app = typer.Typer(
    help="Video action recognition for Keras 3. New here? Run `keras-action demo`.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def demo(
    out: Annotated[Path | None, Option(help="A new directory. By default, a temporary one.")] = None,
    model: Annotated[str, Option(help="tsn_resnet18 shows what a model that cannot see motion does.")] = "tea_tiny",
    epochs: int = 10,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Make small videos, train on them, predict and export. Needs no download."""
    use_fast_training_kernels()
    load_keras()
    from keras_action.demo.run import run_demo

    out = out or Path(tempfile.mkdtemp(prefix="keras-action-demo-"))
    tell(f"Writing videos of a ball that moves up, down, left or right to {out}")
    result = run_demo(out, model, epochs, seed)
    label, score = result.ranking[0]
    print(f"Top-1 on {result.held_out} held-out clips: {result.top1:.0%} (chance is 25%)")
    print(f"{result.video}: {label} ({score:.0%})")
    print(f"Model: {result.run}")
    print(f"SavedModel: {result.export or 'not written, because TensorFlow is not installed'}")
    command = shlex.quote(sys.argv[0]) if shutil.which("keras-action") is None else "keras-action"
    print("\nNext, put your own videos in one folder for each class (clips/serve/1.mp4, clips/volley/1.mp4, ...):")
    for arguments in ("train clips --out run", "predict run new.mp4", "export run served --format saved_model"):
        print(f"  {command} {arguments}")


@app.command()
def models() -> None:
    """List the models, their size and their published weights."""
    load_keras()
    from keras_action import zoo

    print(f"{'model':<20}{'parameters':>11}{'GMAC':>7}  weights (licence)")
    for model in zoo.MODELS.values():
        weights = ", ".join(f"{name} ({licence})" for name, licence in model.licences().items())
        print(f"{model.name:<20}{model.parameters / 1e6:>9.2f} M{model.gmac:>7.1f}  {weights or 'none'}")
    print("\nWith 400 classes, for one RGB clip of 8 segments (25 for ActionVLAD) at 224x224.")
    print("Any model also takes a checkpoint's path.")


for command in (check.check, *training.COMMANDS, *predicting.COMMANDS, *exporting.COMMANDS, *actionvlad.COMMANDS):
    app.command()(command)


def run() -> None:
    show_warnings_as_lines()
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="keras-action", standalone_mode=False))
    except typer.TyperException as error:
        tell(f"error: {error.format_message().rstrip('.')}; see --help")
        sys.exit(2)
    except KerasActionError as error:
        tell(f"error: {error}")
    except OSError as error:
        tell(f"error: {error.filename or 'a file'}: {error.strerror or error}; check the path and the free space")
    sys.exit(1)
