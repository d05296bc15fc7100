"""The state of an unfinished run after its last whole epoch."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import safetensors
import safetensors.numpy

from keras_action.errors import UsageError
from keras_action.files import atomic
from keras_action.training.distribution.workers import Workers
from keras_action.training.events import log_epoch
from keras_action.training.progress import DivergedError
from keras_action.training.run_folder import CHECKPOINT
from keras_action.weights.assign import named_weights

FORMAT_VERSION = 1
# The remedies for a run that diverged, and what does not touch the weights.
_MAY_CHANGE = {"learning_rate", "clip_norm", "validate_every"}
_START_AGAIN = "choose another directory, or start again with --overwrite"


class Checkpoint(keras.callbacks.Callback):
    """Saves after each epoch, in one file that is replaced whole.

    Args:
        folder: The run's directory.
        settings: What must be the same for a run to go on from the file.
        overwrite: Whether another run's file is removed. Otherwise it is an error.
        workers: Only their chief reads and writes, so the machines need not share a disk.
    """

    def __init__(self, folder: Path, settings: dict[str, Any], overwrite: bool, workers: Workers) -> None:
        super().__init__()
        self.path, self._settings, self._workers = folder / CHECKPOINT, settings, workers
        self.exists = workers.on_chief(partial(self._resumable, overwrite))
        self.epoch = 0
        self.history: dict[str, list[float]] = {}

    def _resumable(self, overwrite: bool) -> bool:
        if not self.path.exists():
            return False
        try:
            stored = self._progress()["settings"]
            for name, value in stored.items():
                if (overwrite or name not in _MAY_CHANGE) and value != self._settings.get(name):
                    change = "other videos" if name == "videos" else f"{name} = {value!r}"
                    raise UsageError(
                        f"{self.path.parent} holds an unfinished run with {change}; repeat its command, {_START_AGAIN}"
                    )
        except UsageError:
            if not overwrite:
                raise
            self.path.unlink()
            return False
        return True

    def restore(self, model: keras.Model) -> None:
        progress, arrays = self._workers.on_chief(lambda: (self._progress(), safetensors.numpy.load_file(self.path)))
        variables = _variables(model)
        if {name: tuple(v.shape) for name, v in variables.items()} != {name: a.shape for name, a in arrays.items()}:
            raise UsageError(f"{self.path} does not fit the model and its optimizer; {_START_AGAIN}")
        for name, variable in variables.items():
            variable.assign(arrays[name].astype(variable.dtype))
        self.epoch, self.history = progress["epoch"], progress["history"]

    def save(self, model: keras.Model) -> None:
        if not self._workers.on_chief(partial(self._write_if_finite, model)):
            raise DivergedError
        self.exists = True

    def _write_if_finite(self, model: keras.Model) -> bool:
        arrays = {name: np.asarray(variable.numpy(), order="C") for name, variable in _variables(model).items()}
        if not all(np.isfinite(array).all() for array in arrays.values()):
            return False
        progress = {
            "format_version": FORMAT_VERSION,
            "epoch": self.epoch,
            "history": self.history,
            "settings": self._settings,
        }
        with atomic(self.path) as draft:
            draft.write_bytes(safetensors.numpy.save(arrays, {"progress": json.dumps(progress)}))
        return True

    def record(self, figures: dict[str, float]) -> None:
        """Add this epoch's figures to the history and to TensorBoard's log."""
        self._workers.on_chief(partial(log_epoch, self.path.parent, self.epoch, figures))
        for name, value in (figures | {"val_epochs": self.epoch} if "val_loss" in figures else figures).items():
            self.history.setdefault(name, []).append(value)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.epoch = epoch + 1
        self.record({name: float(value) for name, value in logs.items()})
        self.save(self.model)

    def _progress(self) -> dict[str, Any]:
        try:
            with safetensors.safe_open(self.path, "numpy") as file:
                progress = json.loads((file.metadata() or {})["progress"])
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise UsageError(f"{self.path}: not a whole checkpoint of a run; {_START_AGAIN}") from error
        if progress["format_version"] > FORMAT_VERSION:
            raise UsageError(f"{self.path} has format {progress['format_version']}; upgrade keras-action to resume it")
        return progress


def _variables(model: keras.Model) -> dict[str, keras.Variable]:
    """The weights, the optimizer's state and dropout's random state."""
    weights = named_weights(model)
    seeds = [seed.state for layer in model._flatten_layers() for seed in layer._seed_generators]
    groups = {"seed": seeds, "optimizer": model.optimizer.variables}
    return weights | {f"{kind}:{n}": variable for kind, group in groups.items() for n, variable in enumerate(group)}
