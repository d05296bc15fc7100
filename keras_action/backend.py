"""Which framework runs under Keras, and keeping the others out of its way."""

import json
import os
import platform
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

BACKENDS = ("tensorflow", "jax", "torch")


def choose_backend() -> None:
    """If the user has set none and the configured one is not installed, take one that is."""
    if "KERAS_BACKEND" in os.environ or "keras" in sys.modules or find_spec(_configured_backend()):
        return
    if installed := next(filter(find_spec, BACKENDS), None):
        os.environ["KERAS_BACKEND"] = installed


def _configured_backend() -> str:
    home = Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser()
    with suppress(OSError, ValueError):
        return json.loads((home / "keras.json").read_bytes()).get("backend", "tensorflow")
    return "tensorflow"


def use_fast_training_kernels() -> None:
    """Turn on TensorFlow's oneDNN kernels, which it leaves off on some x86 processors.

    Only for a process of our own: there, a convolution of one single image is hundreds of times
    slower with them, which would hit a user's other models.
    """
    backend = os.environ.get("KERAS_BACKEND") or _configured_backend()
    if backend == "tensorflow" and backend not in sys.modules and platform.machine().lower() in ("x86_64", "amd64"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def import_tensorflow() -> ModuleType:
    """TensorFlow for tf.data and SavedModels, kept off the GPUs while another backend uses them."""
    import keras
    import tensorflow as tf

    if keras.backend.backend() != "tensorflow":
        with suppress(RuntimeError):  # the user's program has started TensorFlow its own way
            tf.config.set_visible_devices([], "GPU")
    return tf


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
