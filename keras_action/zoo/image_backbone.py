"""Any Keras image model as the per-frame backbone of a video classifier."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from keras_action.clip_spec import ClipSpec, Sampling
from keras_action.errors import UsageError
from keras_action.layers import PerFrame
from keras_action.layers.base import Tensor
from keras_action.layers.clip_preprocessing import IMAGENET_MEAN, IMAGENET_STD
from keras_action.models.classifier import video_model
from keras_action.models.heads import Head, Pooling
from keras_action.zoo.architecture import Classes, count_and_names

# "caffe", "tf" and "torch" are the modes of `keras.applications.imagenet_utils.preprocess_input`.
_PREPROCESSING: dict[str, dict[str, Any]] = {
    "none": {"mean": (0.0,) * 3, "std": (1.0,) * 3},
    "unit": {"mean": (0.0,) * 3, "std": (255.0,) * 3},
    "tf": {"mean": (127.5,) * 3, "std": (127.5,) * 3},
    "torch": {"mean": IMAGENET_MEAN, "std": IMAGENET_STD},
    "caffe": {"mean": (103.939, 116.779, 123.68), "std": (1.0,) * 3, "bgr": True},
}


def from_image_model(
    image_model: keras.Model,
    *,
    preprocessing: str | tuple[Sequence[float], Sequence[float]],
    classes: Classes = 400,
    num_segments: int = 8,
    image_size: int | tuple[int, int] | None = None,
    include_top: bool = True,
    sampling: Sampling = "segments",
    dropout: float = 0.5,
    pooling: Pooling = "average",
    num_clusters: int = 64,
    multi_label: bool = False,
) -> keras.Model:
    """Run `image_model` on each frame and average the frames' logits. Its weights are shared, not copied.

    Args:
        image_model: Gives one feature map, token sequence or vector for an image; build it without its top.
        preprocessing: What it expects. "none" is RGB from 0 to 255, "unit" 0 to 1, "tf" −1 to 1, "torch"
            ImageNet's mean and std, and "caffe" BGR less its mean. Or give (mean, std) on the scale of 0 to 255.
        classes: A count or a list of names.
        num_segments: Frames to take from a video.
        image_size: An int or (height, width). By default the image model's own, or 224.
        include_top: False gives the image model's output for each frame.
        sampling: "segments" or "dense".
        dropout: The rate before the classifier.
        pooling: "vlad" pools with ActionVLAD in place of the average.
        num_clusters: VLAD's centres.
        multi_label: Whether classes can occur together.
    """
    count, names = count_and_names(classes, None)
    own_size = tuple(image_model.inputs[0].shape[1:3]) if getattr(image_model, "inputs", None) else (None,)
    size: Any = image_size or (224 if None in own_size else own_size)
    spec = ClipSpec.for_size(
        size, num_segments=num_segments, sampling=sampling, class_names=names, multi_label=multi_label
    )
    head = Head(pooling, num_clusters)

    def backbone(clips: Tensor) -> Tensor:
        return PerFrame(image_model, name="backbone")(clips)

    name = f"video_{image_model.name}"
    return video_model(backbone, spec, head, count if include_top else None, dropout, name, **_settings(preprocessing))


def _settings(preprocessing: Any) -> dict[str, Any]:
    if isinstance(preprocessing, str) and preprocessing in _PREPROCESSING:
        return _PREPROCESSING[preprocessing]
    if isinstance(preprocessing, tuple | list) and np.shape(preprocessing) == (2, 3):
        mean, std = np.asarray(preprocessing, float).tolist()
        if max(std) <= 1 and 0 < max(mean) <= 1:
            raise UsageError(f"mean and std are on the scale of 0 to 255, so multiply {preprocessing} by 255")
        return {"mean": mean, "std": std}
    raise UsageError(f"preprocessing must be one of {', '.join(_PREPROCESSING)} or (mean, std), not {preprocessing!r}")
