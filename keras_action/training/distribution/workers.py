"""What a run asks of the devices and processes that share it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import keras
import numpy as np

from keras_action.errors import UsageError

Result = TypeVar("Result")
Predictor = Callable[[Any], Any]


class Workers:
    """One device. Each backend's subclass spreads the work over more.

    All processes must make the same calls in the same order. The first is the chief, and alone touches the run's files.
    """

    devices, processes, rank = 1, 1, 0
    norms_span_devices, can_accumulate = False, True

    def scope(self) -> AbstractContextManager[Any]:
        """A model that is built, compiled and fitted in here runs on all devices."""
        return nullcontext()

    def predictor(self, model: keras.Model) -> Predictor:
        """From this process's shard of a batch to the outputs for the whole batch."""
        return model.predict_on_batch

    def share_statistics(self, model: keras.Model) -> None:
        """Where each process keeps its own batch norm statistics, take the chief's, which are the ones saved."""

    def gather(self, value: Result) -> list[Result]:
        """Each process's value."""
        return [value]

    def broadcast(self, value: Result) -> Result:
        """The chief's value."""
        return value

    def describe(self, device: str) -> str:
        if self.processes > 1:
            return f"{self.devices} devices in {self.processes} processes ({device})"
        return f"{self.devices} devices ({device})" if self.devices > 1 else device

    def require_agreement(self, facts: dict[str, Any]) -> None:
        chiefs, *others = self.gather(facts)
        for rank, theirs in enumerate(others, 1):
            if differing := [name for name, value in chiefs.items() if theirs.get(name) != value]:
                raise UsageError(
                    f"processes 0 and {rank} differ in {differing[0]}; give each the same command and the same videos"
                )

    def whole_batch(self, shard: Any) -> Any:
        return keras.tree.map_structure(lambda *parts: np.concatenate(parts), *self.gather(shard))

    def on_each(self, action: Callable[[], Result]) -> Result:
        """If `action` fails in any process it fails in all, so that none is left waiting."""
        try:
            result = action()
        except Exception as error:
            self.gather(str(error) or repr(error))
            raise
        for rank, failure in enumerate(self.gather("")):
            if failure:
                raise UsageError(f"in process {rank}: {failure}")
        return result

    def on_chief(self, action: Callable[[], Result]) -> Result:
        """Only the chief acts, and all get its result or its failure."""
        return self.broadcast(self.on_each(lambda: action() if self.rank == 0 else None))  # type: ignore[return-value]


ONE_DEVICE = Workers()
