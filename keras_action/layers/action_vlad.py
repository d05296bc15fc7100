"""ActionVLAD pooling (Girdhar et al., CVPR 2017)."""

from typing import Any

import keras
import numpy as np
from keras import ops

from keras_action.layers.base import Shape, Tensor, Variant, VideoLayer, checked_variant, register

_EPSILON = 1e-12


@register
class ActionVLAD(VideoLayer):
    """Pool the descriptors of all frames and positions into one vector of `num_clusters` × channels.

    V[k] = Σ softmax_k(w_k·x + b_k)(x − c_k). Each V[k] is L2-normalised, and then the whole. A mask
    of shape (batch, time) or (batch, time, height, width) leaves descriptors out.

    The centres start at random: call `keras_action.fit_centers` or `set_centers` before training.

    Args:
        num_clusters: The number of centres.
        alpha: How hard the assignment starts: it is softmax(−alpha × squared distance).
        variant: "released" also L2-normalises each descriptor first.
    """

    config_fields = ("num_clusters", "alpha", "variant")

    def __init__(
        self, num_clusters: int = 64, alpha: float = 1000.0, variant: Variant = "paper", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if num_clusters < 1 or alpha <= 0:
            raise ValueError(f"num_clusters and alpha must be positive, not {num_clusters} and {alpha}")
        self.num_clusters = num_clusters
        self.alpha = alpha
        self.variant = checked_variant(variant)
        # Assignment logits reach thousands and differ in their units, so the layer works in float32.
        self.autocast = False

    def build(self, input_shape: Shape) -> None:
        start = np.random.normal(size=(self.num_clusters, input_shape[-1]))  # `set_random_seed` seeds this
        start /= np.linalg.norm(start, axis=1, keepdims=True)
        self.centers, self.kernel, self.bias = (
            self.add_weight(value.shape, keras.initializers.Constant(value), autocast=False, name=name)
            for name, value in self._weights_for(start).items()
        )

    def set_centers(self, centers: np.ndarray) -> None:
        """Set c from an array of (num_clusters, channels), with w = 2αc and b = −α‖c‖². It builds the layer."""
        centers = np.asarray(centers, "float64")
        if not self.built and centers.ndim == 2:
            self.build((None, None, None, None, centers.shape[1]))
        expected = tuple(self.centers.shape) if self.built else (self.num_clusters, "channels")
        if centers.shape != expected or not np.isfinite(centers).all():
            raise ValueError(f"the centres must be finite and of shape {expected}; these have shape {centers.shape}")
        for name, value in self._weights_for(centers).items():
            getattr(self, name).assign(value)

    def _weights_for(self, centers: np.ndarray) -> dict[str, np.ndarray]:
        weights = {"centers": centers, "kernel": 2 * self.alpha * centers.T, "bias": -self.alpha * (centers**2).sum(1)}
        return {name: value.astype("float32") for name, value in weights.items()}

    def descriptors(self, features: Tensor) -> Tensor:
        """What is compared with the centres: float32 of shape (batch, positions, channels)."""
        x = self._flatten(features)
        return x * self._scale(x)

    def assignments(self, features: Tensor) -> Tensor:
        """Each position's share in each centre, of shape (batch, time, height, width, num_clusters)."""
        x = self._flatten(features)
        return ops.reshape(self._assign(x, self._scale(x)), (*ops.shape(features)[:-1], self.num_clusters))

    def call(self, features: Tensor, mask: Tensor | None = None) -> Tensor:
        if mask is not None:
            mask = ops.expand_dims(ops.cast(mask, "bool"), tuple(range(len(mask.shape), 5)))
            mask = ops.broadcast_to(mask, (*ops.shape(features)[:-1], 1))
            features = ops.where(mask, features, ops.zeros((), features.dtype))  # padding may hold anything
        x = self._flatten(features)
        # The scale goes on the assignments, which are several times smaller than the descriptors.
        scale = self._scale(x)
        shares = self._assign(x, scale)
        if mask is not None:
            shares = shares * self._flatten(mask)
        shares, scaled = ops.sum(shares, axis=1), ops.transpose(shares * scale, (0, 2, 1))
        residuals = ops.matmul(scaled, x) - ops.expand_dims(shares, -1) * self.centers
        whole = ops.reshape(residuals * _inverse_norm(residuals), (-1, self.num_clusters * x.shape[-1]))
        return ops.cast(whole * _inverse_norm(whole), self.compute_dtype)

    def _flatten(self, features: Tensor) -> Tensor:
        return ops.reshape(ops.cast(features, "float32"), (ops.shape(features)[0], -1, features.shape[-1]))

    def _scale(self, x: Tensor) -> Tensor:
        if self.variant == "paper":
            return 1.0
        inverse = _inverse_norm(x)
        # A zero descriptor stays zero at any scale, and a huge one would overflow its gradient in float16.
        return ops.where(inverse < 0.5 * _EPSILON**-0.5, inverse, 0.0)

    def _assign(self, x: Tensor, scale: Tensor) -> Tensor:
        return ops.softmax(ops.matmul(x, self.kernel) * scale + self.bias)

    def compute_mask(self, *_: Any, **__: Any) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.num_clusters * input_shape[-1])


def _inverse_norm(x: Tensor) -> Tensor:
    return ops.rsqrt(ops.maximum(ops.sum(ops.square(x), axis=-1, keepdims=True), _EPSILON))
