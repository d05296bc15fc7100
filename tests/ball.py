"""The pointing game on the demo's videos."""

import numpy as np

import keras_action as ka


def pointing_game(model, videos):
    """How often Grad-CAM's peak lies on the ball, and how often a random point of the model's crop would."""
    hits, areas = [], []
    for frames, explanation in zip(videos, ka.explain(model, videos), strict=True):
        ball = frames.min(axis=-1) > 140  # the scene stays under 130, and the ball over 150
        peak = explanation.peak
        hits.append(bool(peak) and ball[round(peak.seconds * 25), int(peak.y * 64), int(peak.x * 64)])
        areas.append(ball[:, 4:-4, 4:-4].mean())
    return np.mean(hits), np.mean(areas)


def assert_peaks_follow_the_ball(model, videos):
    hits, chance = pointing_game(model, videos)
    print(f"peaks on the ball: {hits:.1%}, by chance {chance:.1%}")
    assert 0.03 < chance < 0.1 and hits > 5 * chance
