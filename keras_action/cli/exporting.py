"""The commands that turn a model into another format."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keras_action.cli.console import libraries_silenced, load_keras, printable, tell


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
    out: Annotated[Path, Argument(help="The directory to write, or one .onnx or .tflite file.")],
    format: Annotated[
        str | None, Option(help="saved_model, onnx, openvino or litert. By default it follows OUT, or is saved_model.")
    ] = None,
    int8: Annotated[
        Path | None, Option(metavar="DATA", help="Videos, as a directory or a list, to calibrate 8-bit weights on.")
    ] = None,
) -> None:
    """Write a model for serving, and check it against the original."""
    if "keras" not in sys.modules and find_spec("tensorflow"):
        os.environ["KERAS_BACKEND"] = "tensorflow"  # it traces every export, so this saves a second process
    load_keras()
    from keras_action.inference.exporting import export

    if int8 and sys.stderr.isatty():
        tell(f"Calibrating on {int8}, which can take minutes")
    with libraries_silenced():
        difference = export(model, out, format, int8)
    if agreement := difference.agreement:
        print(printable(f"Saved {out}: {agreement}"))
        if agreement.float_depth:
            print(f"The model is sensitive to rounding, so the first {agreement.float_depth:.0%} of it stays in float")
    else:
        print(printable(f"Saved {out}, which matches the model to {difference:.1e} of the largest logit"))


COMMANDS = (convert, export)
