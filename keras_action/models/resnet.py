"""ResNet on every frame, with an optional temporal module in each block."""

from dataclasses import dataclass
from typing import Literal

from keras_action.layers import TDM, ConvNorm, FrameMaxPool, MotionExcitation, ResidualAdd, TemporalConv, TemporalShift
from keras_action.layers.base import Tensor

BLOCKS = {18: (2, 2, 2, 2), 50: (3, 4, 6, 3), 101: (3, 4, 23, 3)}


def stem(x: Tensor, width: int = 64, use_bias: bool = False, name: str = "stem") -> Tensor:
    x = ConvNorm(width, 7, 2, relu=True, use_bias=use_bias, name=f"{name}_conv")(x)
    return FrameMaxPool(name=f"{name}_pool")(x)


def add_shortcut(branch: Tensor, x: Tensor, strides: int, name: str, use_bias: bool = False) -> Tensor:
    if strides > 1 or x.shape[-1] != branch.shape[-1]:
        x = ConvNorm(branch.shape[-1], 1, strides, use_bias=use_bias, name=f"{name}_shortcut")(x)
    return ResidualAdd(name=f"{name}_out")([branch, x])


@dataclass(frozen=True)
class ResNet:
    """Call it on normalised clips, or take its stages one by one.

    `temporal` picks the model: None is TSN, "shift" is TSM, "me" is motion excitation with a
    temporal convolution, and "tdm" is TDN's long-term module.
    """

    depth: int
    temporal: Literal["shift", "me", "tdm"] | None = None
    use_bias: bool = False

    def __call__(self, x: Tensor) -> Tensor:
        x = stem(x, use_bias=self.use_bias)
        for stage in (1, 2, 3, 4):
            x = self.stage(x, stage)
        return x

    def stage(self, x: Tensor, stage: int, prefix: str = "") -> Tensor:
        for block in range(BLOCKS[self.depth][stage - 1]):
            strides = 2 if stage > 1 and block == 0 else 1
            x = self._block(x, 32 << stage, strides, f"{prefix}stage{stage}_block{block + 1}")
        return x

    def _block(self, x: Tensor, width: int, strides: int, name: str) -> Tensor:
        # Filters, kernel size and stride of each convolution.
        basic = [(width, 3, strides), (width, 3, 1)]
        bottleneck = [(width, 1, 1), (width, 3, strides), (4 * width, 1, 1)]
        convs = basic if self.depth == 18 else bottleneck

        y = TemporalShift(name=f"{name}_shift")(x) if self.temporal == "shift" else x
        for number, conv in enumerate(convs, 1):
            y = ConvNorm(*conv, relu=number < len(convs), use_bias=self.use_bias, name=f"{name}_conv{number}")(y)
            if number == 1 and self.temporal == "me":
                y = MotionExcitation(variant="released", name=f"{name}_me")(y)
                y = TemporalConv(name=f"{name}_temporal")(y)
            if number == 1 and self.temporal == "tdm":
                y = TDM(variant="released", name=f"{name}_tdm")(y)
        return add_shortcut(y, x, strides, name, self.use_bias)
