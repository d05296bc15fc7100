"""Asking a trained model about clips of another size."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from keras_action.clip_spec import ClipSpec
from keras_action.errors import UsageError
from keras_action.inference.classifier import Classifier, open_classifier, open_model
from keras_action.inference.exports.formats import format_at

MAX_SIZE = 2048


def open_at_size(model: Any, size: int) -> Classifier:
    """The model on crops whose shorter side is `size`, with the same share of the frame in view."""
    if not 1 <= size <= MAX_SIZE:
        raise UsageError(f"the size must be from 1 to {MAX_SIZE}, not {size}")
    exported = isinstance(model, str | os.PathLike) and format_at(Path(model))
    opened = open_classifier(model) if exported else open_model(model)
    classifier = open_classifier(opened)
    own = min(classifier.spec.crop)
    if size == own:
        return classifier
    if isinstance(opened, Classifier):
        raise UsageError(
            f"{model if exported else 'the model'}: an export takes only size {own}; "
            "leave the size out, or give the .keras file or the run that it was made from"
        )
    from keras_action.models.graph import Graph

    resize, crop = (_scaled(sides, size / own) for sides in (classifier.spec.resize, classifier.spec.crop))
    spec = _resized(classifier.spec, resize, crop)
    try:
        graph = Graph(opened, spec)
    except UsageError:
        raise
    except (ValueError, TypeError) as error:
        raise UsageError(
            f"model {opened.name!r} has a layer that cannot take size {size}; leave the size out, to use {own}"
        ) from error
    run = graph.compiled([graph.output])
    return Classifier(spec, lambda batch: run(batch)[0])


def uncropped(spec: ClipSpec) -> ClipSpec:
    """The spec whose crops span the frame's whole shorter side."""
    return _resized(spec, spec.crop, spec.crop)


def _resized(spec: ClipSpec, resize: tuple[int, int], crop: tuple[int, int]) -> ClipSpec:
    # The same motion keeps the flow level that it had in training.
    return replace(spec, resize=resize, crop=crop, flow_bound=spec.flow_bound * min(resize) / min(spec.resize))


def _scaled(sides: tuple[int, int], factor: float) -> tuple[int, int]:
    return round(sides[0] * factor), round(sides[1] * factor)
