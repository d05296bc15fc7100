"""The command that looks a data set over."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def check(data: Annotated[Path, Argument(help="A directory with one folder of videos for each class.")]) -> None:
    """Find the files that cannot be read."""
    from keras_action.data import VideoSet

    print(f"All {len(VideoSet.from_folder(data).probe())} videos open")
