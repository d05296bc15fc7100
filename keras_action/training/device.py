"""What the backend computes on, and why not on a GPU that is there."""

import os
import subprocess
from dataclasses import dataclass

import keras

from keras_action.backend import usable_cores

_GPU_REMEDIES = {
    "tensorflow": "install keras-action's `cuda` extra",
    "jax": "install keras-action's `jax-cuda` extra",
    "torch": "install a CUDA build of PyTorch",
}


@dataclass(frozen=True)
class Device:
    is_gpu: bool
    precision: str
    description: str


def find_device() -> Device:
    backend = keras.backend.backend()
    name, capability = _nvidia_gpu() or (None, 0.0)
    if _backend_has_gpu(backend):
        # bfloat16 needs no loss scaling, but cards before Ampere lack it.
        return Device(
            True, "mixed_bfloat16" if capability >= 8 else "mixed_float16", f"{name or 'a GPU'} with {backend}"
        )
    description = f"{usable_cores()} CPU cores with {backend}"
    if name and os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        description += f" ({name} is present, but CUDA_VISIBLE_DEVICES hides it)"
    elif name:
        description += (
            f" ({name} is present, but {backend} cannot load CUDA: {_GPU_REMEDIES[backend]}, or update the driver)"
        )
    return Device(False, "float32", description)


def _backend_has_gpu(backend: str) -> bool:
    if backend == "torch":
        import torch

        return torch.cuda.is_available()
    if backend == "jax":
        import jax

        return jax.default_backend() == "gpu"
    import tensorflow as tf

    return bool(tf.config.get_visible_devices("GPU"))


def _nvidia_gpu() -> tuple[str, float] | None:
    """The first card's name and compute capability, as the driver reports them."""
    query = ["nvidia-smi", "--query-gpu=name,compute_cap", "--format=csv,noheader"]
    try:
        cards = subprocess.run(query, capture_output=True, text=True, check=True, timeout=10).stdout
        name, capability = cards.partition("\n")[0].rsplit(",", 1)
        return name, float(capability)
    except (OSError, subprocess.SubprocessError, ValueError):
        return None
