"""The report's worst mistakes, as film strips."""

from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np

from keras_action.clip_spec import ClipSpec
from keras_action.data.clips import segment_frames
from keras_action.data.labelled import Video
from keras_action.data.parallel import map_on_threads
from keras_action.data.video import VideoInfo, covering_size
from keras_action.inference.evaluation.outcome import Outcome
from keras_action.inference.markup import Html, data_url, tag

_MOST_STRIPS, _MOST_FRAMES, _IN_A_PIECE, _SHORT_SIDE, _MOST_NAMES = 12, 8, 4, 128, 6


def mistakes_section(outcome: Outcome) -> Iterator[Html]:
    wrong = outcome.mistakes()
    yield tag("h2", "Worst mistakes")
    if not wrong:
        yield tag("p", "Every video is right.")
        return
    shown = _varied(outcome, wrong)
    yield tag(
        "p",
        f"Wrong on {len(wrong)} of {len(outcome.videos)} videos. These are the most confident mistakes, "
        "in the frames that the model sampled, before cropping.",
    )
    videos = [outcome.videos.videos[place] for place in shown]
    strips = map_on_threads(lambda video: _strip(video, outcome.spec), videos)
    for place, video, strip in zip(shown, videos, strips, strict=True):
        caption = tag("figcaption", *_verdict(outcome, place), tag("small", video))
        images = (tag("img", src=data_url(piece, "image/jpeg"), alt="Frames of the video") for piece in strip)
        yield tag("figure", caption, tag("div", *images, class_="strip"))


def _varied(outcome: Outcome, wrong: list[int]) -> list[int]:
    """The worst, with no more than half from one class while other classes have mistakes to show."""
    seen: Counter[tuple[str, ...]] = Counter()
    crowded = {}
    for place in wrong:
        seen[labels := outcome.videos.videos[place].labels] += 1
        crowded[place] = seen[labels] > _MOST_STRIPS // 2
    chosen = set(sorted(wrong, key=crowded.__getitem__)[:_MOST_STRIPS])
    return [place for place in wrong if place in chosen]


def _verdict(outcome: Outcome, place: int) -> list[str]:
    row, truth, predicted = outcome.probabilities[place], outcome.truth[place], outcome.predicted[place]

    def named(chosen: np.ndarray) -> Html:
        numbers = sorted(np.flatnonzero(chosen), key=lambda n: -abs(row[n] - truth[n]))
        words = [f"{outcome.class_names[n]} ({row[n]:.0%})" for n in numbers[:_MOST_NAMES]]
        return tag("b", ", ".join(words + ["…"] * (len(numbers) > _MOST_NAMES)) or "no class")

    return ["Labelled ", named(truth), ", predicted ", named(predicted)]


def _strip(video: Video, spec: ClipSpec) -> list[bytes]:
    """JPEGs of a few frames each, so that a wide strip can wrap."""

    def choose(info: VideoInfo) -> np.ndarray:
        numbers = segment_frames(spec, info, spec.streams[0])
        return numbers[np.linspace(0, len(numbers) - 1, min(len(numbers), _MOST_FRAMES)).round().astype(int)]

    source = video.open()
    frames = source.read(choose, covering_size(source.info, (_SHORT_SIDE, _SHORT_SIDE)))
    bgr = list(np.pad(frames[..., ::-1], ((0, 0), (0, 0), (0, 3), (0, 0)), constant_values=255))
    pieces = (np.hstack(bgr[first : first + _IN_A_PIECE]) for first in range(0, len(bgr), _IN_A_PIECE))
    return [cv2.imencode(".jpg", piece, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes() for piece in pieces]
