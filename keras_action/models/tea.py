"""TEA: a Res2Net whose blocks hold motion excitation and multiple temporal aggregation."""

from collections.abc import Sequence

from keras_action.layers import MTA, ConvNorm, MotionExcitation
from keras_action.layers.base import Tensor
from keras_action.models.resnet import add_shortcut, stem


def tea(
    x: Tensor,
    blocks: Sequence[int] = (3, 4, 6, 3),
    split_width: int = 26,
    stem_width: int = 64,
    reduction: int = 16,
) -> Tensor:
    """The released network. The defaults are Res2Net-50 26w×4s."""
    x = stem(x, stem_width)
    for stage, count in enumerate(blocks):
        for block in range(count):
            name = f"stage{stage + 1}_block{block + 1}"
            strides = 2 if stage > 0 and block == 0 else 1
            y = ConvNorm(4 * split_width << stage, relu=True, name=f"{name}_conv1")(x)
            y = MotionExcitation(reduction, variant="released", name=f"{name}_me")(y)
            y = MTA(strides, opens_stage=block == 0, variant="released", name=f"{name}_mta")(y)
            y = ConvNorm(4 * stem_width << stage, name=f"{name}_conv3")(y)
            x = add_shortcut(y, x, strides, name)
    return x
