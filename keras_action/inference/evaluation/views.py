"""Running classifiers over several views of each video, while other threads decode the next ones."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from keras_action.backend import usable_cores
from keras_action.clip_spec import ClipSpec
from keras_action.data.clips import Clip, Footage, as_batch, load_footage
from keras_action.data.labelled import Video
from keras_action.inference.classifier import Classifier
from keras_action.inference.probabilities import probabilities

_MAX_WORKERS = 16  # each holds a video's frames in memory


def decoded(videos: Iterable[Video], specs: Sequence[ClipSpec], clips: int) -> Iterator[list[Footage]]:
    """For each video in order, what each spec needs of it."""
    workers = min(usable_cores(), _MAX_WORKERS)
    waiting: deque[Future[list[Footage]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for video in videos:
            waiting.append(pool.submit(lambda item: load_footage(item.open(), specs, clips), video))
            if len(waiting) > workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


class ViewAverager:
    """Each video's mean probabilities over its views. All batches have one shape, so that nothing compiles twice."""

    def __init__(self, classifier: Classifier, videos: int, views: int, batch_size: int) -> None:
        self._classifier, self._videos, self._views = classifier, videos, views
        self._batch_size = batch_size
        self._waiting: list[Clip] = []
        self._done = 0
        self.means = np.empty((videos, 0))

    def add(self, view: Clip) -> None:
        """Views come video by video."""
        self._waiting.append(view)
        count, spec = len(self._waiting), self._classifier.spec
        if count < self._batch_size and self._done + count < self._videos * self._views:
            return
        batch = as_batch(self._waiting + [view] * (self._batch_size - count), spec)
        rows = probabilities(self._classifier.logits(batch), spec)[:count]
        if not self._done:
            self.means = np.zeros((self._videos, rows.shape[1]))
        np.add.at(self.means, (self._done + np.arange(count)) // self._views, rows / self._views)
        self._waiting, self._done = [], self._done + count
