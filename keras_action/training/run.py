"""One training run, from videos to a directory with a model and its metrics."""

import hashlib
import json
import os
import shlex
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from filelock import FileLock, Timeout
from rich.console import Console

from keras_action.data import VideoSet
from keras_action.data.loader import ClipLoader
from keras_action.data.prefetch import batches
from keras_action.errors import UsageError, WeightsError
from keras_action.files import PathLike, atomic, remove_drafts
from keras_action.inference.scores import score
from keras_action.models.heads import Head
from keras_action.training.building import build, plain_copy
from keras_action.training.checkpoint import CHECKPOINT, Checkpoint
from keras_action.training.defaults import GPU_WEIGHTS, with_defaults, with_stages
from keras_action.training.device import find_device
from keras_action.training.objective import loss_for
from keras_action.training.recipe import Recipe
from keras_action.training.stages import LAST_GOOD, fit_stages
from keras_action.weights.keras_files import RUN_MODEL

RUN_METRICS = "metrics.json"
RUN_FORMAT_VERSION = 1
_HELD_OUT = 0.2
_COMMAND_OPTIONS = ("model", "segments", "size", "pooling", "modality", "fusion", "batch_size", "epochs", "seed")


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
    verbose: bool = True,
    **options: Any,
) -> Run:
    """Train a zoo model, and save its last epoch as `out/model.keras` with `out/metrics.json`.

    After an interruption, the same call goes on from the last whole epoch.

    Args:
        data: The training videos, or a directory with a folder for each class.
        val: The videos to score on. By default a fifth of `data` is held out.
        out: The run's directory.
        recipe: A `Recipe` or its TOML file.
        overwrite: Whether to replace a model that is already in `out`.
        verbose: Whether to show progress on stderr.
        **options: Settings that override the recipe's, such as `model`, `weights`, `epochs` and `size`.
    """
    started, out = time.perf_counter(), Path(out)
    console = Console(stderr=True, quiet=not verbose, highlight=False)
    _refuse_to_replace(out, overwrite)
    if isinstance(options.get("weights"), Path):
        options["weights"] = str(options["weights"])
    asked = (recipe if isinstance(recipe, Recipe) else Recipe.from_file(recipe) if recipe else Recipe()).override(
        **options
    )
    train_set, val_set = _train_and_val(data, val, asked.seed)
    clip_seconds = statistics.median(info.duration for info in train_set.probe())
    device = find_device()
    recipe_given, recipe = recipe, with_defaults(asked, device)

    keras.utils.set_random_seed(recipe.seed)
    try:
        model, learned = build(recipe, train_set, clip_seconds)
    except WeightsError as error:
        if asked.weights is None and recipe.weights == GPU_WEIGHTS:  # our choice must not be a dead end
            command = _imagenet_command(data, val, out, recipe_given, options)
            raise WeightsError(f"{error}; or start from ImageNet: {command}") from error
        raise
    recipe = with_stages(recipe, Head.of(model), bool(learned))
    val_loader = val_set.loader(model, recipe.batch_size)

    with _sole_writer(out):
        _refuse_to_replace(out, overwrite)  # another process may have finished meanwhile
        checkpoint = Checkpoint(out, {**recipe.model_dump(mode="json"), "videos": _fingerprint(train_set)})
        resume = checkpoint.resumable(overwrite)
        console.out(
            f"Training {recipe.model} (weights: {recipe.weights}) on {device.description}, in {recipe.precision}"
        )
        console.out(f"{len(train_set)} videos in {len(train_set.class_names)} classes, and {len(val_set)} to score on")
        fit_stages(model, learned, recipe, train_set, val_loader, checkpoint, resume, console)

        final = plain_copy(model, recipe)
        scores, loss = _score(final, val_loader)
        checkpoint.record({"val_accuracy": scores["top1"], "val_loss": loss})
        metrics = {
            "format_version": RUN_FORMAT_VERSION,
            **scores,
            "train_videos": len(train_set),
            "val_videos": len(val_set),
            "class_names": train_set.class_names,
            "device": device.description,
            "seconds": round(time.perf_counter() - started, 1),
            "recipe": recipe.model_dump(mode="json"),
            "history": checkpoint.history,
        }
        with atomic(out / RUN_METRICS) as metrics_draft, atomic(out / RUN_MODEL) as model_draft:
            metrics_draft.write_text(json.dumps(metrics, indent=2), "utf-8")
            final.save(model_draft)
        (out / LAST_GOOD).unlink(missing_ok=True)
        checkpoint.path.unlink()  # last, because a run counts as unfinished while this is there
    return Run(final, metrics)


def _refuse_to_replace(out: Path, overwrite: bool) -> None:
    if (out / RUN_MODEL).exists() and not (out / CHECKPOINT).exists() and not overwrite:
        raise UsageError(f"{out} holds a finished run; choose another directory, or replace it with --overwrite")


@contextmanager
def _sole_writer(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / ".lock", blocking=False)
    try:
        lock.acquire()  # an `out` that cannot be written also fails here, not after the first epoch
    except Timeout as error:
        raise UsageError(f"another process is training into {out}; wait for it, or choose another directory") from error
    try:
        for name in (RUN_MODEL, RUN_METRICS, CHECKPOINT, LAST_GOOD):
            remove_drafts(out / name)
        yield
    finally:
        with suppress(OSError):
            (out / ".lock").unlink()
        lock.release()


def _score(model: keras.Model, loader: ClipLoader) -> tuple[dict[str, float], float]:
    answers = [(model.predict_on_batch(inputs), labels) for inputs, labels in batches(loader)]
    logits, labels = map(np.concatenate, zip(*answers, strict=True))
    return score(logits, labels), float(loss_for(loader.spec)(labels, logits))


def _fingerprint(videos: VideoSet) -> str:
    """The same after the data has moved to another folder."""
    rows = [(video.path.name, video.label, info.num_frames) for video, info in zip(videos, videos.probe(), strict=True)]
    return hashlib.sha256(json.dumps([videos.class_names, rows]).encode()).hexdigest()


def _train_and_val(data: VideoSet | PathLike, val: VideoSet | PathLike | None, seed: int) -> tuple[VideoSet, VideoSet]:
    train_set = _as_video_set(data)
    if len(train_set.class_names) < 2:
        raise UsageError(f"{data} has only the class {train_set.class_names[0]!r}; add a folder for at least one more")
    if val is None:
        train_set.probe()  # lists the bad files of both parts at once
        return train_set.split(_HELD_OUT, seed)
    val_set = _as_video_set(val)
    trained_on = {video.path.resolve() for video in train_set}
    if shared := next((video.path for video in val_set if video.path.resolve() in trained_on), None):
        raise UsageError(f"{shared} is in both the training and the validation videos; keep it on one side")
    VideoSet([*train_set, *val_set]).probe()
    return train_set, val_set


def _as_video_set(data: VideoSet | PathLike) -> VideoSet:
    return data if isinstance(data, VideoSet) else VideoSet.from_folder(data)


def _imagenet_command(data: object, val: object, out: Path, recipe: object, options: dict[str, Any]) -> str:
    """The user's command again, with weights that come from another host."""
    given = {"val": val, "recipe": recipe, **{name: options.get(name) for name in _COMMAND_OPTIONS}}
    words = ["keras-action", "train", "DATA" if isinstance(data, VideoSet) else data]
    for name, value in {**given, "weights": "imagenet", "out": out}.items():
        if isinstance(value, str | int | os.PathLike):
            words += [f"--{name.replace('_', '-')}", value]
    return shlex.join(map(str, words + ["--flip"] * (options.get("flip") is True)))
