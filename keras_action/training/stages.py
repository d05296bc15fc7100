"""The steps of a run: VLAD's centres, the classifier alone, and then the network, from a checkpoint if there is one."""

import re
from contextlib import closing
from functools import partial

import keras
from rich.console import Console

from keras_action.clip_spec import ClipSpec
from keras_action.data import VideoSet
from keras_action.data.loader import ClipLoader
from keras_action.data.py_dataset import ClipsInOrder
from keras_action.models.classifier import STREAM_MODELS
from keras_action.models.heads import Head
from keras_action.training.centers import fit_centers_on_workers
from keras_action.training.checkpoint import Checkpoint
from keras_action.training.distribution.workers import Workers
from keras_action.training.events import clear_log
from keras_action.training.freezing import freeze_norms, freeze_stages
from keras_action.training.head_stage import train_head
from keras_action.training.objective import compile_for
from keras_action.training.optimizers import build_optimizer
from keras_action.training.progress import DivergedError, ProgressBar, StopOnNaN, track
from keras_action.training.recipe import Recipe
from keras_action.training.recomputing import with_recomputed_blocks
from keras_action.training.seeding import SeedDropout
from keras_action.training.validation import Validation
from keras_action.weights.pretrained import VLAD_WEIGHTS


def fit_stages(
    model: keras.Model,
    learned: set[str],
    recipe: Recipe,
    videos: VideoSet,
    validation: Validation,
    checkpoint: Checkpoint,
    workers: Workers,
    console: Console,
) -> None:
    """`learned` names the pretrained weights. A run that diverges leaves `model` at its checkpoint, if there is one."""
    loader = videos.loader(model, recipe.step_size, training=True, seed=recipe.seed, flip=recipe.flip)
    loader.fill_last_batch(recipe.accumulation_steps)
    loader.keep_shard(workers.rank, workers.processes)
    new_to_flow = not any(_in_flow_stream(name, loader.spec) for name in learned)
    freeze_norms(model, recipe, new_to_flow, shards=1 if workers.norms_span_devices else workers.devices)
    if recipe.trained_stages is not None:
        freeze_stages(model, recipe.trained_stages, learned)
    with workers.scope():
        # A second model on the same layers, so that the one which is saved has no optimizer.
        trainer = with_recomputed_blocks(model) if recipe.rematerialize else keras.Model(model.input, model.output)
        compile_for(trainer, loader.spec, build_optimizer(trainer, recipe, len(loader)))

    if checkpoint.exists:
        checkpoint.restore(trainer)
        console.out(f"Resuming after epoch {checkpoint.epoch}")
    else:
        workers.on_chief(partial(clear_log, checkpoint.path.parent))
        if Head.of(model).pooling == "vlad" and not any(re.search(VLAD_WEIGHTS, name) for name in learned):
            console.out("Fitting VLAD's centres by k-means")
            fit_centers_on_workers(model, videos, recipe.step_size, recipe.seed, workers)
        if recipe.head_epochs:
            console.out(f"Training the classifier alone, on {recipe.head_views} views of each video")
            pooling = partial(track, console, "pooling features")
            train_head(model, loader, recipe, checkpoint.path.parent, workers, pooling)
            checkpoint.save(trainer)

    try:
        with workers.scope():
            _fit_network(trainer, recipe, loader, validation, checkpoint, console)
    except DivergedError:
        if checkpoint.exists:
            checkpoint.restore(trainer)
        raise


def _in_flow_stream(name: str, spec: ClipSpec) -> bool:
    return spec.modality == "flow" or name.startswith(STREAM_MODELS["flow"])


def _fit_network(
    model: keras.Model,
    recipe: Recipe,
    loader: ClipLoader,
    validation: Validation,
    checkpoint: Checkpoint,
    console: Console,
) -> None:
    if checkpoint.epoch == recipe.epochs:
        return
    data, progress = ClipsInOrder(loader, range(checkpoint.epoch, recipe.epochs)), ProgressBar(console)
    with progress.bar, closing(data.batches):
        model.fit(
            data,
            initial_epoch=checkpoint.epoch,
            epochs=recipe.epochs,
            steps_per_epoch=len(loader),
            shuffle=False,
            verbose=0,
            callbacks=[SeedDropout(recipe.seed, loader.shard), StopOnNaN(), validation, checkpoint, progress],
        )
