"""VGG-16 on every frame, up to conv5_3 before its ReLU."""

from keras import layers

from keras_action.layers import ConvNorm, PerFrame
from keras_action.layers.base import Tensor

STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # width, convolutions


def vgg16(x: Tensor) -> Tensor:
    for stage, (width, count) in enumerate(STAGES, 1):
        if stage > 1:
            x = PerFrame(layers.MaxPooling2D(data_format="channels_last", name="max"), name=f"pool{stage - 1}")(x)
        for number in range(1, count + 1):
            last = (stage, number) == (len(STAGES), count)
            x = ConvNorm(width, 3, normalize=False, relu=not last, use_bias=True, name=f"conv{stage}_{number}")(x)
    return x
