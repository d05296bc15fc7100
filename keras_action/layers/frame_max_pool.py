"""The max pool of a ResNet's stem."""

from keras_action.layers.base import Shape, Tensor, VideoLayer, register, strided_shape
from keras_action.layers.kernels import kernels
from keras_action.layers.video_ops import per_frame


@register
class FrameMaxPool(VideoLayer):
    """A 3x3 max pool of each frame at stride 2. It pads with zeros, so it belongs after a ReLU."""

    def call(self, clips: Tensor) -> Tensor:
        return per_frame(kernels().max_pool, clips)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return strided_shape(input_shape, 2, input_shape[-1])
