"""Long video files in which an action is a look and a motion together, and each also occurs alone."""

import cv2
import numpy as np

from keras_action.demo.footage import SIDE, ball_cover
from keras_action.localization import Segment

# Each action's colour and direction. The colours are as bright as the grey, so that a change is no motion.
ACTIONS = {"red rolls": ((255, 75, 75), (0, 1)), "blue falls": ((65, 135, 255), (1, 0))}
_GREY = (128, 128, 128)
_FPS, _FRAMES = 25, 400


def long_video(labels: list[str], rng: np.random.Generator) -> tuple[np.ndarray, list[Segment]]:
    """Frames and their true segments. A grey ball takes a colour, waits, moves, turns grey and moves on for a while."""
    colours, steps, segments = np.full((_FRAMES, 3), _GREY), np.zeros((_FRAMES, 2)), []
    for label, half in zip(labels, rng.permutation(2), strict=False):
        wait, move, after = rng.integers(25, 35), rng.integers(65, 95), rng.integers(25, 35)
        start = half * _FRAMES // 2 + wait + rng.integers(_FRAMES // 2 - wait - move - after)
        colours[start - wait : start + move], steps[start : start + move + after] = ACTIONS[label]
        segments.append(Segment(label, float(start / _FPS), float((start + move) / _FPS)))
    scene = cv2.resize(rng.uniform(10, 50, (6, 6, 3)), (SIDE, SIDE), interpolation=cv2.INTER_LINEAR)
    cover = ball_cover(rng.uniform(0, SIDE, 2) + 1.5 * steps.cumsum(0), 16)
    frames = scene * (1 - cover) + colours[:, None, None] * cover
    return frames.astype("uint8"), sorted(segments, key=lambda segment: segment.start)
