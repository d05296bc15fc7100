"""How a model wants its video: the one record that training and serving share."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from keras_action.errors import ClassNamesError, UsageError

FORMAT_VERSION = 1
Sampling = Literal["segments", "dense"]


@dataclass(frozen=True)
class ClipSpec:
    """Everything needed to turn a video file into a model's input, and its output into names.

    Attributes:
        num_segments: How many places in the video are looked at.
        frames_per_segment: Consecutive frames taken at each place.
        sampling: "segments" spreads the places over the whole video, "dense" over one window.
        resize: Frames are scaled, keeping their shape, until they just cover this (height, width).
        crop: The (height, width) that the model takes.
        class_names: One name for each logit, if known.
        fps: The frame rate that "consecutive" means. Faster footage skips frames to match it.
        clip_seconds: The median length of the training clips, if known.
    """

    num_segments: int = 8
    frames_per_segment: int = 1
    sampling: Sampling = "segments"
    resize: tuple[int, int] = (256, 256)
    crop: tuple[int, int] = (224, 224)
    class_names: tuple[str, ...] | None = None
    fps: float = 25.0
    clip_seconds: float | None = None

    def __post_init__(self) -> None:
        # JSON has no tuples, and a spec must equal itself after a round trip.
        for field in ("resize", "crop", "class_names"):
            if getattr(self, field) is not None:
                object.__setattr__(self, field, tuple(getattr(self, field)))
        if min(self.num_segments, self.frames_per_segment, self.fps, *self.crop) <= 0:
            raise UsageError(
                f"segments, frames, frame rate and size must be positive, but got {self.num_segments} "
                f"segments of {self.frames_per_segment} at {self.fps} fps and size {self.crop}"
            )
        if self.crop[0] > self.resize[0] or self.crop[1] > self.resize[1]:
            raise UsageError(f"the crop {self.crop} does not fit in the resized frame {self.resize}")
        if self.sampling not in ("segments", "dense"):
            raise UsageError(f"sampling must be 'segments' or 'dense', not {self.sampling!r}")
        if repeated := [name for name, n in Counter(self.class_names or ()).items() if n > 1]:
            raise ClassNamesError(f"these class names repeat: {repeated}; give each class its own")

    @classmethod
    def for_size(cls, image_size: int | tuple[int, int], **fields: Any) -> "ClipSpec":
        """A spec that crops to `image_size` with the papers' margin, 224 out of 256."""
        height, width = (image_size, image_size) if isinstance(image_size, int) else image_size
        return cls(resize=(round(height * 8 / 7), round(width * 8 / 7)), crop=(height, width), **fields)

    @property
    def num_frames(self) -> int:
        return self.num_segments * self.frames_per_segment

    @property
    def clip_shape(self) -> tuple[int, int, int, int]:
        """The model's input shape, without the batch."""
        return (self.num_frames, *self.crop, 3)

    def to_dict(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "ClipSpec":
        fields = dict(stored)
        if (version := fields.pop("format_version")) > FORMAT_VERSION:
            raise UsageError(
                f"the model has format {version}, and this keras-action reads up to "
                f"{FORMAT_VERSION}; upgrade keras-action"
            )
        return cls(**fields)

    @staticmethod
    def of(model: Any) -> "ClipSpec":
        """The spec of a Keras model, wherever in it the `ClipPreprocessing` layer sits."""
        if isinstance(model, ClipSpec):
            return model
        layers = model._flatten_layers()
        specs = {layer.clip_spec for layer in layers if hasattr(layer, "clip_spec")}
        if len(specs) != 1:
            raise UsageError(
                f"model {model.name!r} has {len(specs)} ClipSpecs and needs exactly one; build it "
                "with keras_action.zoo, or start it with keras_action.layers.ClipPreprocessing"
            )
        return specs.pop()
