"""The commands for two streams and for VLAD's centres."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keras_action.cli.console import load_keras


def fuse(
    rgb: Annotated[str, Argument(help="The RGB model: a .keras file or a run's directory.")],
    flow: Annotated[str, Argument(help="The flow model.")],
    out: Annotated[Path, Option(help="The .keras file to write.")],
    weights: Annotated[tuple[float, float], Option(help="Of the RGB and the flow logits.")] = (1, 2),
) -> None:
    """Join an RGB model and a flow model into one."""
    load_keras()
    from keras_action.inference.conversion import fuse_models

    fuse_models(rgb, flow, weights, out)
    print(f"Saved {out}, which weighs RGB and flow {weights[0]:g} : {weights[1]:g}")


def centers(
    model: Annotated[str, Argument(help="A .keras file or a run's directory, with VLAD pooling.")],
    video: Annotated[Path, Argument(help="A video file.")],
    out: Annotated[Path, Option(help="The picture to write.")] = Path("centers.png"),
    top: Annotated[int, Option(help="How many centres to show.")] = 4,
) -> None:
    """Draw which regions go to which VLAD centre."""
    load_keras()
    from keras_action.inference.center_maps import show_centers

    show_centers(model, video, top).save(out)
    print(f"Saved {out}")


COMMANDS = (fuse, centers)
