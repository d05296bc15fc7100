"""A builder: a backbone, a ClipSpec and published weights, put together."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import keras

from keras_action.clip_spec import ClipSpec, Sampling
from keras_action.errors import ClassNamesError, UsageError
from keras_action.files import PathLike
from keras_action.models.classifier import Backbone, video_model
from keras_action.weights.pretrained import Pretrained, resolve
from keras_action.weights.published import ImageWeights, VideoWeights

Classes = int | Sequence[str]


@dataclass(frozen=True, repr=False, eq=False)
class Architecture:
    """`parameters` (trainable) and `gmac` are for the default arguments. A test counts them again."""

    name: str
    backbone: Backbone
    parameters: int
    gmac: float
    image_weights: ImageWeights | None = None
    video_weights: Sequence[VideoWeights] = ()
    frames_per_segment: int = 1

    def __repr__(self) -> str:
        return f"<builder of {self.name}>"

    def licences(self) -> dict[str, str]:
        """The name of each set of published weights, with its licence."""
        image = {"imagenet": self.image_weights.licence} if self.image_weights else {}
        return image | {record.name: record.licence for record in self.video_weights}

    def __call__(
        self,
        weights: PathLike | Pretrained | None = None,
        classes: Classes | None = None,
        num_segments: int | None = None,
        image_size: int | tuple[int, int] | None = None,
        include_top: bool = True,
        *,
        class_names: Sequence[str] | None = None,
        sampling: Sampling | None = None,
        dropout: float = 0.5,
        clip_seconds: float | None = None,
    ) -> keras.Model:
        """Build a functional model from RGB clips, 0 to 255, to logits.

        Args:
            weights: None, "imagenet", another published name, or the path of a checkpoint or a `.keras` file.
            classes: A count or a list of names, for a new head. Left unset, video weights keep their
                head, and other models get 400 classes.
            num_segments: 8, or what the weights record. A PyTorch video checkpoint does not, and needs it.
            image_size: An int or (height, width): 224, or what the weights record.
            include_top: False gives feature maps of shape (batch, segments, height, width, channels).
            class_names: Names for the head that a checkpoint brings.
            sampling: "segments" spreads frames over the whole video, "dense" over 64 frames of it.
            dropout: The rate before the classifier.
            clip_seconds: The usual length of the training clips, to record in the ClipSpec.
        """
        start = None if weights is None else self._resolve(weights, num_segments)
        recorded = (start and start.spec) or ClipSpec()
        keep_head = bool(start and start.classes and classes is None and include_top)
        if start and keep_head:
            classes = start.classes
            class_names = recorded.class_names if class_names is None else class_names
            clip_seconds = clip_seconds or recorded.clip_seconds
        count, names = count_and_names(classes, class_names)
        spec = ClipSpec.for_size(
            recorded.crop if image_size is None else image_size,
            num_segments=recorded.num_segments if num_segments is None else num_segments,
            frames_per_segment=self.frames_per_segment,
            sampling=sampling or recorded.sampling,
            class_names=names,
            clip_seconds=clip_seconds,
        )
        model = video_model(self.backbone, spec, count if include_top else None, dropout, self.name)
        if start:
            start.load_into(model, keep_head)
        return model

    def trained(self, weights: PathLike, num_segments: int | None = None, **arguments: Any) -> keras.Model:
        """The model with the head that `weights` brings. Refuses weights that would leave it answering at random."""
        start = self._resolve(weights, num_segments)
        if start.classes is None:
            raise UsageError(f"{weights} has no classifier for video; fine-tune it first, with `keras-action train`")
        return self(start, num_segments=num_segments, **arguments)

    def _resolve(self, weights: PathLike | Pretrained, num_segments: int | None) -> Pretrained:
        if isinstance(weights, Pretrained):
            return weights
        start = resolve(weights, self.image_weights, self.video_weights, num_segments)
        if not start.from_images and start.spec is None and num_segments is None:
            raise UsageError(
                f"{weights} does not record how many segments it was trained with; "
                "give num_segments (--segments, to train or convert), which is 8 or 16 for published checkpoints"
            )
        return start


def count_and_names(classes: Classes | None, names: Sequence[str] | None) -> tuple[int, tuple[str, ...] | None]:
    if classes is not None and not isinstance(classes, int | Integral):
        if names is not None:
            raise UsageError("give names as `classes` for a new head, or as `class_names` for a checkpoint's, not both")
        classes, names = None, classes
    if isinstance(names, str):
        raise UsageError(f"classes must be a count or a list of names, not the string {names!r}")
    count = int(classes) if classes is not None else 400 if names is None else len(names)
    if count < 1:
        raise UsageError(f"a model needs at least one class, not {count}")
    if names is not None and len(names) != count:
        raise ClassNamesError(f"the head has {count} classes, but there are {len(names)} names; name each class")
    return count, None if names is None else tuple(map(str, names))
