"""Frames from a camera on this machine."""

import threading
import time
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np

from keras_action.errors import UsageError, VideoError

_BACKLOG = 64


def camera_frames(number: int = 0) -> Iterator[tuple[float, np.ndarray]]:
    """Each frame's time and uint8 RGB, for `StreamClassifier.run`. Raises `VideoError` if the camera stops.

    A thread keeps reading while the model works. If the model is too slow, the oldest frames are dropped.
    """
    if not isinstance(number, int):
        raise UsageError(f"a camera has a number, such as 0, not {number!r}; give a file to `predict`")
    camera = cv2.VideoCapture(number)
    if not camera.isOpened():
        raise VideoError(f"camera {number}: cannot be opened; check that it is connected, allowed and not in use")
    waiting: deque[tuple[float, np.ndarray] | None] = deque(maxlen=_BACKLOG)
    arrival, stop = threading.Condition(), threading.Event()

    def deliver(item: tuple[float, np.ndarray] | None) -> None:
        with arrival:
            waiting.append(item)
            arrival.notify()

    def read() -> None:
        try:
            while not stop.is_set() and (result := camera.read())[0]:
                deliver((time.perf_counter(), cv2.cvtColor(result[1], cv2.COLOR_BGR2RGB)))
        finally:
            camera.release()
            deliver(None)

    (reader := threading.Thread(target=read, daemon=True)).start()
    try:
        while True:
            with arrival:
                arrival.wait_for(lambda: waiting)
                item = waiting.popleft()
            if item is None:
                raise VideoError(f"camera {number}: it stopped giving frames; check its connection")
            yield item
    finally:
        stop.set()
        reader.join(timeout=1)
