"""One training run, from videos to a directory with a model and its metrics."""

import json
import os
import shlex
import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from rich.console import Console

from keras_action.data import VideoSet
from keras_action.data.loader import ClipLoader
from keras_action.data.prefetch import batches
from keras_action.errors import WeightsError
from keras_action.files import PathLike, atomic
from keras_action.inference.evaluation.report import write_report
from keras_action.inference.scores import score
from keras_action.models.heads import Head
from keras_action.training.building import build, plain_copy
from keras_action.training.checkpoint import Checkpoint
from keras_action.training.defaults import GPU_WEIGHTS, with_defaults, with_stages
from keras_action.training.device import find_device
from keras_action.training.objective import loss_for
from keras_action.training.recipe import Recipe
from keras_action.training.run_folder import LAST_GOOD, RUN_METRICS, RUN_REPORT, refuse_to_replace, sole_writer
from keras_action.training.stages import fit_stages
from keras_action.training.videos import fingerprint, run_videos
from keras_action.weights.keras_files import RUN_MODEL

RUN_FORMAT_VERSION = 1
_LIST_OPTIONS = ("root", "classes", "subset", "val_subset", "background")
_COMMAND_OPTIONS = (
    *_LIST_OPTIONS,
    "model",
    "segments",
    "size",
    "pooling",
    "modality",
    "fusion",
    "batch_size",
    "epochs",
    "seed",
)


@dataclass(frozen=True)
class Run:
    """A finished run: the saved model, and the content of its metrics.json."""

    model: keras.Model
    metrics: dict[str, Any]


def train(
    data: VideoSet | PathLike,
    val: VideoSet | PathLike | None = None,
    *,
    out: PathLike,
    recipe: Recipe | PathLike | None = None,
    overwrite: bool = False,
    skip_bad: bool = False,
    verbose: bool = True,
    **options: Any,
) -> Run:
    """Train a zoo model, and save its last epoch as `out/model.keras` with metrics.json and report.html.

    After an interruption, the same call goes on from the last whole epoch.

    Args:
        data: The training videos, a directory with a folder for each class, or a list file.
        val: The videos to score on. By default a fifth of `data` is held out.
        out: The run's directory.
        recipe: A `Recipe` or its TOML file.
        overwrite: Whether to replace a finished run in `out`, or an unfinished one with other settings.
        skip_bad: Whether to leave out videos that cannot be read. metrics.json lists them.
        verbose: Whether to show progress on stderr.
        **options: Settings that override the recipe's, such as `model`, `weights`, `epochs` and `size`,
            and for lists, the `root`, `classes`, `subset` (`val_subset` for `val`) and `background`
            of `VideoSet.from_list`.
    """
    started, out = time.perf_counter(), Path(out)
    console = Console(stderr=True, quiet=not verbose, highlight=False)
    refuse_to_replace(out, overwrite)
    listing = {name: options[name] for name in _LIST_OPTIONS if name in options}
    settings = {name: value for name, value in options.items() if name not in listing}
    if isinstance(options.get("weights"), Path):
        settings["weights"] = str(options["weights"])
    asked = (recipe if isinstance(recipe, Recipe) else Recipe.from_file(recipe) if recipe else Recipe()).override(
        **settings
    )
    train_set, val_set, skipped = run_videos(data, val, asked.seed, skip_bad, **listing)
    clip_seconds = statistics.median(info.duration for info in train_set.probe())
    device = find_device()
    recipe_given, recipe = recipe, with_defaults(asked, device)

    keras.utils.set_random_seed(recipe.seed)
    try:
        model, learned = build(
            recipe, train_set.class_names, train_set.multi_label or val_set.multi_label, clip_seconds
        )
    except WeightsError as error:
        if asked.weights is None and recipe.weights == GPU_WEIGHTS:  # our choice must not be a dead end
            command = _imagenet_command(data, val, out, recipe_given, options)
            raise WeightsError(f"{error}; or start from ImageNet: {command}") from error
        raise
    recipe = with_stages(recipe, Head.of(model))
    val_loader = val_set.loader(model, recipe.batch_size)

    with sole_writer(out, console):
        refuse_to_replace(out, overwrite)  # another process may have finished meanwhile
        checkpoint = Checkpoint(out, {**recipe.model_dump(mode="json"), "videos": fingerprint(train_set)})
        resume = checkpoint.resumable(overwrite)
        console.out(
            f"Training {recipe.model} (weights: {recipe.weights}) on {device.description}, in {recipe.precision}"
        )
        console.out(f"{len(train_set)} videos in {len(train_set.class_names)} classes, and {len(val_set)} to score on")
        fit_stages(model, learned, recipe, train_set, val_loader, checkpoint, resume, console)

        final = plain_copy(model, recipe)
        logits, labels = _logits_and_labels(final, val_loader)
        scores = score(logits, labels, [video.path for video in val_set])
        loss = float(loss_for(val_loader.spec)(labels, logits))
        checkpoint.record({"val_accuracy": scores["top1"], "val_loss": loss})
        metrics = {
            "format_version": RUN_FORMAT_VERSION,
            **scores,
            "train_videos": len(train_set),
            "val_videos": len(val_set),
            "skipped": skipped,
            "class_names": train_set.class_names,
            "device": device.description,
            "seconds": round(time.perf_counter() - started, 1),
            "recipe": recipe.model_dump(mode="json"),
            "history": checkpoint.history,
        }
        with atomic(out / RUN_METRICS) as metrics_draft, atomic(out / RUN_MODEL) as model_draft:
            metrics_draft.write_text(json.dumps(metrics, indent=2), "utf-8")
            final.save(model_draft)
        write_report(final, val_set, logits, checkpoint.history, out / RUN_REPORT)
        (out / LAST_GOOD).unlink(missing_ok=True)
        checkpoint.path.unlink()  # last, because a run counts as unfinished while this is there
    return Run(final, metrics)


def _logits_and_labels(model: keras.Model, loader: ClipLoader) -> tuple[np.ndarray, np.ndarray]:
    answers = [(model.predict_on_batch(inputs), labels) for inputs, labels in batches(loader)]
    logits, labels = map(np.concatenate, zip(*answers, strict=True))
    return logits, labels


def _imagenet_command(data: object, val: object, out: Path, recipe: object, options: dict[str, Any]) -> str:
    """The user's command again, with weights that come from another host."""
    given = {"val": val, "recipe": recipe, **{name: options.get(name) for name in _COMMAND_OPTIONS}}
    words = ["keras-action", "train", "DATA" if isinstance(data, VideoSet) else data]
    for name, value in {**given, "weights": "imagenet", "out": out}.items():
        if isinstance(value, str | int | os.PathLike):
            words += [f"--{name.replace('_', '-')}", value]
    return shlex.join(map(str, words + ["--flip"] * (options.get("flip") is True)))
