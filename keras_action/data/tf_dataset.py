"""A `ClipLoader` as a `tf.data.Dataset`."""

from itertools import count
from typing import Any

import numpy as np

from keras_action.backend import import_tensorflow
from keras_action.data.loader import ClipLoader
from keras_action.errors import UsageError


def as_tf_dataset(loader: ClipLoader) -> Any:
    """Each pass over the data set is the next epoch."""
    try:
        tf = import_tensorflow()
    except ModuleNotFoundError as error:
        raise UsageError("tf.data needs TensorFlow; install it, or call `py_dataset` in place of `dataset`") from error
    epochs = count()

    def one_epoch(_: Any) -> Any:
        epoch = tf.numpy_function(lambda: np.int64(next(epochs)), [], tf.int64)
        return tf.data.Dataset.range(len(loader)).map(lambda number: (epoch, number))

    def flat_batch(epoch: np.int64, number: np.int64) -> list[np.ndarray]:
        inputs, labels = loader.named_batch(int(epoch), int(number))
        return [*inputs.values(), labels]

    def load(epoch: Any, number: Any) -> tuple[Any, Any]:
        shapes = loader.spec.input_shapes
        types = [*[tf.uint8] * len(shapes), tf.as_dtype(loader.label_dtype)]
        *arrays, labels = tf.numpy_function(flat_batch, [epoch, number], types)
        inputs = {name: tf.ensure_shape(x, (None, *shapes[name])) for name, x in zip(shapes, arrays, strict=True)}
        return loader.spec.as_input(inputs), tf.ensure_shape(labels, (None, *loader.label_shape))

    steps = tf.data.Dataset.range(1).flat_map(one_epoch).apply(tf.data.experimental.assert_cardinality(len(loader)))
    return steps.map(load, num_parallel_calls=loader.workers).prefetch(2)
