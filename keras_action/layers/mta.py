"""TEA's multiple temporal aggregation (Li et al., CVPR 2020)."""

from typing import Any

from keras import ops

from keras_action.layers.base import (
    Shape,
    Tensor,
    Variant,
    VideoLayer,
    checked_variant,
    register,
    strided_shape,
)
from keras_action.layers.conv_norm import ConvNorm
from keras_action.layers.temporal_conv import TemporalConv
from keras_action.layers.video_ops import average_pool


@register
class MTA(VideoLayer):
    """Split the channels in four, and pass three splits through a cascade of temporal and 3x3 convolutions.

    Args:
        strides: The spatial stride. Above 1 it implies `opens_stage`.
        opens_stage: As in the first block of a Res2Net stage, the splits do not cascade and the
            pass-through split is average-pooled.
        variant: "paper" passes the first split through untouched. "released" passes the last one
            through a temporal convolution, and has batch norm and ReLU after each 3x3.
    """

    config_fields = ("strides", "opens_stage", "variant")

    def __init__(self, strides: int = 1, opens_stage: bool = False, variant: Variant = "paper", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.strides = strides
        self.opens_stage = opens_stage or strides > 1
        self.variant = checked_variant(variant)

    def build(self, input_shape: Shape) -> None:
        width, left_over = divmod(input_shape[-1], 4)
        if left_over:
            raise ValueError(f"MTA needs a multiple of 4 channels, not {input_shape[-1]}")
        released, dtype = self.variant == "released", self.dtype_policy
        shift_divs = (None, None, None, 2) if released else (None, None, None)
        self.temporal = [TemporalConv(div, dtype=dtype, name=f"temporal{i}") for i, div in enumerate(shift_divs)]
        self.spatial = [
            ConvNorm(width, 3, self.strides, normalize=released, relu=released, dtype=dtype, name=f"spatial{i}")
            for i in range(3)
        ]
        for layer in (*self.temporal, *self.spatial):
            layer.build((*input_shape[:-1], width))

    def call(self, clips: Tensor, training: bool | None = None) -> Tensor:
        splits = list(ops.split(clips, 4, axis=-1))
        through_index = 3 if self.variant == "released" else 0
        through = splits.pop(through_index)
        if self.variant == "released":
            through = self.temporal[3](through)
        if self.opens_stage:
            through = average_pool(through, 3, self.strides, border=1)

        outputs: list[Tensor] = []
        for i, split in enumerate(splits):
            source = split + outputs[-1] if outputs and not self.opens_stage else split
            outputs.append(self.spatial[i](self.temporal[i](source), training=training))
        outputs.insert(through_index, through)
        return ops.concatenate(outputs, axis=-1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return strided_shape(input_shape, self.strides, input_shape[-1])
