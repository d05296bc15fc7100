"""The heavy operations of the layers. This package is the only place where their form depends on the backend.

`Kernels` defines each with `keras.ops`. A backend overrides those that it has a faster way to compute.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import keras

from keras_action.layers.kernels.portable import Kernels


def _fastest() -> Kernels:
    if keras.backend.backend() == "torch":
        from keras_action.layers.kernels.on_torch import TorchKernels

        return TorchKernels()
    if keras.backend.backend() == "tensorflow":
        from keras_action.layers.kernels.on_tensorflow import TensorFlowKernels

        return TensorFlowKernels()
    if keras.backend.backend() == "jax":
        from keras_action.layers.kernels.on_jax import JaxKernels

        return JaxKernels()
    return Kernels()


_in_use = [_fastest()]


def kernels() -> Kernels:
    return _in_use[-1]


@contextmanager
def portable_kernels() -> Iterator[None]:
    """For tracing an export, whose runtime does best with plain convolutions."""
    _in_use.append(Kernels())
    try:
        yield
    finally:
        _in_use.pop()
