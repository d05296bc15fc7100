"""One training run, from videos and their labels to a saved localizer."""

import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from rich.console import Console

from keras_action.data import VideoSet
from keras_action.data.labelled import Video
from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike
from keras_action.localization.extraction import gather, open_folder
from keras_action.localization.extractor import Extractor
from keras_action.localization.feature_folder import FeatureFolder, Reader, has_extractor
from keras_action.localization.features import Features
from keras_action.localization.fitting import fit
from keras_action.localization.localizer import RUN_FOLDER, Localizer
from keras_action.localization.recipe import LocalizerRecipe
from keras_action.localization.sources import labelled_videos
from keras_action.localization.stored import write_record
from keras_action.training.device import find_device

_REPORT = "training.json"


def train(
    data: VideoSet | PathLike,
    *,
    out: PathLike,
    features: PathLike | None = None,
    extractor: Extractor | None = None,
    root: PathLike | None = None,
    subset: str | None = None,
    recipe: LocalizerRecipe | PathLike | None = None,
    overwrite: bool = False,
    verbose: bool = True,
    **options: Any,
) -> Localizer:
    """Learn when actions happen from which videos have them, and save `out/localizer` and `out/training.json`.

    Args:
        data: A list of `video,labels`, with `start,end` if a row is about a part, or ActivityNet's ground truth.
        out: The run's directory.
        features: A folder of I3D arrays, or from `extract`, which gains what is missing. By default `out/features`.
        extractor: One that is already built. By default the one that the options name, or that `features` has.
        root: The folder that the list's paths start from.
        subset: Which of the list's subsets to take. By default the training one.
        recipe: A `LocalizerRecipe` or its TOML file.
        overwrite: Whether to replace a localizer that is already in `out`.
        verbose: Whether to show progress on stderr.
        **options: Settings that override the recipe's, such as `model`, `epochs` and `seed`.
    """
    started, out = time.perf_counter(), Path(out)
    console = Console(stderr=True, quiet=not verbose, highlight=False)
    if (out / RUN_FOLDER).exists() and not overwrite:
        raise UsageError(f"{out} holds a finished run; choose another directory, or replace it with --overwrite")
    recipe = LocalizerRecipe.of(recipe, **options)
    listed = labelled_videos(data, root, subset)
    _require_contrast(listed.videos, data)
    if features is None and not has_extractor(out / "features") and not any(row.path.exists() for row in listed):
        raise UsageError(f"{listed.videos[0].path}: no such video; give their folder (--root), or their --features")
    out.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=out).close()  # an `out` that cannot be written fails now, not after the last epoch

    folder = _feature_folder(features, out, recipe, extractor)
    readers, errors = gather(folder, list(dict.fromkeys(row.path for row in listed)), console)
    if len(errors) > len(readers):
        raise VideoError(f"most of the videos cannot be used ({len(errors)}); the first is {errors[0]}")
    for error in errors:
        warnings.warn(f"left out: {error}", stacklevel=2)
    rows = [row for row in listed if row.path in readers]
    class_names = _require_contrast(rows, data, listed.class_names)
    videos = _Stretches(rows, readers)

    device = find_device().description
    console.out(f"Training on {len(rows)} videos or stretches in {len(class_names)} classes, on {device}")
    model, report = fit(videos, [row.labels for row in rows], class_names, recipe, console)
    localizer = Localizer(
        model, folder.extractor, recipe.rgb_weight, recipe.subspaces, recipe.smoothing, folder.snippet_seconds
    )
    localizer.save(out / RUN_FOLDER)
    seconds = round(time.perf_counter() - started, 1)
    facts = {"class_names": class_names, "rows": len(rows), "left_out": errors, "device": device, "seconds": seconds}
    write_record(out / _REPORT, **facts, **report)
    return localizer


def _feature_folder(
    features: PathLike | None, out: Path, recipe: LocalizerRecipe, extractor: Extractor | None
) -> FeatureFolder:
    if features is None or has_extractor(Path(features)):
        return open_folder(Path(features or out / "features"), recipe, extractor)
    if extractor or recipe.model or recipe.flow_model or recipe.segments or recipe.size:
        raise UsageError(f"{features} was not written by `localize extract`, so it takes no model; leave that out")
    return FeatureFolder(features, recipe.snippet_seconds)


def _require_contrast(rows: Sequence[Video], data: object, order: Sequence[str] = ()) -> list[str]:
    """Those of `order` that occur. A class is learned from how the rows with it differ from those without."""
    occurring = set().union(*(row.labels for row in rows))
    everywhere = sorted(occurring.intersection(*(row.labels for row in rows)))
    remedy = "add videos without it, or cut the videos into stretches with start and end columns"
    if not occurring:
        raise UsageError(f"{data}: no row has a label; say what happens in each video under `labels`")
    if len(everywhere) == len(occurring):
        raise UsageError(f"{data}: every row has {everywhere[0]!r}, so nothing shows when it happens; {remedy}")
    if everywhere and order:
        warnings.warn(f"{data}: every row has {everywhere[0]!r}, so it will be found poorly; {remedy}", stacklevel=3)
    return [name for name in order if name in occurring]


class _Stretches(Sequence[Features]):
    """Each row's features, read from disk when a batch needs them, so that the data may be larger than memory."""

    def __init__(self, rows: Sequence[Video], readers: dict[Path, Reader]) -> None:
        self._rows, self._readers = rows, readers
        widths = self[0].widths
        for row, features in zip(rows, self, strict=True):
            if features.widths != widths:
                raise UsageError(f"{row}: its features have widths {features.widths}, not {widths}; use one model's")
            if not (np.isfinite(features.rgb).all() and np.isfinite(features.flow).all()):
                raise UsageError(f"{row}: its features hold values that are not numbers; make them again")

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: Any) -> Any:
        row = self._rows[number]
        features = self._readers[row.path]()
        try:
            return features.between(row.start, row.end)
        except UsageError as error:
            raise UsageError(f"{row}: {error}") from error
