"""One training run, from videos to a directory with a model and its metrics."""

import json
import os
import shlex
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import keras
from rich.console import Console

from keras_action import zoo
from keras_action.clip_spec import ClipSpec
from keras_action.data import VideoSet
from keras_action.data.py_dataset import ClipDataset
from keras_action.errors import UsageError, WeightsError
from keras_action.files import PathLike, atomic
from keras_action.models.classifier import video_model
from keras_action.training.batch_norm import freeze_norms
from keras_action.training.defaults import GPU_WEIGHTS, NO_WEIGHTS, with_defaults
from keras_action.training.device import find_device
from keras_action.training.optimizers import build_optimizer
from keras_action.training.progress import ProgressBar, StopOnNaN
from keras_action.training.recipe import Recipe
from keras_action.weights.assign import named_weights
from keras_action.weights.keras_files import RUN_MODEL

RUN_FORMAT_VERSION = 1
_HELD_OUT = 0.2
_COMMAND_OPTIONS = ("model", "segments", "size", "batch_size", "epochs", "seed")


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
    if (out / RUN_MODEL).exists() and not overwrite:
        raise UsageError(f"{out} holds a finished run; choose another directory, or replace it with --overwrite")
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
        model = _build(recipe, train_set, clip_seconds)
    except WeightsError as error:
        if asked.weights is None and recipe.weights == GPU_WEIGHTS:  # our choice must not be a dead end
            command = _imagenet_command(data, val, out, recipe_given, options)
            raise WeightsError(f"{error}; or start from ImageNet: {command}") from error
        raise
    train_loader = train_set.loader(model, recipe.batch_size, training=True, seed=recipe.seed, flip=recipe.flip)
    train_loader.fill_last_batch()
    val_data = val_set.py_dataset(model, recipe.batch_size)
    out.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=out).close()  # an `out` that cannot be written fails now, not after the last epoch

    console.out(f"Training {recipe.model} (weights: {recipe.weights}) on {device.description}, in {recipe.precision}")
    console.out(f"{len(train_set)} videos in {len(train_set.class_names)} classes, and {len(val_set)} to score on")
    freeze_norms(model, recipe)
    _compile(model, build_optimizer(model, recipe, len(train_loader)))
    progress = ProgressBar(console)
    with progress.bar:
        history = model.fit(
            ClipDataset(train_loader),
            validation_data=val_data,
            epochs=recipe.epochs,
            validation_freq=[*range(recipe.validate_every, recipe.epochs, recipe.validate_every), recipe.epochs],
            shuffle=False,
            verbose=0,
            callbacks=[StopOnNaN(), progress],
        ).history

    final = _plain_copy(model, recipe)
    with atomic(out / RUN_MODEL) as draft:
        final.save(draft)
    top1 = history["val_accuracy"][-1]
    if recipe.precision != "float32":
        _compile(final, None)
        top1 = final.evaluate(val_data, verbose=0, return_dict=True)["accuracy"]
    metrics = {
        "format_version": RUN_FORMAT_VERSION,
        "top1": top1,
        "train_videos": len(train_set),
        "val_videos": len(val_set),
        "class_names": train_set.class_names,
        "device": device.description,
        "seconds": round(time.perf_counter() - started, 1),
        "recipe": recipe.model_dump(mode="json"),
        "history": history,
    }
    with atomic(out / "metrics.json") as draft:
        draft.write_text(json.dumps(metrics, indent=2), "utf-8")
    return Run(final, metrics)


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


def _build(recipe: Recipe, videos: VideoSet, clip_seconds: float) -> keras.Model:
    with _precision(recipe.precision):
        return zoo.get(str(recipe.model))(
            None if recipe.weights == NO_WEIGHTS else recipe.weights,
            videos.class_names,
            recipe.segments,
            recipe.size,
            sampling=recipe.sampling,
            dropout=recipe.dropout,
            clip_seconds=clip_seconds,
        )


def _plain_copy(model: keras.Model, recipe: Recipe) -> keras.Model:
    """In float32, so that it runs well on any device, with nothing frozen and no optimizer state."""
    spec = ClipSpec.of(model)
    with _precision("float32"):
        copy = video_model(zoo.get(model.name).backbone, spec, model.output_shape[-1], recipe.dropout, model.name)
    trained = named_weights(model)
    for name, weight in named_weights(copy).items():
        weight.assign(trained[name])
    return copy


def _compile(model: keras.Model, optimizer: keras.Optimizer | None) -> None:
    model.compile(optimizer, keras.losses.SparseCategoricalCrossentropy(from_logits=True), metrics=["accuracy"])


@contextmanager
def _precision(policy: str) -> Iterator[None]:
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def _imagenet_command(data: object, val: object, out: Path, recipe: object, options: dict[str, Any]) -> str:
    """The user's command again, with weights that come from another host."""
    given = {"val": val, "recipe": recipe, **{name: options.get(name) for name in _COMMAND_OPTIONS}}
    words = ["keras-action", "train", "DATA" if isinstance(data, VideoSet) else data]
    for name, value in {**given, "weights": "imagenet", "out": out}.items():
        if isinstance(value, str | int | os.PathLike):
            words += [f"--{name.replace('_', '-')}", value]
    return shlex.join(map(str, words + ["--flip"] * (options.get("flip") is True)))
