"""Turning what a user gives as `weights` into arrays that a model can take."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import keras

from keras_action.clip_spec import ClipSpec
from keras_action.errors import UsageError, WeightsError
from keras_action.files import PathLike
from keras_action.layers import TemporalShift
from keras_action.weights import convert
from keras_action.weights.assign import assign, named_weights
from keras_action.weights.checkpoints import Arrays, read_checkpoint
from keras_action.weights.keras_files import is_keras_model, load_keras_model
from keras_action.weights.published import ImageWeights, VideoWeights

HEAD_WEIGHTS = "^logits/"
NOT_IN_IMAGE_MODELS = r"_(me|tdm|temporal)/|_mta/temporal|^stem/motion/norm/"


@dataclass(frozen=True)
class Pretrained:
    """Converted weights, and what their source says about the model they came from."""

    source: str
    arrays: Arrays
    from_images: bool = False
    shifted: bool = False
    spec: ClipSpec | None = None
    keys: dict[str, str] = field(default_factory=dict)

    @property
    def classes(self) -> int | None:
        """The size of the head, if there is one for video."""
        return None if self.from_images or "logits/bias" not in self.arrays else len(self.arrays["logits/bias"])

    def load_into(self, model: keras.Model, keep_head: bool) -> None:
        arrays = {name: value for name, value in self.arrays.items() if keep_head or not name.startswith("logits/")}
        new = None if keep_head else HEAD_WEIGHTS
        if self.from_images:
            new = f"{HEAD_WEIGHTS}|{NOT_IN_IMAGE_MODELS}"
            if "stem/motion/kernel" in named_weights(model):
                arrays = convert.start_tdn_from_image(arrays)
        assign(model, arrays, self.source, new, self.keys)
        if not self.from_images and self.shifted != _shifts(model):
            raise WeightsError(
                f"{self.source} was trained {'with' if self.shifted else 'without'} a temporal shift, unlike "
                f"{model.name}; choose the {'tsm' if self.shifted else 'tsn'} model"
            )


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
    return Pretrained(str(path), arrays, shifted=_shifts(model), spec=ClipSpec.of(model))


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
    return any(isinstance(layer, TemporalShift) for layer in model.layers)
