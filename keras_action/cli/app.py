"""The commands. Each imports what it needs, so that `--help` loads no framework."""

import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from keras_action.backend import use_fast_training_kernels
from keras_action.cli import actionvlad, check, training
from keras_action.cli.console import load_keras, printable, show_warnings_as_lines, tell
from keras_action.errors import KerasActionError, VideoError

app = typer.Typer(
    help="Video action recognition for Keras 3. New here? Run `keras-action demo`.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Model = Annotated[str, Argument(help="A .keras file, a run's directory, an export or name:weights.")]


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


for command in (check.check, *training.COMMANDS, *actionvlad.COMMANDS):
    app.command()(command)


@app.command()
def predict(
    model: Model,
    videos: Annotated[list[Path], Argument(help="Video files.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON list.")] = False,
    top: Annotated[int, Option(min=1, help="How many classes to give for each video.")] = 5,
) -> None:
    """Say what happens in each video."""
    load_keras()
    from keras_action.inference.classifier import open_classifier
    from keras_action.inference.prediction import predict

    classifier, answers = open_classifier(model), []
    for video in videos:
        try:
            ranking = predict(classifier, video, top)
        except VideoError as error:  # one bad file must not cost the other answers
            tell(f"error: {error}")
            continue
        answers.append({"video": str(video), "predictions": [{"label": n, "score": p} for n, p in ranking]})
        if not as_json:
            print(printable("\n".join([str(video), *(f"  {score:6.1%}  {name}" for name, score in ranking)])))
    if as_json:
        print(json.dumps(answers, indent=2))
    if len(answers) < len(videos):
        sys.exit(1)


@app.command()
def convert(
    checkpoint: Annotated[Path, Argument(help="A .pth or .safetensors file of TEA, TDN or TSM.")],
    model: Annotated[str, Option(help="The model that it was trained as.")],
    segments: Annotated[int, Option(help="The segments that it was trained with.")],
    out: Annotated[Path, Option(help="The .keras file to write.")],
    labels: Annotated[Path | None, Option(help="Class names, one a line, in the checkpoint's order.")] = None,
) -> None:
    """Turn a checkpoint into a .keras file that needs no PyTorch."""
    load_keras()
    from keras_action.inference.conversion import convert_checkpoint

    classes = convert_checkpoint(checkpoint, model, segments, labels, out)
    print(f"Saved {out}: {model} with {segments} segments and {classes} {'named' if labels else 'numbered'} classes")


@app.command()
def export(
    model: Annotated[str, Argument(help="A .keras file, a run's directory or name:weights.")],
    out: Annotated[Path, Argument(help="The directory to write.")],
    format: Annotated[str, Option(help="saved_model")] = "saved_model",
) -> None:
    """Write a model for serving, and check it against the original."""
    load_keras()
    from keras_action.inference.exporting import export

    difference = export(model, out, format)
    print(f"Saved {out}, which matches the model to {difference:.1e} of the largest logit")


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
