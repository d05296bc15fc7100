"""A picture of which regions of a video go to which ActionVLAD centre."""

from dataclasses import replace
from typing import Any

import cv2
import keras
import matplotlib
import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.clips import load_batch_of_one, load_clip
from keras_action.data.video import video_file
from keras_action.errors import UsageError
from keras_action.files import PathLike
from keras_action.inference.classifier import open_model
from keras_action.models.classifier import stream_of
from keras_action.models.taps import tap_vlad
from keras_action.pictures import Picture, film_strips

_MOST_FRAMES = 8
_COLOURS = 255 * np.array(matplotlib.color_sequences["tab10"])
_STREAM_TITLES = {"rgb": "RGB", "flow": "Flow", "both": "RGB and flow"}


def show_centers(model: Any, video: PathLike, top: int = 4) -> Picture:
    """For each stream, a strip with the busiest centres in colour, and a strip for each that lights up its regions.

    Args:
        model: A model with ActionVLAD pooling, a `.keras` file or a run's directory.
        video: A video file.
        top: How many centres to show, from 1 to 10.
    """
    if not 1 <= top <= len(_COLOURS):
        raise UsageError(f"top must be from 1 to {len(_COLOURS)}, not {top}")
    model, source = open_model(model), video_file(video)
    spec, (probe, layers) = ClipSpec.of(model), tap_vlad(model)
    frames = load_clip(source, replace(spec, modality="rgb", frames_per_segment=1))[0]["clips"]
    rows: dict[str, np.ndarray] = {}
    for path, features in probe.predict_on_batch(load_batch_of_one(source, spec)).items():
        shares = keras.ops.convert_to_numpy(layers[path].assignments(features))[0]
        stream = stream_of(path, model)
        early = stream == "both" and len(shares) == 2 * len(frames)
        parts = dict(zip(spec.streams, np.split(shares, 2), strict=True)) if early else {stream: shares}
        for name, part in parts.items():
            title = _STREAM_TITLES[name] if len(layers) == len(spec.streams) or len(layers) == 1 else path
            rows |= _strips(frames, part, top, title)
    return film_strips(list(rows.values()), list(rows))


def _strips(frames: np.ndarray, shares: np.ndarray, top: int, title: str) -> dict[str, np.ndarray]:
    usage = shares.mean(axis=(0, 1, 2))
    busiest = np.argsort(-usage, kind="stable")[:top]
    shown = np.linspace(0, len(shares) - 1, min(len(shares), _MOST_FRAMES)).round().astype(int)
    frames = frames[shown * len(frames) // len(shares)]
    size = frames.shape[2:0:-1]
    maps = np.array(
        [[cv2.resize(shares[t, ..., k], size, interpolation=cv2.INTER_NEAREST_EXACT) for t in shown] for k in busiest]
    )[..., None]
    tints = maps * _COLOURS[: len(busiest), None, None, None]
    strips = {
        f"{title}: the {len(busiest)} busiest of {len(usage)} centres": frames * (1 - maps.sum(0) / 2)
        + tints.sum(0) / 2
    }
    for center, share, tint in zip(busiest, maps, tints, strict=True):
        strips[f"{title}: centre {center}, {usage[center]:.0%} of the clip"] = frames * (0.25 + share / 2) + tint / 4
    return {caption: strip.clip(0, 255).astype("uint8") for caption, strip in strips.items()}
