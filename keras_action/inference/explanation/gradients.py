"""The one call that differs between the backends."""

from collections.abc import Callable
from typing import Any

import keras

from keras_action.layers.base import Tensor


def gradient_of(function: Callable[..., Tensor]) -> Callable[..., Any]:
    """For a scalar function whose first argument is a list of tensors, one that gives the gradient for each."""
    backend = keras.backend.backend()
    if backend == "jax":
        import jax

        return jax.jit(jax.grad(function))

    def by_torch(values: list[Tensor], *others: Any) -> Any:
        import torch

        with torch.enable_grad():
            return torch.autograd.grad(function([value.requires_grad_() for value in values], *others), values)

    def by_tensorflow(values: list[Tensor], *others: Any) -> Any:
        import tensorflow as tf

        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(values)
            result = function(values, *others)
        return tape.gradient(result, values)

    return by_torch if backend == "torch" else by_tensorflow
