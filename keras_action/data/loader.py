"""Batches of clips as a pure function of the seed, the epoch and the batch's number."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from keras_action.backend import usable_cores
from keras_action.clip_spec import ClipSpec
from keras_action.data.clips import load_clip
from keras_action.data.frame_cache import open_for_epoch
from keras_action.data.labelled import Video
from keras_action.errors import UsageError

Flip = bool | Sequence[tuple[str, str]]
_MAX_WORKERS = 16  # each holds a batch in memory


class ClipLoader:
    """Safe to call from many threads. `VideoSet.dataset` describes the arguments."""

    def __init__(
        self,
        videos: Sequence[Video],
        class_names: Sequence[str],
        spec: ClipSpec,
        batch_size: int,
        training: bool,
        seed: int | None,
        flip: Flip,
    ) -> None:
        if batch_size < 1:
            raise UsageError(f"the batch size must be positive, not {batch_size}")
        numbers = {name: number for number, name in enumerate(class_names)}
        self.videos = videos
        self.labels = [[numbers[label] for label in video.labels] for video in videos]
        self.label_shape = (len(numbers),) if spec.multi_label else ()
        self.label_dtype = "float32" if spec.multi_label else "int32"
        self.spec = spec
        self.batch_size = batch_size
        self.training = training
        # `keras.utils.set_random_seed` seeds NumPy's global generator.
        self.seed = int(np.random.randint(2**31)) if seed is None else seed
        self.flip = bool(flip)
        self.mirrored_labels = _mirrored_labels(numbers, () if isinstance(flip, bool) else flip)
        self.clips_per_epoch = len(videos)
        self.shard, self.shards = 0, 1
        self.workers = min(usable_cores(), _MAX_WORKERS)

    def __len__(self) -> int:
        return -(-self.clips_per_epoch // self.batch_size)

    def fill_last_batch(self, group: int = 1) -> None:
        """Top up each epoch with second views of its first videos, to whole groups of batches of one shape."""
        self.clips_per_epoch = -(-len(self) // group) * group * self.batch_size

    def keep_shard(self, shard: int, shards: int) -> None:
        """Decode only this one of the equal parts of each batch. The parts in order make up the whole."""
        assert self.batch_size % shards == self.clips_per_epoch % shards == 0
        self.shard, self.shards = shard, shards

    def batch(self, epoch: int, number: int) -> tuple[Any, np.ndarray]:
        """(inputs, labels). The inputs are one array, or a dict of them for two streams."""
        inputs, labels = self.named_batch(epoch, number)
        return self.spec.as_input(inputs), labels

    def named_batch(self, epoch: int, number: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
        places = range(self.clips_per_epoch)[number * self.batch_size : (number + 1) * self.batch_size]
        share = len(places) // self.shards
        places = places[self.shard * share : (self.shard + 1) * share]
        inputs = {name: np.empty((len(places), *shape), "uint8") for name, shape in self.spec.input_shapes.items()}
        labels = np.zeros((len(places), *self.label_shape), self.label_dtype)
        for row, place in enumerate(places):
            item, rng = place % len(self.videos), None
            if self.training:
                item = _shuffled(len(self.videos), self.seed, epoch)[item]
                rng = np.random.default_rng((self.seed, epoch, place + 1))
            source = open_for_epoch(self.videos[item], self.spec, epoch, self.training)
            clip, view = load_clip(source, self.spec, rng, self.flip)
            for name, array in clip.items():
                inputs[name][row] = array
            numbers = self.mirrored_labels[self.labels[item]] if view.flipped else self.labels[item]
            if self.spec.multi_label:
                labels[row, numbers] = 1
            else:
                (labels[row],) = numbers
        return inputs, labels


@lru_cache(maxsize=4)
def _shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng((seed, epoch, 0)).permutation(count)


def _mirrored_labels(numbers: dict[str, int], pairs: Sequence[tuple[str, str]]) -> np.ndarray:
    mirrored = np.arange(len(numbers))
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2 or not set(pair) <= numbers.keys():
            raise UsageError(f"flip takes pairs of the model's class names, and {pair!r} is not one")
        a, b = (numbers[name] for name in pair)
        if mirrored[a] not in (a, b) or mirrored[b] not in (a, b):
            raise UsageError(f"a class can mirror only one other, but {pair!r} gives it a second")
        mirrored[a], mirrored[b] = b, a
    return mirrored
