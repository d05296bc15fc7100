"""The loss and the running accuracy, for one label a clip or several."""

import keras
from keras import ops

from keras_action.clip_spec import ClipSpec
from keras_action.layers.base import Tensor


def loss_for(spec: ClipSpec) -> keras.Loss:
    kind = keras.losses.BinaryCrossentropy if spec.multi_label else keras.losses.SparseCategoricalCrossentropy
    return kind(from_logits=True)


def compile_for(model: keras.Model, spec: ClipSpec, optimizer: keras.Optimizer) -> None:
    accuracy = _best_class_is_a_label if spec.multi_label else keras.metrics.sparse_categorical_accuracy
    model.compile(optimizer, loss_for(spec), metrics=[keras.metrics.MeanMetricWrapper(accuracy, name="accuracy")])


def _best_class_is_a_label(labels: Tensor, logits: Tensor) -> Tensor:
    return ops.take_along_axis(labels, ops.argmax(logits, axis=-1, keepdims=True), axis=-1)[:, 0]
