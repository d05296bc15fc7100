"""The models that turn a video into snippet features, streaming through it."""

import hashlib
import json
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import keras
import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.clips import load_clip
from keras_action.data.parallel import map_on_threads
from keras_action.data.video import stream_frames
from keras_action.errors import UsageError
from keras_action.files import PathLike, atomic
from keras_action.inference.ahead import one_ahead
from keras_action.layers.subspace_outputs import STREAMS
from keras_action.localization.backbones import stream_models
from keras_action.localization.features import SNIPPET_SECONDS, Features
from keras_action.localization.snippets import Snippet, cut_snippets
from keras_action.localization.stored import read_record, write_record
from keras_action.models.classifier import pooled_features
from keras_action.weights.keras_files import load_keras_model

FOLDER, RECORD = "extractor", "extractor.json"
_BATCH = 8


class Extractor:
    """An RGB and a flow model with a snippet length. `id` changes whenever the features would."""

    def __init__(self, models: dict[str, keras.Model] | Path, snippet_seconds: float, id: str, name: str) -> None:
        """Use `build` or `load`. Models in a folder are opened only when needed."""
        self._source, self.snippet_seconds, self.id, self.name = models, snippet_seconds, id, name

    def __str__(self) -> str:
        return f"{self.name} ({self.id})"

    @classmethod
    def build(
        cls,
        model: Any = None,
        flow_model: Any = None,
        segments: int | None = None,
        size: int | None = None,
        snippet_seconds: float | None = None,
    ) -> "Extractor":
        """
        Args:
            model: A zoo name (from ImageNet), "name:weights", a `.keras` file, a run or a Keras model.
            flow_model: Likewise, for flow. By default `model`'s flow stream, or else an ImageNet network.
            segments: Places in each snippet that a named model looks at.
            size: The side of a named model's crop.
            snippet_seconds: 0.64, which is 16 frames at 25 fps.
        """
        models, seconds = stream_models(model, flow_model, segments, size), snippet_seconds or SNIPPET_SECONDS
        if not seconds > 0:
            raise UsageError(f"snippet_seconds must be positive, not {seconds}")
        identity = json.dumps([seconds, *map(_identity, models.values())])
        name = " and ".join(dict.fromkeys(model.name for model in models.values()))
        return cls(models, seconds, hashlib.sha256(identity.encode()).hexdigest()[:16], name)

    @classmethod
    def load(cls, folder: PathLike) -> "Extractor":
        return cls(Path(folder), *read_record(Path(folder, RECORD), "snippet_seconds", "id", "name"))

    def save(self, folder: Path) -> None:
        with atomic(folder) as draft:
            write_record(draft / RECORD, snippet_seconds=self.snippet_seconds, id=self.id, name=self.name)
            for stream, model in self.models.items():
                if stream == "rgb" or model is not self.models["rgb"]:
                    model.save(draft / f"{stream}.keras")

    @cached_property
    def models(self) -> dict[str, keras.Model]:
        if not isinstance(self._source, Path):
            return self._source
        rgb, flow = load_keras_model(self._source / "rgb.keras"), self._source / "flow.keras"
        two_streams = not flow.exists() and "flow" in pooled_features(rgb).output
        return {"rgb": rgb, "flow": rgb if two_streams else load_keras_model(flow)}

    @cached_property
    def dtype(self) -> np.dtype:
        """Of one snippet's record."""
        widths = [
            (stream, "<f4", _part(self._probes[self.models[stream]].output, stream).shape[1:]) for stream in STREAMS
        ]
        return np.dtype([("times", "<f8", (2,)), *widths])

    def features(self, video: PathLike) -> Features:
        records = np.concatenate(list(self.stream(video)))
        return Features(records["rgb"], records["flow"], records["times"], self.id)

    def stream(self, video: PathLike, skip: int = 0) -> Iterator[np.ndarray]:
        """The records of a few snippets at a time, after the first `skip`, in constant memory."""
        specs = {model: ClipSpec.of(model) for model in self._probes}
        height, width = np.max([spec.resize for spec in specs.values()], 0).tolist()
        snippets = islice(cut_snippets(stream_frames(video, (height, width)), self.snippet_seconds), skip, None)

        def batches() -> Iterator[tuple[list[tuple[float, float]], dict[keras.Model, Any]]]:
            while batch := list(islice(snippets, _BATCH)):
                times = [(snippet.start, snippet.end) for snippet in batch]
                yield times, {model: _inputs(batch, spec) for model, spec in specs.items()}

        for times, inputs in one_ahead(batches()):
            outputs = {model: probe.predict_on_batch(inputs[model]) for model, probe in self._probes.items()}
            records = np.empty(len(times), self.dtype)
            records["times"] = times
            for stream, model in self.models.items():
                records[stream] = _part(outputs[model], stream)[: len(times)]
            yield records

    @cached_property
    def _probes(self) -> dict[keras.Model, keras.Model]:
        return {model: pooled_features(model) for model in self.models.values()}


def _part(outputs: dict[str, Any], stream: str) -> Any:
    """A model that fuses its streams early has one vector, which stands for RGB."""
    return outputs[stream if stream in outputs else "both"]


def _inputs(snippets: list[Snippet], spec: ClipSpec) -> Any:
    """Always a full batch: JAX compiles for each shape, and oneDNN crawls on a single image."""
    clips = list(map_on_threads(partial(_clip, spec), snippets))
    clips += clips[-1:] * (_BATCH - len(clips))
    return spec.as_input({name: np.stack([clip[name] for clip in clips]) for name in spec.input_shapes})


def _clip(spec: ClipSpec, snippet: Snippet) -> dict[str, np.ndarray]:
    return load_clip(snippet.as_video(), spec)[0]


def _identity(model: keras.Model) -> list[Any]:
    weights = sorted(hashlib.sha256(weight.numpy().tobytes()).hexdigest() for weight in pooled_features(model).weights)
    unrelated = dict.fromkeys(("class_names", "clip_seconds", "multi_label", "format_version"))
    return [model.name, ClipSpec.of(model).to_dict() | unrelated, weights]
