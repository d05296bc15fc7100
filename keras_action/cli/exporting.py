"""The commands that turn a model into another format."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keras_action.cli.console import load_keras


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


COMMANDS = (convert, export)
