"""TDN: a ResNet with a short-term module for its stem and a long-term module in stages 2 to 4."""

from keras_action.layers import MotionFusion, ShortTermTDM
from keras_action.layers.base import Tensor
from keras_action.layers.motion_fusion import released_weights
from keras_action.models.resnet import ResNet


def tdn(x: Tensor, depth: int) -> Tensor:
    """The released network. `x` holds five consecutive frames for each segment."""
    plain, long_term = ResNet(depth, use_bias=True), ResNet(depth, "tdm", use_bias=True)
    x, motion = ShortTermTDM(variant="released", return_motion=True, name="stem")(x)
    branches = [plain.stage(x, 1), plain.stage(motion, 1, prefix="motion_")]
    x = MotionFusion(*released_weights(x.shape[1]), name="stage1_fusion")(branches)
    for stage in (2, 3, 4):
        x = long_term.stage(x, stage)
    return x
