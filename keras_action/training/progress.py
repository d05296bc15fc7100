"""A run's progress on stderr, and stopping it when it diverges."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import keras
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from keras_action.errors import UsageError


class ProgressBar(keras.callbacks.Callback):
    """One bar for the whole run, and a line for each epoch. Keras's own writes to stdout."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self.bar = _bar(console)

    def on_train_begin(self, logs: Any = None) -> None:
        self.task = self.bar.add_task("compiling", total=self.params["epochs"] * self.params["steps"])

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.bar.update(self.task, completed=epoch * self.params["steps"])  # a resumed run starts part of the way

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.bar.update(self.task, advance=1, description=f"loss {logs['loss']:.3f}")

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        figures = "  ".join(f"{name} {value:.3f}" for name, value in logs.items())
        self.bar.console.out(f"epoch {epoch + 1}/{self.params['epochs']}  {figures}")


def track(console: Console, description: str, items: Iterable[Any], total: int) -> Iterator[Any]:
    with _bar(console) as bar:
        yield from bar.track(items, total, description=description)


def _bar(console: Console) -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    shown = console.is_interactive or console.is_jupyter
    return Progress(*columns, console=console, transient=True, disable=not shown)


class DivergedError(UsageError):
    def __init__(self, sequel: str = "") -> None:
        super().__init__(
            f"the loss is no longer a number; lower the recipe's learning_rate, or set its clip_norm{sequel}"
        )


class StopOnNaN(keras.callbacks.Callback):
    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            raise DivergedError
