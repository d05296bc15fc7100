"""Less memory for more arithmetic: each residual block keeps only its input, and runs again for its gradient."""

import re
from typing import Any

import keras

from keras_action.errors import UsageError
from keras_action.layers.base import Shape, Tensor

_IN_A_BLOCK = re.compile(r"(.*stage\d+_block\d+)_(.*)")


def with_recomputed_blocks(model: keras.Model) -> keras.Model:
    """A model on the same weights, which must already be frozen as they are to train."""
    block_inputs: dict[str, Tensor] = {}

    def call(layer: keras.Layer, *args: Any, **kwargs: Any) -> Tensor:
        if isinstance(layer, keras.Model):
            return with_recomputed_blocks(layer)(*args, **kwargs)
        output = layer(*args, **kwargs)
        if found := _IN_A_BLOCK.fullmatch(layer.name):
            x = block_inputs.setdefault(found[1], args[0])
            if found[2] == "out":
                return _Recomputed(keras.Model(x, output, name="block"), name=found[1])(x)
        return output

    return keras.models.clone_model(model, clone_function=lambda layer: layer, call_function=call)


def require_a_saving(model: keras.Model, on_gpu: bool) -> None:
    if not any(_IN_A_BLOCK.fullmatch(layer.name) for layer in model._flatten_layers()):
        raise UsageError(f"{model.name} has no residual blocks to rematerialize; set accumulation_steps instead")
    if keras.backend.backend() == "jax" and not on_gpu:
        raise UsageError("rematerialize saves no memory with JAX on a CPU; set accumulation_steps instead")


class _Recomputed(keras.layers.Layer):
    """`keras.RematScope` will not do: a single layer has little inside to drop, and a norm would update twice."""

    def __init__(self, block: keras.Model, name: str) -> None:
        super().__init__(name=name, autocast=False)
        self.block, self.built = block, True

    def call(self, x: Tensor, training: bool | None = None) -> Tensor:
        trainable, fixed = self.block.trainable_variables, self.block.non_trainable_variables
        norms = [layer for layer in self.block._flatten_layers() if isinstance(layer, keras.layers.BatchNormalization)]
        live = {id(statistic) for norm in norms if norm.trainable for statistic in norm.non_trainable_weights}
        changing = [place for place, variable in enumerate(fixed) if id(variable) in live]

        def run(x: Tensor) -> list[Tensor]:
            values = ([variable.value for variable in group] for group in (trainable, fixed))
            output, after = self.block.stateless_call(*values, x, training=training)
            return [output, *(keras.ops.stop_gradient(after[place]) for place in changing)]

        output, *statistics = keras.remat(run)(x)
        for place, value in zip(changing, statistics, strict=True):
            fixed[place].assign(value)
        return output

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return self.block.output_shape
