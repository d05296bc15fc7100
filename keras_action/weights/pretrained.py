"""Turning what a user gives as `weights` into arrays that a model can take."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import keras

from keras_action.clip_spec import INPUT_NAMES, ClipSpec, Modality
from keras_action.errors import UsageError, WeightsError
from keras_action.files import PathLike
from keras_action.layers import TemporalShift
from keras_action.models.classifier import STREAM_MODELS
from keras_action.models.heads import Head
from keras_action.weights import convert
from keras_action.weights.assign import assign, named_weights
from keras_action.weights.checkpoints import Arrays, read_checkpoint
from keras_action.weights.keras_files import is_keras_model, load_keras_model
from keras_action.weights.published import ImageWeights, VideoWeights

HEAD_WEIGHTS = "(^|/)logits/"
VLAD_WEIGHTS = "(^|/)vlad/"
NOT_IN_IMAGE_MODELS = r"_(me|tdm|temporal)/|_mta/temporal|^stem/motion/norm/"


@dataclass(frozen=True)
class Pretrained:
    """Converted weights, and what their source says about the model they came from."""

    source: str
    arrays: Arrays
    from_images: bool = False
    shifted: bool = False
    spec: ClipSpec | None = None
    head: Head = field(default_factory=Head)
    keys: dict[str, str] = field(default_factory=dict)
    model_name: str | None = None

    @property
    def classes(self) -> int | None:
        """The size of the head, if there is one for video."""
        biases = [value for name, value in self.arrays.items() if name.endswith("logits/bias")]
        return len(biases[0]) if biases and not self.from_images else None

    @property
    def streams(self) -> tuple[Modality, ...]:
        return self.spec.streams if self.spec else ("rgb",)

    def same_layout(self, spec: ClipSpec, head: Head) -> bool:
        """Whether the pooling and the classifier would see what they were trained on."""
        same_flow = self.spec is None or "flow" not in spec.streams or self.spec.flow_length == spec.flow_length
        return not self.from_images and same_flow and (self.streams, self.head) == (spec.streams, head)

    def load_into(self, model: keras.Model, keep_head: bool) -> None:
        arrays, new = self._arrays_for(model, keep_head)
        assign(model, arrays, self.source, new, self.keys)
        if not self.from_images and self.shifted != _shifts(model):
            raise WeightsError(
                f"{self.source} was trained {'with' if self.shifted else 'without'} a temporal shift, unlike "
                f"{model.name}; choose the {'tsm' if self.shifted else 'tsn'} model"
            )

    def learned(self, model: keras.Model) -> set[str]:
        """The weights below the classifier that get what they learned on the same kind of input."""
        arrays, _ = self._arrays_for(model, keep_head=False)
        if "flow" in self.streams:
            return set(arrays)
        flow = {name for name in arrays if name.startswith(STREAM_MODELS["flow"])}
        return set() if ClipSpec.of(model).modality == "flow" else set(arrays) - flow

    def _arrays_for(self, model: keras.Model, keep_head: bool) -> tuple[Arrays, str | None]:
        """With a pattern for the model's weights that may stay new."""
        spec = ClipSpec.of(model)
        new = None if keep_head else HEAD_WEIGHTS
        if keep_head or self.same_layout(spec, Head.of(model)):
            arrays = _without(self.arrays, new)
        else:
            new = f"{HEAD_WEIGHTS}|{VLAD_WEIGHTS}"
            arrays = _without(self._backbones(spec), new)
        if self.from_images:
            new = f"{new}|{NOT_IN_IMAGE_MODELS}"
            if "stem/motion/kernel" in named_weights(model):
                arrays = convert.start_tdn_from_image(arrays)
        return arrays, new

    def _backbones(self, spec: ClipSpec) -> Arrays:
        """For each stream of `spec`, the same stream of the source, or else its RGB stream."""
        if "rgb" in spec.streams and "rgb" not in self.streams:
            raise WeightsError(f"{self.source} was trained on flow alone, and cannot start an RGB stream")
        arrays: Arrays = {}
        for stream in spec.streams:
            part = f"{STREAM_MODELS[stream]}/"
            prefix = part if len(self.streams) > 1 else ""
            own = {name.removeprefix(prefix): value for name, value in self.arrays.items() if name.startswith(prefix)}
            own = convert.with_input_channels(own, spec.input_shapes[INPUT_NAMES[stream]][-1])
            arrays |= {part + name if spec.modality == "both" else name: value for name, value in own.items()}
        return arrays


def resolve(
    weights: PathLike, image: ImageWeights | None, video: Sequence[VideoWeights], num_segments: int | None
) -> Pretrained:
    """Fetch and convert `weights`, which is the name of `image` or of one of `video`, or a path."""
    if weights == "imagenet" and image:
        return _from_checkpoint(image.fetch())
    if named := [record for record in video if record.name == weights]:
        record = min(named, key=lambda record: abs(record.num_segments - (num_segments or 8)))
        path, names = record.fetch()
        spec = ClipSpec(record.num_segments, class_names=tuple(names), clip_seconds=record.clip_seconds)
        return replace(_from_checkpoint(path), spec=spec)
    path = Path(weights)
    if not path.exists():
        offered = dict.fromkeys(["imagenet"] * bool(image) + [record.name for record in video])
        raise UsageError(
            f"{path}: no such file, and no published weights of that name for this model "
            f"(it has {', '.join(offered) or 'none'}); give one of those or a checkpoint's path"
        )
    if not is_keras_model(path):
        return _from_checkpoint(path)
    model = load_keras_model(path)
    arrays = {name: weight.numpy() for name, weight in named_weights(model).items()}
    return Pretrained(
        str(path), arrays, shifted=_shifts(model), spec=ClipSpec.of(model), head=Head.of(model), model_name=model.name
    )


def _from_checkpoint(path: Path) -> Pretrained:
    state = read_checkpoint(path)
    return Pretrained(
        str(path),
        convert.convert(state),
        from_images=convert.is_image_checkpoint(state),
        shifted=convert.has_temporal_shift(state),
        keys={name: key for key, name in convert.weight_names(state).items()},
    )


def _shifts(model: keras.Model) -> bool:
    return any(isinstance(layer, TemporalShift) for layer in model._flatten_layers())


def _without(arrays: Arrays, pattern: str | None) -> Arrays:
    return {name: value for name, value in arrays.items() if not (pattern and re.search(pattern, name))}
