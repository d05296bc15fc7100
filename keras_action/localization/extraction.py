"""Filling a folder with the features of many videos."""

import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike
from keras_action.localization.extractor import FOLDER, Extractor
from keras_action.localization.feature_folder import FeatureFolder, Reader, has_extractor
from keras_action.localization.localizer import RUN_FOLDER
from keras_action.localization.recipe import LocalizerRecipe
from keras_action.localization.sources import video_paths
from keras_action.training.device import find_device


@dataclass(frozen=True)
class Extraction:
    """`done` are the videos whose features are now in `folder`, and `errors` says what is wrong with the others."""

    folder: FeatureFolder
    done: list[Path]
    errors: list[str]


def extract(
    videos: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    extractor: Extractor | None = None,
    shard: tuple[int, int] = (1, 1),
    root: PathLike | None = None,
    subset: str | None = None,
    recipe: LocalizerRecipe | PathLike | None = None,
    verbose: bool = True,
    **options: Any,
) -> Extraction:
    """Write each video's snippet features to `out`. Run again, it goes on where it stopped.

    Args:
        videos: Video files, folders of them, or lists.
        out: The features' folder.
        extractor: One that is already built. By default the one that the options name, or that `out` has.
        shard: (k, n) takes the k-th of n shares of the videos, from 1. Their folders merge by copying.
        root: The folder that a list's paths start from.
        subset: Which of a list's subsets to take.
        recipe: A `LocalizerRecipe` or its TOML file.
        verbose: Whether to show progress on stderr.
        **options: `model`, `flow_model`, `segments`, `size` and `snippet_seconds`, as in `Extractor.build`.
    """
    number, count = shard
    if not 1 <= number <= count:
        raise UsageError(f"there is no shard {number} of {count}; count from 1, as in 1/4 to 4/4")
    # By name alone, so that machines agree even if they list the videos in another order or from another mount.
    paths = [p for p in video_paths(videos, root, subset) if zlib.crc32(os.fsencode(p.name)) % count == number - 1]
    folder = open_folder(Path(out), LocalizerRecipe.of(recipe, **options), extractor)
    readers, errors = gather(folder, paths, Console(stderr=True, quiet=not verbose, highlight=False))
    return Extraction(folder, list(readers), errors)


def open_folder(path: Path, recipe: LocalizerRecipe, extractor: Extractor | None) -> FeatureFolder:
    """The folder for the extractor that was asked for or, if none was, for its own or the default one."""
    settings = recipe.model, recipe.flow_model, recipe.segments, recipe.size, recipe.snippet_seconds
    if extractor is None and has_extractor(path) and not any(settings[:-1]):
        folder = FeatureFolder(path)
        if recipe.snippet_seconds in (None, folder.snippet_seconds):
            return folder
    if extractor is None and recipe.model and not any(settings[1:]):  # another folder's, or a localizer's
        holder = next(filter(has_extractor, (Path(recipe.model), Path(recipe.model, RUN_FOLDER))), None)
        extractor = Extractor.load(holder / FOLDER) if holder else None
    return FeatureFolder.for_extractor(path, extractor or Extractor.build(*settings))


def gather(folder: FeatureFolder, paths: Sequence[Path], console: Console) -> tuple[dict[Path, Reader], list[str]]:
    """A reader for each video that has features or can be given them, and what is wrong with the others."""
    if folder.extractor:
        console.out(f"Features of {len(paths)} videos from {folder.extractor}, on {find_device().description}")
    readers, errors = {}, []
    with console.status("") as status:
        for number, path in enumerate(paths, 1):
            line, reached = f"{number}/{len(paths)} {path.name!r}", [0.0]

            def show(seconds: float, line: str = line, reached: list[float] = reached) -> None:
                reached[0] = seconds
                status.update(Text(f"{line}: {seconds:.0f} s"))

            try:
                readers[path] = folder.reader(path, show)
            except VideoError as error:  # one bad file must not cost the others
                errors.append(str(error))
            if reached[0] and not console.is_interactive:
                console.out(f"{line}: {reached[0]:.0f} s")
    return readers, errors
