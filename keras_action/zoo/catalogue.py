"""Each model's backbone, input and published weights."""

from functools import partial

from keras_action.errors import UsageError
from keras_action.layers.short_term_tdm import BURST
from keras_action.models.resnet import ResNet
from keras_action.models.tdn import tdn
from keras_action.models.tea import tea
from keras_action.models.vgg import vgg16
from keras_action.weights.published import RES2NET50, RESNET, TSM_RESNET50, VGG16
from keras_action.zoo.architecture import Architecture

tea_resnet50 = Architecture("tea_resnet50", tea, 24_919_354, 34.5, RES2NET50)
tea_tiny = Architecture(
    "tea_tiny", partial(tea, blocks=(1, 1, 1), split_width=8, stem_width=16, reduction=4), 262_520, 0.9
)
tdn_resnet18 = Architecture(
    "tdn_resnet18", partial(tdn, depth=18), 11_717_536, 16.6, RESNET[18], frames_per_segment=BURST
)
tdn_resnet50 = Architecture(
    "tdn_resnet50", partial(tdn, depth=50), 24_873_648, 35.6, RESNET[50], frames_per_segment=BURST
)
tdn_resnet101 = Architecture(
    "tdn_resnet101", partial(tdn, depth=101), 44_135_328, 65.8, RESNET[101], frames_per_segment=BURST
)
tsn_resnet18 = Architecture("tsn_resnet18", ResNet(18), 11_381_712, 14.5, RESNET[18])
tsn_resnet50 = Architecture("tsn_resnet50", ResNet(50), 24_327_632, 32.7, RESNET[50])
tsm_resnet18 = Architecture("tsm_resnet18", ResNet(18, "shift"), 11_381_712, 14.5, RESNET[18])
tsm_resnet50 = Architecture("tsm_resnet50", ResNet(50, "shift"), 24_327_632, 32.7, RESNET[50], TSM_RESNET50)
me_resnet18 = Architecture("me_resnet18", ResNet(18, "me"), 11_479_672, 14.6, RESNET[18])
me_resnet50 = Architecture("me_resnet50", ResNet(50, "me"), 24_506_292, 32.9, RESNET[50])

_actionvlad = partial(Architecture, num_segments=25, pooling="vlad")
actionvlad_vgg16 = _actionvlad("actionvlad_vgg16", vgg16, 27_887_888, 384.0, VGG16)
actionvlad_resnet18 = _actionvlad("actionvlad_resnet18", ResNet(18), 24_349_712, 45.4, RESNET[18])
actionvlad_resnet50 = _actionvlad("actionvlad_resnet50", ResNet(50), 76_199_440, 102.6, RESNET[50])

MODELS = {model.name: model for model in list(globals().values()) if isinstance(model, Architecture)}


def get(name: str) -> Architecture:
    """The builder of that name."""
    if name not in MODELS:
        raise UsageError(f"there is no model {name!r}; choose one of {', '.join(MODELS)}")
    return MODELS[name]
