"""One training run, from videos to a directory with a model and its metrics."""

import json
import os
import shlex
import statistics
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
from rich.console import Console

from keras_action.clip_spec import ClipSpec
from keras_action.data import VideoSet
from keras_action.errors import WeightsError
from keras_action.files import PathLike, atomic
from keras_action.inference.evaluation.report import write_report
from keras_action.inference.scores import score
from keras_action.models.heads import Head
from keras_action.training.building import build, take_weights, working_copy
from keras_action.training.checkpoint import Checkpoint
from keras_action.training.defaults import GPU_WEIGHTS, with_defaults, with_equal_parts, with_stages
from keras_action.training.device import Device, find_device
from keras_action.training.distribution.backends import find_workers
from keras_action.training.distribution.workers import Workers
from keras_action.training.objective import figures_for
from keras_action.training.progress import DivergedError
from keras_action.training.recipe import Recipe
from keras_action.training.recomputing import require_a_saving
from keras_action.training.run_folder import (
    CHECKPOINT,
    LAST_GOOD,
    RUN_METRICS,
    RUN_REPORT,
    refuse_to_replace,
    sole_writer,
)
from keras_action.training.stages import fit_stages
from keras_action.training.validation import Validation
from keras_action.training.videos import RunVideos, fingerprint, run_videos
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
    "accumulation_steps",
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

    After an interruption, the same call goes on from the last whole epoch. docs/scaling.md covers several GPUs.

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
    started, out, workers = time.perf_counter(), Path(out), find_workers()
    console = Console(stderr=True, quiet=not verbose or workers.rank > 0, highlight=False)
    workers.on_chief(lambda: refuse_to_replace(out, overwrite))
    device = find_device()
    job = workers.on_each(lambda: _prepare(data, val, out, recipe, skip_bad, options, device))
    if job.recipe.batch_size != (recipe := with_equal_parts(job.recipe, workers)).batch_size:
        console.out(f"The batch is {recipe.batch_size} clips, not {job.recipe.batch_size}, so that it divides evenly")
    settings = {**recipe.model_dump(mode="json"), "videos": fingerprint(job.videos.train)}
    workers.require_agreement(settings | {"validation videos": fingerprint(job.videos.val)})
    (train_set, val_set, skipped), hardware = job.videos, workers.describe(device.description)

    with ExitStack() as stack:
        workers.on_chief(lambda: stack.enter_context(sole_writer(out, console)))
        workers.on_chief(lambda: refuse_to_replace(out, overwrite))  # another run may have finished meanwhile
        checkpoint = Checkpoint(out, settings, overwrite, workers)
        console.out(f"Training {recipe.model} (weights: {recipe.weights}) on {hardware}, in {recipe.precision}")
        console.out(f"{len(train_set)} videos in {len(train_set.class_names)} classes, and {len(val_set)} to score on")
        logits, labels = _fit_and_score(job._replace(recipe=recipe), checkpoint, workers, console)

        scores = score(logits, labels, [video.path for video in val_set])
        loss = figures_for(ClipSpec.of(job.model), logits, labels)["loss"]
        checkpoint.record({"val_accuracy": scores["top1"], "val_loss": loss})
        metrics = {
            "format_version": RUN_FORMAT_VERSION,
            **scores,
            "train_videos": len(train_set),
            "val_videos": len(val_set),
            "skipped": skipped,
            "class_names": train_set.class_names,
            "device": hardware,
            "seconds": round(time.perf_counter() - started, 1),
            "recipe": recipe.model_dump(mode="json"),
            "history": checkpoint.history,
        }
        run = Run(job.model, metrics)
        workers.on_chief(lambda: _write(run, val_set, logits, out))
    return run


class _Job(NamedTuple):
    """`learned` names the model's pretrained weights."""

    recipe: Recipe
    videos: RunVideos
    model: keras.Model
    learned: set[str]


def _prepare(
    data: VideoSet | PathLike,
    val: VideoSet | PathLike | None,
    out: Path,
    given: Recipe | PathLike | None,
    skip_bad: bool,
    options: dict[str, Any],
    device: Device,
) -> _Job:
    """What each process does for itself."""
    listing = {name: options[name] for name in _LIST_OPTIONS if name in options}
    settings = {name: value for name, value in options.items() if name not in listing}
    if isinstance(options.get("weights"), Path):
        settings["weights"] = str(options["weights"])
    asked = (given if isinstance(given, Recipe) else Recipe.from_file(given) if given else Recipe()).override(
        **settings
    )
    videos = run_videos(data, val, asked.seed, skip_bad, **listing)
    clip_seconds = statistics.median(info.duration for info in videos.train.probe())
    recipe = with_defaults(asked, device)

    keras.utils.set_random_seed(recipe.seed)
    try:
        model, learned = build(
            recipe, videos.train.class_names, videos.train.multi_label or videos.val.multi_label, clip_seconds
        )
    except WeightsError as error:
        if asked.weights is None and recipe.weights == GPU_WEIGHTS:  # our choice must not be a dead end
            command = _imagenet_command(data, val, out, given, options)
            raise WeightsError(f"{error}; or start from ImageNet: {command}") from error
        raise
    if recipe.rematerialize:
        require_a_saving(model, device.is_gpu)
    return _Job(with_stages(recipe, Head.of(model)), videos, model, learned)


def _fit_and_score(
    job: _Job, checkpoint: Checkpoint, workers: Workers, console: Console
) -> tuple[np.ndarray, np.ndarray]:
    """Train the job's model, and give its logits and the labels of the validation videos."""
    recipe, videos, model, learned = job
    working = working_copy(model, recipe, workers)
    validation = Validation(working, videos.val, recipe, workers)
    try:
        fit_stages(working, learned, recipe, videos.train, validation, checkpoint, workers, console)
    except DivergedError as error:
        if not checkpoint.exists:
            raise
        take_weights(model, working, workers)
        kept = checkpoint.path.with_name(LAST_GOOD)
        workers.on_chief(lambda: _save(model, kept))
        raise DivergedError(
            f", and run again to go on from epoch {checkpoint.epoch}, which is kept as {kept}"
        ) from error

    if recipe.precision == "float32":
        answers = validation.logits_and_labels()  # first, because unfreezing would make JAX compile again
        take_weights(model, working, workers)
        return answers
    take_weights(model, working, workers)
    as_saved = working_copy(model, recipe.override(precision="float32"), workers)
    return Validation(as_saved, videos.val, recipe, workers).logits_and_labels()


def _save(model: keras.Model, path: Path) -> None:
    with atomic(path) as draft:
        model.save(draft)


def _write(run: Run, val_set: VideoSet, logits: np.ndarray, out: Path) -> None:
    with atomic(out / RUN_METRICS) as draft:
        draft.write_text(json.dumps(run.metrics, indent=2), "utf-8")
        _save(run.model, out / RUN_MODEL)
    write_report(run.model, val_set, logits, run.metrics["history"], out / RUN_REPORT)
    (out / LAST_GOOD).unlink(missing_ok=True)
    (out / CHECKPOINT).unlink()  # last, because a run counts as unfinished while this is there


def _imagenet_command(data: object, val: object, out: Path, recipe: object, options: dict[str, Any]) -> str:
    """The user's command again, with weights that come from another host."""
    given = {"val": val, "recipe": recipe, **{name: options.get(name) for name in _COMMAND_OPTIONS}}
    words = ["keras-action", "train", "DATA" if isinstance(data, VideoSet) else data]
    for name, value in {**given, "weights": "imagenet", "out": out}.items():
        if isinstance(value, str | int | os.PathLike):
            words += [f"--{name.replace('_', '-')}", value]
    return shlex.join(
        map(str, words + [f"--{name}" for name in ("flip", "rematerialize") if options.get(name) is True])
    )
