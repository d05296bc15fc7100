"""A run's progress on stderr, and stopping it when it diverges."""

import math
from typing import Any

import keras
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from keras_action.errors import UsageError


class ProgressBar(keras.callbacks.Callback):
    """One bar for the whole run, and a line for each epoch. Keras's own writes to stdout."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        self.bar = Progress(
            *columns, console=console, transient=True, disable=not console.is_interactive and not console.is_jupyter
        )

    def on_train_begin(self, logs: Any = None) -> None:
        self.task = self.bar.add_task("compiling", total=self.params["epochs"] * self.params["steps"])

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.bar.update(self.task, advance=1, description=f"loss {logs['loss']:.3f}")

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        figures = "  ".join(f"{name} {value:.3f}" for name, value in logs.items())
        self.bar.console.out(f"epoch {epoch + 1}/{self.params['epochs']}  {figures}")


class StopOnNaN(keras.callbacks.Callback):
    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            raise UsageError("the loss is no longer a number; lower the recipe's learning_rate, or set its clip_norm")
