"""The subspace module of Liu et al., with its temporal residual module."""

import math
from typing import Any

import keras
from keras import ops

from keras_action.layers.base import Shape, Tensor, register

GROUPS = ("action", "context 1", "context 2", "background")


@register
class SubspaceHead(keras.layers.Layer):
    """Splits snippet features, (batch, time, features), into an action and a context subspace.

    It gives a dict of tensors of shape (batch, time, ...): "action_features" and "context_features";
    "action" and "context", their logits over background (0) and the classes; and with the temporal
    residual module "groups", logits over `GROUPS`. Masked snippets reach none of their neighbours.

    Args:
        classes: The number of classes, without the background.
        width: The width of each subspace.
        temporal_residual: Whether to add a convolution over time to the features.
        kernel_size: How many snippets that convolution spans.
    """

    def __init__(
        self, classes: int, width: int = 32, temporal_residual: bool = True, kernel_size: int = 3, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.classes, self.width = classes, width
        self.temporal_residual, self.kernel_size = temporal_residual, kernel_size
        self.input_spec = keras.InputSpec(ndim=3)

        policy = self.dtype_policy
        self.project = keras.layers.Dense(2 * width, "relu", dtype=policy, name="project")
        rare = keras.initializers.Constant([0.0] + [-1 - math.log(classes)] * classes)  # a bias learns slowly
        self.action = keras.layers.Dense(classes + 1, bias_initializer=rare, dtype=policy, name="action")
        self.context = keras.layers.Dense(classes + 1, bias_initializer=rare, dtype=policy, name="context")
        if temporal_residual:
            self.temporal = keras.layers.Conv1D(2 * width, kernel_size, padding="same", dtype=policy, name="temporal")
            self.groups = keras.layers.Dense(len(GROUPS), dtype=policy, name="groups")

    def build(self, input_shape: Shape) -> None:
        self.project.build(input_shape)
        for layer in (self.action, self.context):
            layer.build((*input_shape[:2], self.width))
        for layer in (self.temporal, self.groups) if self.temporal_residual else ():
            layer.build((*input_shape[:2], 2 * self.width))

    def call(self, features: Tensor, mask: Tensor = None) -> dict[str, Tensor]:
        x, outputs = self.project(features), {}
        if self.temporal_residual:
            # Padding must look like the zeros that the convolution sees past the end of an unpadded video.
            x = x + self.temporal(ops.where(True if mask is None else ops.cast(mask, "bool")[..., None], x, 0))
            outputs["groups"] = self.groups(x)
        action, context = x[..., : self.width], x[..., self.width :]
        return outputs | {
            "action_features": action,
            "context_features": context,
            "action": self.action(action),
            "context": self.context(context),
        }

    def compute_output_shape(self, input_shape: Shape) -> dict[str, Shape]:
        widths = {"groups": len(GROUPS)} if self.temporal_residual else {}
        widths |= dict.fromkeys(("action_features", "context_features"), self.width)
        widths |= dict.fromkeys(("action", "context"), self.classes + 1)
        return {name: (*input_shape[:2], width) for name, width in widths.items()}

    def compute_mask(self, features: Tensor, mask: Tensor = None) -> Tensor:
        return None if mask is None else dict.fromkeys(self.compute_output_shape((None, None)), mask)

    def get_config(self) -> dict[str, Any]:
        fields = ("classes", "width", "temporal_residual", "kernel_size")
        return {**super().get_config(), **{name: getattr(self, name) for name in fields}}
