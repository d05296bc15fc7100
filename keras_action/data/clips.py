"""The one path from a video to a model's input, for training and serving alike."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from keras_action.clip_spec import INPUT_NAMES, STILL, ClipSpec, Modality
from keras_action.data.flow import count_fields, read_fields
from keras_action.data.one_pass import OnePass, take
from keras_action.data.sampling import clip_phases, frame_step, sample_frames
from keras_action.data.transforms import View
from keras_action.data.video import FrameSource, VideoInfo, covering_size

Rng = np.random.Generator | None
Clip = dict[str, np.ndarray]  # uint8 arrays of `spec.input_shapes`


def load_clip(video: FrameSource, spec: ClipSpec, rng: Rng = None, flip: bool = False) -> tuple[Clip, View]:
    """A clip and the view that it shows: augmented with `rng`, else centred."""
    size = covering_size(video.info, spec.resize)
    view = View.centre(spec, size) if rng is None else View.random(spec, size, rng, flip)
    (footage,) = load_footage(video, [spec], rng=rng)
    return footage.cut(0, view), view


def load_batch_of_one(video: FrameSource, spec: ClipSpec) -> Any:
    """The centred clip, ready to call the model with."""
    return as_batch([load_clip(video, spec)[0]], spec)


def as_batch(clips: Sequence[Mapping[str, np.ndarray]], spec: ClipSpec) -> Any:
    return spec.as_input({name: np.stack([clip[name] for clip in clips]) for name in spec.input_shapes})


def load_footage(video: FrameSource, specs: Sequence[ClipSpec], clips: int = 1, rng: Rng = None) -> list["Footage"]:
    """What each spec needs for `clips` clips. The video is decoded once for each frame size."""
    info = video.info
    footage = [Footage(spec, covering_size(info, spec.resize), clips, rng) for spec in specs]
    for size in dict.fromkeys(part.size for part in footage):
        rgb, flow = (
            [part for part in footage if part.size == size and s in part.spec.streams] for s in ("rgb", "flow")
        )
        source = OnePass(video, size, [part.frames_needed for part in rgb])
        for part in flow:  # first, because only its cache knows which frames it needs
            part.read_flow(source)
        for part in rgb:
            part.read_rgb(source)
    # Decoding can show that a damaged file has fewer frames than it seemed.
    return footage if video.info.num_frames == info.num_frames else load_footage(video, specs, clips, rng)


def segment_frames(spec: ClipSpec, info: VideoInfo, stream: Modality) -> np.ndarray:
    """The number of the frame in the middle of what a stream sees of each segment, in the centred clip."""
    numbers = _numbers(spec, info, stream, [0.5], None).reshape(spec.num_segments, -1)
    return numbers[:, numbers.shape[1] // 2] * (frame_step(spec, info.fps) if stream == "flow" else 1)


class Footage:
    """The frames and flow fields of some clips, each held once and uncropped, in frames of `size`."""

    def __init__(self, spec: ClipSpec, size: tuple[int, int], clips: int, rng: Rng) -> None:
        self.spec, self.size = spec, size
        self._phases, self._rng = clip_phases(spec, clips), rng
        self._drawn: dict[tuple[VideoInfo, Modality], tuple[np.ndarray, np.ndarray]] = {}

    def frames_needed(self, info: VideoInfo) -> np.ndarray:
        needed, self._frame_places = self._distinct(info, "rgb")
        return needed

    def read_rgb(self, video: FrameSource) -> None:
        self._frames = video.read(self.frames_needed, self.size)

    def read_flow(self, video: FrameSource) -> None:
        info = video.info
        step = frame_step(self.spec, info.fps)
        needed, self._field_places = self._distinct(info, "flow")
        self._fields = read_fields(video, needed, step, self.size, self.spec.flow_method)
        self._field_rate = info.fps / step

    def views(self, crops: int) -> Iterator[Clip]:
        """Each clip in each of 1, 3 or 10 crops."""
        boxes = View.spread(self.spec, self.size, crops)
        return (self.cut(clip, view) for clip in range(len(self._phases)) for view in boxes)

    def cut(self, clip: int, view: View) -> Clip:
        cutters = {"rgb": self._rgb, "flow": self._flow}
        return {INPUT_NAMES[stream]: cutters[stream](clip, view) for stream in self.spec.streams}

    def _distinct(self, info: VideoInfo, stream: Modality) -> tuple[np.ndarray, np.ndarray]:
        if (info, stream) not in self._drawn:
            numbers = _numbers(self.spec, info, stream, self._phases, self._rng)
            needed, places = np.unique(numbers, return_inverse=True)
            self._drawn[info, stream] = needed, places.reshape(numbers.shape)
        return self._drawn[info, stream]

    def _rgb(self, clip: int, view: View) -> np.ndarray:
        return view.apply([self._frames[place] for place in self._frame_places[clip]], self.spec.crop)

    def _flow(self, clip: int, view: View) -> np.ndarray:
        spec, fields = self.spec, take(self._fields, self._field_places[clip])
        view = view.scaled(self.size, fields.shape[1:3])
        # Motion grows with the zoom of the crop, turns with the mirror, and is counted for each 1 / spec.fps seconds.
        zoom = np.array([(-1 if view.flipped else 1) * spec.crop[1] / view.width, spec.crop[0] / view.height])
        gain = zoom * (self._field_rate / spec.fps) * (STILL - 1) / spec.flow_bound
        levels = (np.rint(fields * gain.astype("float32")).clip(1 - STILL, STILL - 1) + STILL).astype("uint8")
        by_segment = levels.reshape(spec.num_segments, spec.flow_length, *levels.shape[1:])
        stacked = by_segment.transpose(0, 2, 3, 1, 4).reshape(spec.num_segments, *levels.shape[1:3], -1)
        return view.apply(stacked, spec.crop)


def _numbers(spec: ClipSpec, info: VideoInfo, stream: Modality, phases: Sequence[float], rng: Rng) -> np.ndarray:
    """A row of frame or field numbers for each phase. Copies of `rng` put both streams at the same moments."""
    count, fps = info.num_frames, info.fps
    if stream == "flow":
        count, fps = count_fields(count, frame_step(spec, fps)), spec.fps
        spec = replace(spec, frames_per_segment=spec.flow_length)
    return np.stack([sample_frames(spec, count, fps, deepcopy(rng), phase) for phase in phases])
