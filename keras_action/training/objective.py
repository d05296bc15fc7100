"""The loss and the running accuracy, for one label a clip or several."""

import keras
import numpy as np
from keras import ops

from keras_action.clip_spec import ClipSpec
from keras_action.layers.base import Tensor


def compile_for(model: keras.Model, spec: ClipSpec, optimizer: keras.Optimizer) -> None:
    """Also build what `fit` would, which saves it a pass through the whole model to learn the shape of the logits."""
    model.compile(optimizer, _loss(spec), metrics=[_accuracy(spec)], auto_scale_loss=False)
    logits = model.outputs[0]
    labels = logits if spec.multi_label else keras.KerasTensor((None,), "int32")
    model._compile_loss.build(labels, logits)
    model._compile_metrics.build(labels, logits)
    optimizer.build(model.trainable_variables)


def figures_for(spec: ClipSpec, logits: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    best = logits.argmax(axis=1)
    right = labels[np.arange(len(best)), best] if spec.multi_label else labels == best
    losses = _loss(spec).call(labels, logits)  # unreduced, because `tf.distribute` divides the mean among its devices
    return {"accuracy": float(right.mean()), "loss": float(ops.convert_to_numpy(losses).mean())}


def _loss(spec: ClipSpec) -> keras.Loss:
    kind = keras.losses.BinaryCrossentropy if spec.multi_label else keras.losses.SparseCategoricalCrossentropy
    return kind(from_logits=True)


def _accuracy(spec: ClipSpec) -> keras.Metric:
    accuracy = _best_class_is_a_label if spec.multi_label else keras.metrics.sparse_categorical_accuracy
    return keras.metrics.MeanMetricWrapper(accuracy, name="accuracy")


def _best_class_is_a_label(labels: Tensor, logits: Tensor) -> Tensor:
    return ops.take_along_axis(labels, ops.argmax(logits, axis=-1, keepdims=True), axis=-1)[:, 0]
