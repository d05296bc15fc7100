"""A zoo-like model of one convolution, to extract features with."""

import keras_action as ka
from tests.support import randomize

_SMALL = ka.zoo.Architecture("small", lambda clips: ka.layers.ConvNorm(4, 3, 2, relu=True, name="conv")(clips), 0, 0)


def small_model(modality, seed=0, size=16, **options):
    model = _SMALL(None, 1, 1, size, modality=modality, flow_length=1, **options)
    randomize(model, seed)
    return model
