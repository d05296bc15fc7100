"""Tiny features with known actions: RGB shows a class before it starts, and flow after it ends."""

from keras_action.localization import Features, Segment

CLASSES = ["a", "b"]


def planted(labels, rng, length, widths=(6, 5)):
    rgb, flow = (rng.normal(0, 0.3, (length, width)).astype("float32") for width in widths)
    truth = []
    for label in labels:
        number = CLASSES.index(label)
        start = 6 + 22 * number + rng.integers(3)
        end = start + rng.integers(6, 9)
        rgb[start - 4 : end, number] += 2
        flow[start : end + 4, number] += 2
        rgb[start:end, 2] += 1
        flow[start:end, 2] += 1
        truth.append(Segment(label, 0.64 * start, 0.64 * end))
    return Features.evenly(rgb, flow), truth
