"""On a CPU, XLA is fast at matrix products and at fused sums of slices, and slow at the gradients of windows."""

from functools import partial

import jax
import jax.numpy as jnp

from keras_action.layers.base import Tensor
from keras_action.layers.kernels.portable import Kernels, activate, multiply_pixels, pad_frames


class JaxKernels(Kernels):
    def convolve(self, frames: Tensor, kernel: Tensor, bias: Tensor | None, strides: int, relu: bool) -> Tensor:
        if jax.default_backend() != "cpu":
            return super().convolve(frames, kernel, bias, strides, relu)
        if kernel.shape[0] == 1:
            return multiply_pixels(_every(frames, strides), kernel, bias, relu)
        return activate(_convolve_windows(frames, kernel, strides), bias, relu)

    def depthwise(self, frames: Tensor, kernel: Tensor) -> Tensor:
        (rows, columns, _), (_, height, width, _) = kernel.shape, frames.shape
        padded = jnp.pad(frames, ((0, 0), (rows // 2,) * 2, (columns // 2,) * 2, (0, 0)))
        return sum(
            padded[:, row : row + height, column : column + width] * kernel[row, column]
            for row in range(rows)
            for column in range(columns)
        )

    def max_pool(self, frames: Tensor) -> Tensor:
        if jax.default_backend() != "cpu":
            return super().max_pool(frames)
        for axis in (1, 2):
            side = frames.shape[axis]
            before = (slice(None),) * axis
            padding = [(1, 1 + side % 2) if other == axis else (0, 0) for other in range(4)]
            pairs = jnp.pad(frames, padding).reshape(*frames.shape[:axis], -1, 2, *frames.shape[axis + 1 :])
            left, middle, right = (
                pairs[(*before, *at)] for at in ((slice(-1), 0), (slice(-1), 1), (slice(1, None), 0))
            )
            frames = jnp.maximum(jnp.maximum(left, middle), right)
        return frames


def _convolve_plainly(frames: Tensor, kernel: Tensor, strides: int) -> Tensor:
    padding = [(kernel.shape[0] // 2,) * 2] * 2
    return jax.lax.conv_general_dilated(
        frames, kernel, (strides,) * 2, padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def _gradients(strides: int, saved: tuple[Tensor, Tensor], upstream: Tensor) -> tuple[Tensor, Tensor]:
    """The kernel's is one matrix product for each tap, in a loop so that one copy of the frames is held at a time."""
    frames, kernel = saved
    size, padded = kernel.shape[0], pad_frames(frames, kernel.shape[0] // 2)

    def of_tap(tap: Tensor) -> Tensor:
        seen = jax.lax.dynamic_slice(padded, (0, tap // size, tap % size, 0), frames.shape)
        return _rows(_every(seen, strides)).T @ _rows(upstream)

    (of_frames,) = jax.linear_transpose(partial(_convolve_plainly, kernel=kernel, strides=strides), frames)(upstream)
    return of_frames, jax.lax.map(of_tap, jnp.arange(size**2)).reshape(kernel.shape)


_convolve_windows = jax.custom_vjp(_convolve_plainly, nondiff_argnums=(2,))
_convolve_windows.defvjp(lambda *args: (_convolve_plainly(*args), args[:2]), _gradients)


def _rows(x: Tensor) -> Tensor:
    return x.reshape(-1, x.shape[-1])


def _every(frames: Tensor, strides: int) -> Tensor:
    return jax.lax.slice(frames, (0,) * 4, frames.shape, (1, strides, strides, 1))
