"""Small video files whose classes differ only in motion."""

from pathlib import Path

import av
import cv2
import numpy as np

from keras_action.files import atomic

DIRECTIONS = {"down": (1, 0), "left": (0, -1), "right": (0, 1), "up": (-1, 0)}
SIDE, _FRAMES = 64, 24


def write_dataset(root: Path, clips_per_class: int, rng: np.random.Generator) -> None:
    for name, direction in DIRECTIONS.items():
        for number in range(clips_per_class):
            write_video(root / name / f"{number:03}.mp4", moving_ball(direction, rng))


def moving_ball(direction: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """A bright ball crosses a still, mottled scene.

    It starts anywhere and wraps around the edges, so no single frame says which way it goes.
    """
    scene = cv2.resize(rng.uniform(0, 130, (6, 6, 3)), (SIDE, SIDE), interpolation=cv2.INTER_LINEAR)
    colour, radius, speed = rng.uniform(150, 255, 3), rng.uniform(7, 10), rng.uniform(0.9, 1.6)
    centres = rng.uniform(0, SIDE, 2) + speed * np.outer(np.arange(_FRAMES), direction)
    cover = ball_cover(centres, radius)
    return (scene * (1 - cover) + colour * cover).astype("uint8")


def ball_cover(centres: np.ndarray, radius: float) -> np.ndarray:
    """How much of each pixel the ball covers in each frame, wrapping around the edges."""
    offsets = (np.arange(SIDE) - centres[..., None] + SIDE / 2) % SIDE - SIDE / 2
    return np.clip(radius - np.hypot(offsets[:, 0, :, None], offsets[:, 1, None, :]), 0, 1)[..., None]


def write_video(path: Path, frames: np.ndarray) -> None:
    with atomic(path) as draft, av.open(draft, "w") as container:
        stream = container.add_stream("libx264", rate=25, options={"preset": "veryfast", "crf": "18", "threads": "1"})
        stream.height, stream.width = frames.shape[1:3]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode(None))
