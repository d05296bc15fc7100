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
_COMPILED_BYTES = 10**9


def choose_backend() -> None:
    """If the user has set none and the configured one is not installed, take one that is."""
    if "KERAS_BACKEND" in os.environ or "keras" in sys.modules or find_spec(configured_backend()):
        return
    if installed := next(filter(find_spec, BACKENDS), None):
        os.environ["KERAS_BACKEND"] = installed


def configured_backend() -> str:
    """The one that Keras will start with."""
    if chosen := os.environ.get("KERAS_BACKEND"):
        return chosen
    home = Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser()
    with suppress(OSError, ValueError):
        return json.loads((home / "keras.json").read_bytes()).get("backend", "tensorflow")
    return "tensorflow"


def use_fast_training_kernels() -> None:
    """Turn on TensorFlow's oneDNN kernels, which it leaves off on some x86 processors.

    Only for a process of our own: there, a convolution of one single image is hundreds of times
    slower with them, which would hit a user's other models.
    """
    if _will_start("tensorflow") and platform.machine().lower() in ("x86_64", "amd64"):
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def keep_compiled_code(folder: Path) -> None:
    """Have JAX reuse, from `folder`, what earlier runs compiled. The other backends have no bounded cache to turn on.

    Only for a process of our own, as it holds for all that the process compiles.
    """
    if not _will_start("jax") or "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK) and _is_private(folder):  # what is in it gets run
            os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
            os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_COMPILED_BYTES))
            # Building a model compiles an initializer for each shape of weight.
            os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")


def _will_start(backend: str) -> bool:
    return configured_backend() == backend and backend not in sys.modules


def _is_private(folder: Path) -> bool:
    status = folder.stat()
    return os.name == "nt" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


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
