"""Clips as a plain training script reads them, with decord and OpenCV. It needs `pip install decord`."""

import cv2
import decord
import numpy as np

CROP_SCALES = (1.0, 0.875, 0.75, 0.66)


def read_clip(path, size=224, segments=8, burst=1, rng=None, flip=True):
    """uint8 RGB (segments × burst, size, size, 3), on one core: sampled and cropped at random with `rng`, else centred.

    It crops first and resizes once, without antialiasing, which is the least work that gives such a clip.
    """
    reader = decord.VideoReader(str(path), num_threads=1)
    within = 0.5 if rng is None else rng.random(segments)
    starts = (max(len(reader) - burst + 1, 1) * (np.arange(segments) + within) / segments).astype(int)
    # Each frame once and in order, because decord would seek back for bursts that overlap.
    numbers, places = np.unique(np.minimum(starts[:, None] + np.arange(burst), len(reader) - 1), return_inverse=True)
    frames = reader.get_batch(numbers).asnumpy()

    shape = np.array(frames.shape[1:3])
    height, width = box = (shape.min() * (0.875 if rng is None else rng.choice(CROP_SCALES)) * np.ones(2)).astype(int)
    top, left = (shape - box) // 2 if rng is None else rng.integers(shape - box + 1)
    clip = [cv2.resize(frame[top : top + height, left : left + width], (size, size)) for frame in frames]
    if flip and rng is not None and rng.integers(2):
        clip = [cv2.flip(frame, 1) for frame in clip]
    return np.stack([clip[place] for place in places.ravel()])
