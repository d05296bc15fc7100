"""The one path from a video to a model's input, for training and serving alike."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from keras_action.clip_spec import INPUT_NAMES, STILL, ClipSpec
from keras_action.data.flow import count_fields, read_fields
from keras_action.data.sampling import frame_step, sample_frames
from keras_action.data.transforms import View
from keras_action.data.video import FrameSource, covering_size

Rng = np.random.Generator | None


def load_clip(
    video: FrameSource, spec: ClipSpec, rng: Rng = None, flip: bool = False
) -> tuple[dict[str, np.ndarray], View]:
    """uint8 arrays of `spec.input_shapes` and the view they show: augmented with `rng`, else centred."""
    size = covering_size(video.info, spec.resize)
    view = View.centre(spec, size) if rng is None else View.random(spec, size, rng, flip)
    loaders = {"rgb": _rgb, "flow": _flow}
    # The same draws put both streams at the same moments.
    return {INPUT_NAMES[s]: loaders[s](video, spec, size, view, deepcopy(rng)) for s in spec.streams}, view


def load_batch_of_one(video: FrameSource, spec: ClipSpec) -> Any:
    """The centred clip, ready to call the model with."""
    clip, _ = load_clip(video, spec)
    return spec.as_input({name: np.ascontiguousarray(array[None]) for name, array in clip.items()})


def _rgb(video: FrameSource, spec: ClipSpec, size: tuple[int, int], view: View, rng: Rng) -> np.ndarray:
    return view.apply(video.read(lambda info: sample_frames(spec, info.num_frames, info.fps, rng), size), spec.crop)


def _flow(video: FrameSource, spec: ClipSpec, size: tuple[int, int], view: View, rng: Rng) -> np.ndarray:
    info = video.info
    step = frame_step(spec, info.fps)
    stacks = replace(spec, frames_per_segment=spec.flow_length)
    numbers = sample_frames(stacks, count_fields(info.num_frames, step), spec.fps, rng)
    fields = read_fields(video, numbers, step, size, spec.flow_method)

    view = view.scaled(size, fields.shape[1:3])
    # Motion grows with the zoom of the crop, turns with the mirror, and is counted for each 1 / spec.fps seconds.
    zoom = np.array([(-1 if view.flipped else 1) * spec.crop[1] / view.width, spec.crop[0] / view.height])
    gain = zoom * (info.fps / step / spec.fps) * (STILL - 1) / spec.flow_bound
    levels = (np.rint(fields * gain.astype("float32")).clip(1 - STILL, STILL - 1) + STILL).astype("uint8")
    by_segment = levels.reshape(spec.num_segments, spec.flow_length, *levels.shape[1:])
    stacked = by_segment.transpose(0, 2, 3, 1, 4).reshape(spec.num_segments, *levels.shape[1:3], -1)
    return view.apply(stacked, spec.crop)
