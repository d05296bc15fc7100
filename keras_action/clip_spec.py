"""How a model wants its video: the one record that training and serving share."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import reduce
from typing import Any, Literal, get_args

from keras_action.errors import ClassNamesError, UsageError

FORMAT_VERSION = 2
Sampling = Literal["segments", "dense"]
Modality = Literal["rgb", "flow", "both"]
FlowMethod = Literal["dis", "farneback"]

INPUT_NAMES = {"rgb": "clips", "flow": "flow"}
STILL = 128  # the flow level that means no motion
_LONGEST_STACK = 64  # OpenCV resizes up to 128 channels
_FLOW_FIELDS = ("flow_length", "flow_method", "flow_bound")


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
        multi_label: Whether classes can occur together, so that each logit stands alone.
        modality: "rgb" feeds the input "clips", "flow" the input "flow", and "both" the two.
        flow_length: Consecutive flow fields stacked at each place, as channels x, y, x, y, ...
        flow_method: OpenCV's "dis" or "farneback".
        flow_bound: The flow input is 128 + 127 × motion / flow_bound, clipped to 1 to 255. Motion is in
            pixels of the crop for each 1 / fps seconds, and is positive to the right and down.
    """

    num_segments: int = 8
    frames_per_segment: int = 1
    sampling: Sampling = "segments"
    resize: tuple[int, int] = (256, 256)
    crop: tuple[int, int] = (224, 224)
    class_names: tuple[str, ...] | None = None
    fps: float = 25.0
    clip_seconds: float | None = None
    multi_label: bool = False
    modality: Modality = "rgb"
    flow_length: int = 10
    flow_method: FlowMethod = "dis"
    flow_bound: float = 20.0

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
        if not 1 <= self.flow_length <= _LONGEST_STACK or self.flow_bound <= 0:
            raise UsageError(
                f"flow_length must be from 1 to {_LONGEST_STACK} and flow_bound positive, "
                f"not {self.flow_length} and {self.flow_bound}"
            )
        for field, choices in (("sampling", Sampling), ("modality", Modality), ("flow_method", FlowMethod)):
            require_choice(field, getattr(self, field), choices)
        if repeated := [name for name, n in Counter(self.class_names or ()).items() if n > 1]:
            raise ClassNamesError(f"these class names repeat: {repeated}; give each class its own")

    @classmethod
    def for_size(cls, image_size: int | tuple[int, int], **fields: Any) -> "ClipSpec":
        """A spec that crops to `image_size` with the papers' proportions: 224 out of 256, and 20 pixels of flow."""
        height, width = (image_size, image_size) if isinstance(image_size, int) else image_size
        fields.setdefault("flow_bound", 20 * min(height, width) / 224)
        return cls(resize=(round(height * 8 / 7), round(width * 8 / 7)), crop=(height, width), **fields)

    @property
    def num_frames(self) -> int:
        return self.num_segments * self.frames_per_segment

    @property
    def clip_shape(self) -> tuple[int, int, int, int]:
        """The RGB input's shape, without the batch."""
        return (self.num_frames, *self.crop, 3)

    @property
    def streams(self) -> tuple[Modality, ...]:
        return ("rgb", "flow") if self.modality == "both" else (self.modality,)

    @property
    def input_shapes(self) -> dict[str, tuple[int, int, int, int]]:
        """The shape of each input that the model has, by name and without the batch."""
        shapes = {"rgb": self.clip_shape, "flow": (self.num_segments, *self.crop, 2 * self.flow_length)}
        return {INPUT_NAMES[stream]: shapes[stream] for stream in self.streams}

    def as_input(self, by_name: Mapping[str, Any]) -> Any:
        """Values by input name, as the model is called with them: a dict only if it has two inputs."""
        values = {name: by_name[name] for name in self.input_shapes}
        return values if len(values) > 1 else values.popitem()[1]

    def joined(self, other: "ClipSpec") -> "ClipSpec":
        """The spec that feeds both of two models, which must want the same clips."""
        rgb, flow = (
            next((spec for spec in (self, other) if stream in spec.streams), self) for stream in ("rgb", "flow")
        )
        modality = self.modality if self.modality == other.modality else "both"
        joint = replace(rgb, modality=modality, **{field: getattr(flow, field) for field in _FLOW_FIELDS})
        for spec in (self, other):
            unused = {"rgb": _FLOW_FIELDS, "flow": ("frames_per_segment",), "both": ()}[spec.modality]
            for field, value in asdict(spec).items():
                if field not in (*unused, "modality", "clip_seconds") and value != getattr(joint, field):
                    raise UsageError(
                        f"the ClipSpecs of the model's parts differ in {field}, {value} against "
                        f"{getattr(joint, field)}; build or train them with the same setting"
                    )
        return joint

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
        """The spec of a Keras model, wherever in it the `ClipPreprocessing` layers sit."""
        if isinstance(model, ClipSpec):
            return model
        specs = [layer.clip_spec for layer in model._flatten_layers() if hasattr(layer, "clip_spec")]
        if not specs:
            raise UsageError(
                f"model {model.name!r} has no ClipSpec; build it "
                "with keras_action.zoo, or start it with keras_action.layers.ClipPreprocessing"
            )
        return reduce(ClipSpec.joined, specs)


def require_choice(name: str, value: object, choices: Any) -> None:
    """`choices` is a `Literal`."""
    *others, last = map(repr, get_args(choices))
    if value not in get_args(choices):
        raise UsageError(f"{name} must be {', '.join(others)} or {last}, not {value!r}")
