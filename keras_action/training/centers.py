"""Starting ActionVLAD's centres by k-means."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import keras
import numpy as np

from keras_action.data import VideoSet
from keras_action.data.prefetch import batches
from keras_action.errors import UsageError
from keras_action.layers import ActionVLAD
from keras_action.models.taps import tap_vlad
from keras_action.training.distribution.workers import ONE_DEVICE, Workers

_DESCRIPTORS_FOR_EACH_CENTER = 500
_MAX_CLIPS = 128


def fit_centers(
    model: keras.Model, data: VideoSet | Iterable[Any], max_clips: int = _MAX_CLIPS, batch_size: int = 4, seed: int = 0
) -> None:
    """Set the centres of each `ActionVLAD` layer in `model` by k-means on a sample of its descriptors.

    The sample has at most 500 descriptors for each centre, so memory does not grow with the data.

    Args:
        model: A functional or sequential model, with its backbone's weights loaded.
        data: The training videos. Or batches as `model.fit` takes them, of which one whole pass is sampled.
        max_clips: How many clips to look at: random ones of a `VideoSet`, or the first of batches of unknown length.
        batch_size: Clips of a `VideoSet` to run at once.
        seed: Fixes the sample and the start of k-means.
    """
    _fit(model, _inputs(model, data, max_clips, batch_size, seed), seed, ONE_DEVICE)


def fit_centers_on_workers(model: keras.Model, videos: VideoSet, batch_size: int, seed: int, workers: Workers) -> None:
    """The same from batches of one shape, of which each process decodes its shard."""
    loader = videos.loader(model, batch_size, training=True, seed=seed)
    loader.fill_last_batch()
    loader.keep_shard(workers.rank, workers.processes)
    _fit(model, (inputs for inputs, _ in islice(batches(loader), -(-_MAX_CLIPS // batch_size))), seed, workers)


def _fit(model: keras.Model, clips: Iterable[Any], seed: int, workers: Workers) -> None:
    probe, layers = tap_vlad(model)
    rng = np.random.default_rng(seed)
    samples = {path: _Sample(_DESCRIPTORS_FOR_EACH_CENTER * layer.num_clusters, rng) for path, layer in layers.items()}
    for outputs in map(workers.predictor(probe), clips):
        for path, features in outputs.items():
            samples[path].add(_descriptors(layers[path], features))

    for path, layer in layers.items():
        if (found := len(samples[path].rows)) < layer.num_clusters:
            raise UsageError(
                f"the data gives {found} descriptors, too few for {layer.num_clusters} centres; "
                "use more videos, more segments, a larger size or fewer clusters"
            )
    for path, layer in layers.items():
        layer.set_centers(workers.on_chief(partial(_k_means, samples[path].rows, layer.num_clusters, seed)))


def _k_means(rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans

    return KMeans(count, random_state=seed).fit(rows).cluster_centers_


def _inputs(model: keras.Model, data: Any, max_clips: int, batch_size: int, seed: int) -> Iterator[Any]:
    limit: float = max_clips
    if isinstance(data, VideoSet):
        data = batches(data.loader(model, batch_size, training=True, seed=seed))
    elif isinstance(data, np.ndarray):
        data, limit = [data[first : first + batch_size] for first in range(0, len(data), batch_size)], np.inf
    elif isinstance(data, Sized):
        with suppress(TypeError):  # a tf.data.Dataset may not know its length
            limit = np.inf if len(data) else 0
    for batch in data:
        inputs = batch[0] if isinstance(batch, tuple) else batch
        yield inputs
        if (limit := limit - len(keras.tree.flatten(inputs)[0])) <= 0:
            return


def _descriptors(layer: ActionVLAD, features: np.ndarray) -> np.ndarray:
    rows = keras.ops.convert_to_numpy(layer.descriptors(features)).reshape(-1, features.shape[-1])
    return rows[rows.any(axis=1)]  # zeros are padding


class _Sample:
    """A uniform sample of rows that arrive in parts: each gets a random key, and the lowest keys stay."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._size, self._rng = size, rng
        self._keys = np.empty(0)
        self.rows = np.empty((0, 0), "float32")

    def add(self, rows: np.ndarray) -> None:
        keys = np.concatenate([self._keys, self._rng.random(len(rows))])
        kept = np.argsort(keys)[: self._size]
        self._keys, self.rows = keys[kept], np.concatenate([self.rows.reshape(-1, rows.shape[1]), rows])[kept]
