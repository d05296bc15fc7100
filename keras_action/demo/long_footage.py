"""Long video files in which an action is a look and a motion together, and each also occurs alone."""

import cv2
import numpy as np

from keras_action.demo.footage import SIDE, ball_cover
from keras_action.localization import Segment

# Each action's colour and direction.
ACTIONS = {"red rolls": ((255, 40, 40), (0, 1)), "blue falls": ((60, 110, 255), (1, 0))}
_GREY = (190, 190, 190)
_FPS, _SECONDS = 25, 16


def long_video(labels: list[str], rng: np.random.Generator) -> tuple[np.ndarray, list[Segment]]:
    """Frames and their true segments. Each ball first waits, then moves, and then turns grey and moves on."""
    scene = cv2.resize(rng.uniform(40, 90, (6, 6, 3)), (SIDE, SIDE), interpolation=cv2.INTER_LINEAR)
    frames = np.repeat(scene[None].astype("float32"), _FPS * _SECONDS, 0)
    segments = []
    for label, half in zip(labels, rng.permutation(2), strict=False):
        colour, direction = ACTIONS[label]
        wait, move, after = rng.integers(30, 40), rng.integers(55, 85), rng.integers(30, 40)
        length = wait + move + after
        first = half * len(frames) // 2 + rng.integers(len(frames) // 2 - length)
        centres = rng.uniform(24, 40, 2) + 1.5 * np.outer((np.arange(length) - wait).clip(0), direction)
        cover = ball_cover(centres, 12)
        colours = np.repeat([colour, _GREY], [wait + move, after], 0)[:, None, None]
        frames[first : first + length] += (colours - frames[first : first + length]) * cover
        segments.append(Segment(label, (first + wait) / _FPS, (first + wait + move) / _FPS))
    return frames.astype("uint8"), sorted(segments, key=lambda segment: segment.start)
