"""Each backend's way to train one model on several devices."""

import pickle
import warnings
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any

import keras
import numpy as np

from keras_action.training.distribution.processes import join_processes, processes_to_start
from keras_action.training.distribution.workers import ONE_DEVICE, Predictor, Result, Workers


def find_workers() -> Workers:
    """All the devices that the backend sees, in all the processes that the environment names."""
    join_processes()
    backend = keras.backend.backend()
    if backend == "torch":
        import torch.distributed

        if torch.distributed.is_available() and torch.distributed.is_initialized():
            return _TorchWorkers()
        if (gpus := processes_to_start()) > 1:
            warnings.warn(f"training on 1 of {gpus} GPUs; for all, run torchrun --nproc-per-node={gpus}", stacklevel=3)
        return ONE_DEVICE
    devices = keras.distribution.list_devices()
    if len(devices) == 1:
        return ONE_DEVICE
    return _JaxWorkers() if backend == "jax" else _TensorFlowWorkers(devices)


class _TensorFlowWorkers(Workers):
    can_accumulate = False  # Keras updates inside a condition, where `tf.distribute` allows no exchange

    def __init__(self, devices: list[str]) -> None:
        self._strategy, self.devices = _mirrored(*devices), len(devices)

    def scope(self) -> AbstractContextManager[Any]:
        return self._strategy.scope()

    def predictor(self, model: keras.Model) -> Predictor:
        with self.scope():
            spread = keras.Model(model.input, model.output)
        # `predict_on_batch` would give every device the whole batch.
        return lambda inputs: spread.predict(inputs, len(keras.tree.flatten(inputs)[0]), verbose=0)


@cache  # the exchanges of a second strategy in one process would collide with those of the first
def _mirrored(*devices: str) -> Any:
    import tensorflow as tf

    return tf.distribute.MirroredStrategy(devices)


class _DataParallelWorkers(Workers):
    def __init__(self) -> None:
        # Keras would deal out whole batches. Parts of each batch keep the updates those of one device.
        self._distribution = keras.distribution.DataParallel(auto_shard_dataset=False)
        self.devices, self.processes = self._distribution.num_model_replicas, self._distribution.num_processes
        self.rank = self._distribution.data_shard_id

    def scope(self) -> AbstractContextManager[Any]:
        return self._distribution.scope()


class _TorchWorkers(_DataParallelWorkers):
    def predictor(self, model: keras.Model) -> Predictor:
        import torch

        @torch.no_grad()
        def predict(inputs: Any) -> Any:  # `predict_on_batch` would tie the weights to a second gradient exchange
            outputs = model(keras.tree.map_structure(keras.ops.convert_to_tensor, inputs), training=False)
            return self.whole_batch(keras.tree.map_structure(keras.ops.convert_to_numpy, outputs))

        return predict

    def share_statistics(self, model: keras.Model) -> None:
        import torch.distributed

        for weight in model.non_trainable_weights:
            torch.distributed.broadcast(weight.value.data, 0)

    def gather(self, value: Result) -> list[Result]:
        import torch.distributed

        values = [value] * self.processes
        torch.distributed.all_gather_object(values, value)
        return values

    def broadcast(self, value: Result) -> Result:
        import torch.distributed

        box = [value]
        torch.distributed.broadcast_object_list(box)
        return box[0]


class _JaxWorkers(_DataParallelWorkers):
    norms_span_devices = True

    def predictor(self, model: keras.Model) -> Predictor:
        everywhere = keras.distribution.TensorLayout((), self._distribution.device_mesh)
        collect = keras.layers.Lambda(partial(keras.distribution.distribute_tensor, layout=everywhere), lambda s: s)
        spread = keras.Model(model.input, keras.tree.map_structure(collect, model.output))
        return self._distribution.scope()(spread.predict_on_batch)

    def gather(self, value: Result) -> list[Result]:
        from jax.experimental.multihost_utils import process_allgather

        data = _as_bytes(value)
        longest = process_allgather(len(data)).max()
        return [pickle.loads(row) for row in process_allgather(np.pad(data, (0, longest - len(data))))]

    def broadcast(self, value: Result) -> Result:
        from jax.experimental.multihost_utils import broadcast_one_to_all

        data = _as_bytes(value)
        return pickle.loads(broadcast_one_to_all(np.resize(data, int(broadcast_one_to_all(len(data))))))


def _as_bytes(value: object) -> np.ndarray:
    """JAX exchanges only arrays. In words of four bytes, because its broadcast is a sum, which widens smaller types."""
    data = pickle.dumps(value)
    return np.frombuffer(data + bytes(-len(data) % 4), "uint32")
