"""The named models. Each builder in `MODELS` takes the arguments of `Architecture.__call__`."""

from keras_action.zoo.architecture import Architecture
from keras_action.zoo.catalogue import (
    MODELS,
    actionvlad_resnet18,
    actionvlad_resnet50,
    actionvlad_vgg16,
    get,
    me_resnet18,
    me_resnet50,
    tdn_resnet18,
    tdn_resnet50,
    tdn_resnet101,
    tea_resnet50,
    tea_tiny,
    tsm_resnet18,
    tsm_resnet50,
    tsn_resnet18,
    tsn_resnet50,
)
from keras_action.zoo.fusion import late_fusion
from keras_action.zoo.image_backbone import from_image_model
from keras_action.zoo.subspace import subspace_localizer

__all__ = [
    "MODELS",
    "Architecture",
    "actionvlad_resnet18",
    "actionvlad_resnet50",
    "actionvlad_vgg16",
    "from_image_model",
    "get",
    "late_fusion",
    "me_resnet18",
    "me_resnet50",
    "subspace_localizer",
    "tdn_resnet18",
    "tdn_resnet50",
    "tdn_resnet101",
    "tea_resnet50",
    "tea_tiny",
    "tsm_resnet18",
    "tsm_resnet50",
    "tsn_resnet18",
    "tsn_resnet50",
]
