"""Reading a checkpoint file as a dict of arrays, without running anything in it."""

import pickle
import re
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16, which safetensors files may hold)
import numpy as np
import safetensors
import safetensors.numpy

from keras_action.errors import WeightsError

Arrays = dict[str, np.ndarray]

# What trainers store beside the weights. Each name loads as `_Inert`, never as the real thing.
_METADATA_NAMES = (
    "argparse.Namespace",
    "builtins.getattr",
    "mmengine.logging.history_buffer.HistoryBuffer",
    "numpy.dtype",
    "numpy.ndarray",
    *(f"numpy.{core}.multiarray.{name}" for core in ("core", "_core") for name in ("_reconstruct", "scalar")),
)


class _Inert:
    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, _: Any) -> None: ...


def require_torch(what: object) -> None:
    if find_spec("torch") is None:
        raise WeightsError(
            f"{what}: reading a PyTorch checkpoint needs PyTorch; install keras-action's `torch` extra "
            "(pip install '.[torch]' in its source)"
        )


def read_checkpoint(path: Path) -> Arrays:
    """The tensors of a safetensors or PyTorch file, without `state_dict` or `module.` around them."""
    if not path.is_file():
        raise WeightsError(f"{path}: no such file; give the path of a checkpoint")
    arrays = _read_safetensors(path) if path.suffix.lower() == ".safetensors" else _read_torch(path)
    return {key.removeprefix("module."): value for key, value in arrays.items()}


def _read_safetensors(path: Path) -> Arrays:
    try:
        return safetensors.numpy.load_file(path)
    except safetensors.SafetensorError as error:
        raise WeightsError(f"{path}: not a whole safetensors file ({error}); fetch it again") from error


def _read_torch(path: Path) -> Arrays:
    require_torch(path)
    import torch

    try:
        with torch.serialization.safe_globals([(_Inert, name) for name in _METADATA_NAMES]):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged pickle can fail in any way
        refused = re.search(r"GLOBAL (\S+)", str(error))
        if isinstance(error, pickle.UnpicklingError) and refused:
            raise WeightsError(
                f"{path}: it holds the Python object {refused[1]}, and code in a checkpoint is never run; "
                "save its state_dict alone"
            ) from error
        raise WeightsError(f"{path}: not a whole PyTorch checkpoint; fetch it again") from error

    state = content.get("state_dict", content) if isinstance(content, Mapping) else {}
    tensors = {key: value for key, value in state.items() if isinstance(value, torch.Tensor)}
    if not tensors:
        raise WeightsError(f"{path}: no tensors, bare or under 'state_dict'; save the model's state_dict")
    return {key: value.detach().float().numpy() for key, value in tensors.items()}
