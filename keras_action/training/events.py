"""A run's curves as TensorBoard event files, on any backend."""

import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from keras_action.files import atomic

LOGS = "logs"


def log_epoch(run: Path, epoch: int, figures: dict[str, float]) -> None:
    """One file for each epoch, so that an epoch which is run again replaces its own record."""
    for part, validation in (("train", False), ("validation", True)):
        values = [
            Summary.Value(tag=name.removeprefix("val_"), simple_value=value)
            for name, value in figures.items()
            if name.startswith("val_") == validation
        ]
        if values:
            event = Event(wall_time=time.time(), step=epoch, summary=Summary(value=values))
            with atomic(run / LOGS / part / f"events.out.tfevents.epoch{epoch:06}") as draft, draft.open("wb") as file:
                RecordWriter(file).write(event.SerializeToString())


def clear_log(run: Path) -> None:
    for path in (run / LOGS).glob("*/events.out.tfevents.epoch*"):
        path.unlink()
