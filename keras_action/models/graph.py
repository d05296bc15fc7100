"""A model as one flat list of steps, which can run at another size or from the middle."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import keras
from keras import KerasTensor, ops, tree

from keras_action.clip_spec import ClipSpec
from keras_action.errors import UsageError
from keras_action.layers import PerFrame
from keras_action.layers.base import Tensor
from keras_action.models.classifier import model_inputs


class Step(NamedTuple):
    """One call of a layer or an operation. `folded` means that its batch is the frames of a clip."""

    path: str
    operation: Callable[..., Any]
    arguments: tuple[tuple[Any, ...], dict[str, Any]]
    outputs: list[KerasTensor]
    folded: bool

    @property
    def inputs(self) -> list[KerasTensor]:
        return [x for x in tree.flatten(self.arguments) if isinstance(x, KerasTensor)]


class Graph:
    """The steps from the inputs of `spec` to the model's output, with nested models opened up. Weights are shared.

    Raises `ValueError` if a layer cannot take the size of `spec`.
    """

    def __init__(self, model: keras.Model, spec: ClipSpec) -> None:
        if not _is_open(model):
            raise UsageError(f"model {model.name!r} has no graph to look into; build it from a keras.Input")
        self.model, self.spec, self.inputs = model, spec, model_inputs(spec)
        self.steps: list[Step] = []
        self.output = tree.flatten(self._open(model, spec.as_input(self.inputs), "", False))[0]

    def run(self, given: Sequence[tuple[KerasTensor, Tensor]], wanted: Sequence[KerasTensor]) -> list[Tensor]:
        """The values of `wanted`, by only those steps that lie after `given`."""
        values = {id(symbol): value for symbol, value in given}
        needed, steps = set(map(id, wanted)) - values.keys(), []
        for step in reversed(self.steps):
            if not needed.isdisjoint(map(id, step.outputs)):
                steps.append(step)
                needed.update(id(x) for x in step.inputs if id(x) not in values)
        for step in reversed(steps):
            args, kwargs = tree.map_structure(
                lambda x: values[id(x)] if isinstance(x, KerasTensor) else x, step.arguments
            )
            values.update(zip(map(id, step.outputs), tree.flatten(step.operation(*args, **kwargs)), strict=True))
        return [values[id(symbol)] for symbol in wanted]

    def feed(self, batch: Any) -> list[tuple[KerasTensor, Tensor]]:
        """A batch as the model is called with it, ready for `run`."""
        named = batch if isinstance(batch, Mapping) else dict.fromkeys(self.inputs, batch)
        return [
            (symbol, ops.cast(ops.convert_to_tensor(named[name]), "float32")) for name, symbol in self.inputs.items()
        ]

    def compiled(self, wanted: Sequence[KerasTensor]) -> Callable[[Any], list[Any]]:
        """A function from a batch to arrays of `wanted`, as fast as `predict_on_batch`."""
        return _Runner(self.model, lambda batch: self.run(self.feed(batch), wanted)).predict_on_batch

    def after(self, input_name: str) -> list[Step]:
        """In order, the steps that this input reaches."""
        reached, steps = {id(self.inputs[input_name])}, []
        for step in self.steps:
            if not reached.isdisjoint(map(id, step.inputs)):
                reached.update(map(id, step.outputs))
                steps.append(step)
        return steps

    def bottlenecks(self, input_name: str) -> Iterator[Step]:
        """In order, the steps whose one output carries all that this input, and no other, gives to the model."""
        steps = self.after(input_name)
        mixed = {id(step) for name in self.inputs if name != input_name for step in self.after(name)}
        last_use = {id(x): place for place, step in enumerate(steps) for x in step.inputs}
        busy_until = last_use.get(id(self.inputs[input_name]), 0)
        for place, step in enumerate(steps):
            if busy_until <= place and len(step.outputs) == 1 and id(step) not in mixed:
                yield step
            busy_until = max(busy_until, *(last_use.get(id(x), 0) for x in step.outputs))

    def _open(self, model: keras.Model, inputs: Any, prefix: str, folded: bool) -> Any:
        def call(operation: Any, *args: Any, **kwargs: Any) -> Any:
            path = prefix + operation.name
            if _is_open(operation):
                return self._open(operation, args[0], f"{path}/", folded)
            if isinstance(operation, PerFrame | keras.layers.TimeDistributed) and _is_open(operation.layer):
                time = args[0].shape[1]
                frames = self._record(f"{path}/frames", lambda x: ops.reshape(x, (-1, *x.shape[2:])), True, args[0])
                frames = tree.flatten(self._open(operation.layer, frames, f"{path}/", True))[0]
                return self._record(path, lambda x: ops.reshape(x, (-1, time, *x.shape[1:])), False, frames)
            return self._record(path, operation, folded, *args, **kwargs)

        if isinstance(model, keras.Sequential):
            for layer in model.layers:
                inputs = call(layer, inputs)
            return inputs
        if isinstance(inputs, Mapping) and not isinstance(model.input, Mapping):
            inputs = [inputs[symbol.name] for symbol in model.inputs]
        return model._run_through_graph(inputs, call_fn=call)

    def _record(self, path: str, operation: Any, folded: bool, /, *args: Any, **kwargs: Any) -> Any:
        result = operation(*args, **kwargs)
        self.steps.append(Step(path, operation, (args, kwargs), tree.flatten(result), folded))
        return result


def _is_open(layer: Any) -> bool:
    return isinstance(layer, keras.Sequential | keras.Function)


class _Runner(keras.Model):
    """Not a functional model, which would refuse the equal layer names of two streams."""

    def __init__(self, owner: keras.Model, function: Callable[[Any], Any]) -> None:
        super().__init__(name="runner")
        self.owner, self._function, self.built = owner, function, True

    def call(self, batch: Any) -> Any:
        return self._function(batch)
