"""A localizer's outputs as one tensor, because a Keras loss cannot see a dict of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
from keras import ops

from keras_action.layers.base import Tensor, register
from keras_action.layers.subspace_head import GROUPS

STREAMS = ("rgb", "flow")


class Outputs(NamedTuple):
    """Each is (batch, streams, time, ...). `base`, `action` and `context` are logits, background first."""

    mask: Tensor
    attention: Tensor
    base: Tensor
    action: Tensor
    context: Tensor
    groups: Tensor
    action_features: Tensor
    context_features: Tensor

    @classmethod
    def unpack(cls, packed: Tensor, classes: int) -> "Outputs":
        """`packed` may be a tensor or a NumPy array. `attention` is a logit."""
        widths = [classes + 1] * 3 + [len(GROUPS)]
        widths += [(packed.shape[-1] - 2 - sum(widths)) // 2] * 2
        starts = [2 + sum(widths[:number]) for number in range(len(widths))]
        parts = (packed[..., start : start + width] for start, width in zip(starts, widths, strict=True))
        return cls(packed[..., 0], packed[..., 1], *parts)


@register
class PackOutputs(keras.layers.Layer):
    """Lays each stream's dict out as `Outputs.unpack` reads it, in float32, and carries the class names."""

    def __init__(self, class_names: Sequence[str], **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.class_names = tuple(class_names)

    def call(self, streams: list[dict[str, Tensor]], present: Tensor) -> Tensor:
        present = ops.cast(present, "bool")[..., None]
        # Equal logits make the group loss a constant where there is no temporal residual module.
        mask = ops.cast(present, "float32")
        common = {"mask": mask, "groups": ops.repeat(ops.zeros_like(mask), len(GROUPS), -1)}
        packed = [ops.concatenate([{**common, **stream}[name] for name in Outputs._fields], -1) for stream in streams]
        return ops.where(present[:, None], ops.stack(packed, 1), 0.0)

    def compute_mask(self, streams: Any, mask: Any = None) -> None:
        """The mask is in the output, and Keras must not weight the loss by it again."""

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "class_names": self.class_names}
