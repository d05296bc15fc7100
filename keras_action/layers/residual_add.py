"""The end of a residual block."""

from collections.abc import Sequence
from typing import Any

import keras

from keras_action.layers.base import Shape, Tensor, VideoLayer, register
from keras_action.layers.kernels import kernels


@register
class ResidualAdd(VideoLayer):
    """Take `[branch, shortcut]`, and give the ReLU of their sum. As one layer it keeps one tensor, not two."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.input_spec = [keras.InputSpec(ndim=5), keras.InputSpec(ndim=5)]

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        return kernels().add_and_rectify(*inputs)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return tuple(input_shape[0])
