import keras
import torch

from tests.support import BACKEND


def gradients(model, x, direction):
    """Training mode, and each trainable weight's gradient of the output along `direction`."""
    weights = model.trainable_variables
    if BACKEND == "jax":
        import jax

        def objective(values):
            logits, _ = model.stateless_call(values, [v.value for v in model.non_trainable_variables], x, training=True)
            return (logits * direction).sum(), logits

        found, logits = jax.jit(jax.grad(objective, has_aux=True))([weight.value for weight in weights])
    elif BACKEND == "tensorflow":
        import tensorflow as tf

        with tf.GradientTape() as tape:
            logits = model(x, training=True)
        found = tape.gradient(logits, weights, tf.constant(direction))
    else:
        logits = model(x, training=True)
        found = torch.autograd.grad(logits, [w.value for w in weights], keras.ops.array(direction))
    return logits, [keras.ops.convert_to_numpy(gradient) for gradient in found]
