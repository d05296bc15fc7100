"""Which frames of a video a model sees."""

import numpy as np

from keras_action.clip_spec import ClipSpec

DENSE_WINDOW = 64


def frame_step(spec: ClipSpec, fps: float) -> int:
    """How far apart "consecutive" frames are. A whole step keeps them even, and never repeats one of slow footage."""
    return max(1, round(fps / spec.fps))


def clip_phases(spec: ClipSpec, count: int) -> list[float]:
    """Where `count` test clips lie: evenly within each segment, or dense windows from the start to the end."""
    if spec.sampling == "dense" and count > 1:
        return np.linspace(0, 1, count).tolist()
    return [(number + 0.5) / count for number in range(count)]


def sample_frames(
    spec: ClipSpec, num_frames: int, fps: float, rng: np.random.Generator | None = None, phase: float = 0.5
) -> np.ndarray:
    """`spec.num_frames` frame numbers: at random with `rng`, else `phase` of the way. A short video repeats frames."""
    step = frame_step(spec, fps)
    burst = step * np.arange(spec.frames_per_segment)
    room = max(num_frames - burst[-1], 1)
    segments = np.arange(spec.num_segments)

    if spec.sampling == "dense":
        window = min(DENSE_WINDOW * step, room)
        offset = int((room - window) * phase) if rng is None else rng.integers(room - window + 1)
        starts = offset + window * segments // spec.num_segments
    else:
        within = phase if rng is None else rng.random(spec.num_segments)
        starts = (room * (segments + within) / spec.num_segments).astype(int)
    return np.minimum(starts[:, None] + burst, num_frames - 1).ravel()
