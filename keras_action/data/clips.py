"""The one path from a video to a model's input, for training and serving alike."""

import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.sampling import sample_frames
from keras_action.data.transforms import View
from keras_action.data.video import FrameSource, covering_size


def load_clip(
    video: FrameSource, spec: ClipSpec, rng: np.random.Generator | None = None, flip: bool = False
) -> tuple[np.ndarray, View]:
    """A uint8 clip of `spec.clip_shape` and the view it shows: augmented with `rng`, else centred."""
    size = covering_size(video.info, spec.resize)
    view = View.centre(spec, size) if rng is None else View.random(spec, size, rng, flip)
    frames = video.read(lambda info: sample_frames(spec, info.num_frames, info.fps, rng), size)
    return view.apply(frames, spec.crop), view
