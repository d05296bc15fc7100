"""A picture of a few clips, as a model is given them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from keras_action.clip_spec import STILL, ClipSpec
from keras_action.data.clips import load_clip
from keras_action.data.labelled import Video
from keras_action.pictures import Picture, film_strips

_MOST_FRAMES = 16
_CAPTION_LETTERS = 110


def draw_sheet(videos: Sequence[Video], spec: ClipSpec, count: int, training: bool, seed: int) -> Picture:
    """A row for each of `count` videos, taken from the classes in turn, with one frame of each segment."""
    rng = np.random.default_rng(seed)
    by_labels = defaultdict(list)
    for item in rng.permutation(len(videos)):
        by_labels[videos[item].labels].append(videos[item])
    in_turn = (video for turn in zip_longest(*by_labels.values()) for video in turn if video is not None)
    rows, captions = [], []
    for video in sorted(islice(in_turn, count), key=lambda video: (video.labels, video.path, video.start or 0)):
        clip, _ = load_clip(video.open(), spec, rng if training else None)
        if "clips" in clip:
            rows.append(clip["clips"][spec.frames_per_segment // 2 :: spec.frames_per_segment])
            captions.append(_caption(video))
        if "flow" in clip:
            rows.append(np.insert(clip["flow"][..., :2], 2, STILL, axis=-1))
            captions.append(f"{_caption(video)}, flow: right is red, down is green")
    return film_strips([row[:: -(-len(row) // _MOST_FRAMES)] for row in rows], captions)


def _caption(video: Video) -> str:
    name = video._replace(path=Path(video.path.parent.name, video.path.name))
    text = f"{' + '.join(map(str, video.labels)) or 'no label'}:  {name}"
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return text if len(text) <= _CAPTION_LETTERS else f"{text[: _CAPTION_LETTERS - 41]}…{text[-40:]}"
