"""Eager PyTorch makes a pass over the frames, and keeps a tensor, for each operation. These forms use fewer."""

import torch

from keras_action.layers.base import Shape, Tensor
from keras_action.layers.kernels.portable import Kernels, suits_matrix_product


class TorchKernels(Kernels):
    def convolve(self, frames: Tensor, kernel: Tensor, bias: Tensor | None, strides: int, relu: bool) -> Tensor:
        size = kernel.shape[0]
        if size == 1 and strides > 1:
            frames, strides = frames[:, ::strides, ::strides], 1
        if suits_matrix_product(frames, kernel):
            frames = torch.nn.functional.linear(frames.contiguous(), kernel.flatten(0, 2).T, bias)
            return frames.relu_() if relu else frames
        frames = torch.conv2d(_first(frames), kernel.permute(3, 2, 0, 1), bias, strides, size // 2)
        return _last(frames.relu_() if relu else frames)

    def normalize(
        self, frames: Tensor, gamma: Tensor, beta: Tensor, epsilon: float, relu: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        count = frames.shape[:3].numel()
        if count == 1:  # the fused kernel would divide by zero
            return super().normalize(frames, gamma, beta, epsilon, relu)
        mean, unbiased = torch.zeros_like(gamma), torch.zeros_like(gamma)
        frames = torch.nn.functional.batch_norm(_first(frames), mean, unbiased, gamma, beta, True, 1.0, epsilon)
        return _last(frames.relu_() if relu else frames), mean, unbiased * ((count - 1) / count)

    def add_and_rectify(self, first: Tensor, second: Tensor) -> Tensor:
        return (first + second).relu_()

    def reshape(self, x: Tensor, shape: Shape) -> Tensor:
        return x.reshape(shape)  # Keras's checks of the arguments cost more than the reshape


def _first(frames: Tensor) -> Tensor:
    """Only the order of the axes changes: memory stays channels-last."""
    return frames.contiguous().permute(0, 3, 1, 2)


def _last(frames: Tensor) -> Tensor:
    return frames.permute(0, 2, 3, 1)
