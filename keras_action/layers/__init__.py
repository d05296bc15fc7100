"""Layers for video, on tensors of shape (batch, time, height, width, channels)."""

from keras_action.layers.action_vlad import ActionVLAD
from keras_action.layers.clip_preprocessing import ClipPreprocessing
from keras_action.layers.conv_norm import ConvNorm
from keras_action.layers.frame_max_pool import FrameMaxPool
from keras_action.layers.motion_excitation import MotionExcitation
from keras_action.layers.motion_fusion import MotionFusion
from keras_action.layers.mta import MTA
from keras_action.layers.per_frame import PerFrame
from keras_action.layers.residual_add import ResidualAdd
from keras_action.layers.short_term_tdm import ShortTermTDM
from keras_action.layers.subspace_head import SubspaceHead
from keras_action.layers.subspace_loss import SubspaceLoss  # noqa: F401 (registers it)
from keras_action.layers.tdm import TDM
from keras_action.layers.temporal_conv import TemporalConv
from keras_action.layers.temporal_shift import TemporalShift
from keras_action.layers.torch_parameters import list_every_parameter

__all__ = [
    "MTA",
    "TDM",
    "ActionVLAD",
    "ClipPreprocessing",
    "ConvNorm",
    "FrameMaxPool",
    "MotionExcitation",
    "MotionFusion",
    "PerFrame",
    "ResidualAdd",
    "ShortTermTDM",
    "SubspaceHead",
    "TemporalConv",
    "TemporalShift",
]

list_every_parameter()
