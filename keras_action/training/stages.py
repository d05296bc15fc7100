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
from keras_action.files import atomic
from keras_action.models.classifier import STREAM_MODELS
from keras_action.models.heads import Head
from keras_action.training.building import plain_copy
from keras_action.training.centers import fit_centers
from keras_action.training.checkpoint import Checkpoint
from keras_action.training.events import clear_log
from keras_action.training.freezing import freeze_norms, freeze_stages
from keras_action.training.head_stage import train_head
from keras_action.training.objective import compile_for
from keras_action.training.optimizers import build_optimizer
from keras_action.training.progress import DivergedError, ProgressBar, StopOnNaN, track
from keras_action.training.recipe import Recipe
from keras_action.training.run_folder import LAST_GOOD
from keras_action.weights.pretrained import VLAD_WEIGHTS


def fit_stages(
    model: keras.Model,
    learned: set[str],
    recipe: Recipe,
    videos: VideoSet,
    val_loader: ClipLoader,
    checkpoint: Checkpoint,
    resume: bool,
    console: Console,
) -> None:
    """`learned` names the pretrained weights. The last epoch is left for the caller to score."""
    loader = videos.loader(model, recipe.batch_size, training=True, seed=recipe.seed, flip=recipe.flip)
    loader.fill_last_batch()
    freeze_norms(model, recipe, new_to_flow=not any(_in_flow_stream(name, loader.spec) for name in learned))
    if recipe.trained_stages is not None:
        freeze_stages(model, recipe.trained_stages, learned)
    compile_for(model, loader.spec, build_optimizer(model, recipe, len(loader)))

    if resume:
        checkpoint.restore(model)
        console.out(f"Resuming after epoch {checkpoint.epoch}")
    else:
        clear_log(checkpoint.path.parent)
        if Head.of(model).pooling == "vlad" and not any(re.search(VLAD_WEIGHTS, name) for name in learned):
            console.out("Fitting VLAD's centres by k-means")
            fit_centers(model, videos, batch_size=recipe.batch_size, seed=recipe.seed)
        if recipe.head_epochs:
            console.out(f"Training the classifier alone, on {recipe.head_views} views of each video")
            train_head(model, loader, recipe, checkpoint.path.parent, partial(track, console, "pooling features"))
            checkpoint.save(model)

    try:
        _fit_network(model, recipe, loader, val_loader, checkpoint, console)
    except DivergedError as error:
        if not checkpoint.path.exists():
            raise
        checkpoint.restore(model)
        kept = checkpoint.path.with_name(LAST_GOOD)
        with atomic(kept) as draft:
            plain_copy(model, recipe).save(draft)
        raise DivergedError(
            f", and run again to go on from epoch {checkpoint.epoch}, which is kept as {kept}"
        ) from error


def _in_flow_stream(name: str, spec: ClipSpec) -> bool:
    return spec.modality == "flow" or name.startswith(STREAM_MODELS["flow"])


def _fit_network(
    model: keras.Model,
    recipe: Recipe,
    loader: ClipLoader,
    val_loader: ClipLoader,
    checkpoint: Checkpoint,
    console: Console,
) -> None:
    if checkpoint.epoch == recipe.epochs:
        return
    data, progress = ClipsInOrder(loader, range(checkpoint.epoch, recipe.epochs)), ProgressBar(console)

    def fix_draws(step: int, logs: object) -> None:
        """PyTorch's dropout uses the global generator, which no checkpoint holds and opening the data draws from."""
        if step == 0 and keras.backend.backend() == "torch":
            keras.utils.set_random_seed((recipe.seed + (checkpoint.epoch << 16)) % 2**32)

    scored = list(range(recipe.validate_every, recipe.epochs, recipe.validate_every))
    with progress.bar, closing(data.batches):
        model.fit(
            data,
            validation_data=ClipsInOrder(val_loader) if scored else None,
            validation_freq=scored or 1,
            initial_epoch=checkpoint.epoch,
            epochs=recipe.epochs,
            steps_per_epoch=len(loader),
            shuffle=False,
            verbose=0,
            callbacks=[
                keras.callbacks.LambdaCallback(on_train_batch_begin=fix_draws),
                StopOnNaN(),
                checkpoint,
                progress,
            ],
        )
