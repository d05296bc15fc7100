"""The named models. Each builder takes the arguments of `Architecture.__call__`."""

from keras_action.zoo.architecture import Architecture
from keras_action.zoo.catalogue import (
    MODELS,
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
from keras_action.zoo.image_backbone import from_image_model

__all__ = [
    "MODELS",
    "Architecture",
    "from_image_model",
    "get",
    "me_resnet18",
    "me_resnet50",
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
