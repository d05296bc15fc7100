"""A builder: a backbone, a ClipSpec and published weights, put together."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import keras

from keras_action.clip_spec import ClipSpec, FlowMethod, Modality, Sampling
from keras_action.errors import ClassNamesError, UsageError
from keras_action.files import PathLike
from keras_action.models.classifier import Backbone, video_model
from keras_action.models.heads import Fusion, Head, Pooling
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
    num_segments: int = 8
    pooling: Pooling = "average"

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
        multi_label: bool | None = None,
        pooling: Pooling | None = None,
        num_clusters: int | None = None,
        modality: Modality | None = None,
        fusion: Fusion | None = None,
        flow_length: int | None = None,
        flow_method: FlowMethod | None = None,
    ) -> keras.Model:
        """Build a functional model from RGB clips, 0 to 255, or flow, to logits.

        The arguments from `multi_label` on follow what the weights record, where they do.

        Args:
            weights: None, "imagenet", another published name, or the path of a checkpoint or a `.keras` file.
            classes: A count or a list of names, for a new head. Left unset, video weights keep their
                head, and other models get 400 classes.
            num_segments: 8 (25 for ActionVLAD), or what the weights record. A PyTorch video checkpoint needs it.
            image_size: An int or (height, width): 224, or what the weights record.
            include_top: False gives feature maps of shape (batch, segments, height, width, channels).
            class_names: Names for the head that a checkpoint brings.
            sampling: "segments" spreads frames over the whole video, "dense" over 64 frames of it.
            dropout: The rate before the classifier.
            clip_seconds: The usual length of the training clips, to record in the ClipSpec.
            multi_label: Whether classes can occur together. Train such a model with binary cross-entropy.
            pooling: "average" or "vlad". After building a new VLAD head, call `keras_action.fit_centers`.
            num_clusters: VLAD's centres: 64.
            modality: "rgb", "flow", or "both" for two streams, with the inputs "clips" and "flow".
            fusion: Where two streams meet: "late", "concat" or "early".
            flow_length: Flow fields in each stack: 10.
            flow_method: "dis" or "farneback".
        """
        start = None if weights is None else self.resolve(weights, num_segments)
        recorded = (start and start.spec) or ClipSpec(self.num_segments)
        keep_head = bool(start and start.classes and classes is None and include_top)
        if start and keep_head:
            classes = start.classes
            class_names = recorded.class_names if class_names is None else class_names
            clip_seconds = clip_seconds or recorded.clip_seconds
            multi_label = recorded.multi_label if multi_label is None else multi_label
        count, names = count_and_names(classes, class_names)
        spec = ClipSpec.for_size(
            recorded.crop if image_size is None else image_size,
            num_segments=recorded.num_segments if num_segments is None else num_segments,
            frames_per_segment=self.frames_per_segment,
            sampling=sampling or recorded.sampling,
            class_names=names,
            clip_seconds=clip_seconds,
            multi_label=bool(multi_label),
            modality=modality or recorded.modality,
            flow_length=recorded.flow_length if flow_length is None else flow_length,
            flow_method=flow_method or recorded.flow_method,
        )
        if spec.modality != "rgb" and self.frames_per_segment > 1:
            raise UsageError(f"{self.name} finds motion in RGB frames and takes no flow; choose another model for flow")
        head = self._head(start, spec, pooling, num_clusters, fusion)
        if start and keep_head and not start.same_layout(spec, head):
            raise UsageError(
                f"the classifier of {start.source} was trained with another modality, pooling or fusion; "
                "give `classes` for a new one"
            )
        model = video_model(self.backbone, spec, head, count if include_top else None, dropout, self.name)
        if start:
            start.load_into(model, keep_head)
        return model

    def trained(self, weights: PathLike, num_segments: int | None = None, **arguments: Any) -> keras.Model:
        """The model with the head that `weights` brings. Refuses weights that would leave it answering at random."""
        start = self.resolve(weights, num_segments)
        if start.classes is None:
            raise UsageError(f"{weights} has no classifier for video; fine-tune it first, with `keras-action train`")
        return self(start, num_segments=num_segments, **arguments)

    def _head(
        self,
        start: Pretrained | None,
        spec: ClipSpec,
        pooling: Pooling | None,
        clusters: int | None,
        fusion: Fusion | None,
    ) -> Head:
        recorded = start.head if start else Head()
        pooling = pooling or (recorded.pooling if start and start.model_name == self.name else self.pooling)
        if fusion is not None and spec.modality != "both":
            raise UsageError('fusion is for two streams; set modality to "both"')
        if clusters is not None and pooling != "vlad":
            raise UsageError('num_clusters is for VLAD; set pooling to "vlad"')
        return Head(
            pooling,
            (recorded.num_clusters if clusters is None else clusters) if pooling == "vlad" else Head.num_clusters,
            (fusion or recorded.fusion) if spec.modality == "both" else Head.fusion,
        )

    def resolve(self, weights: PathLike | Pretrained, num_segments: int | None) -> Pretrained:
        """Fetch and convert `weights`."""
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
