"""A recipe's optimizer and schedule."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_action.layers.base import Tensor
from keras_action.training.recipe import Recipe
from keras_action.weights.assign import named_weights
from keras_action.weights.pretrained import HEAD_WEIGHTS, NOT_IN_IMAGE_MODELS, VLAD_WEIGHTS


class WarmupThenDecay(keras.optimizers.schedules.LearningRateSchedule):
    """A linear warm-up, then tenfold drops at `drops` or, without them, half a cosine to zero.

    They count updates, while Keras counts steps, of which `stride` make an update when gradients accumulate.
    """

    def __init__(self, peak: float, warmup: int, total: int, drops: Sequence[int] | None, stride: int = 1) -> None:
        self.peak, self.warmup, self.total, self.drops, self.stride = peak, warmup, total, drops, stride

    def __call__(self, step: Tensor) -> Tensor:
        step = ops.cast(step // self.stride, "float32")
        if self.drops is None:
            progress = ops.clip((step - self.warmup) / max(self.total - self.warmup, 1), 0, 1)
            decay = 0.5 + 0.5 * ops.cos(np.pi * progress)
        else:
            decay = 0.1 ** ops.sum(ops.cast(step >= ops.array(self.drops, "float32"), "float32"))
        return self.peak * ops.minimum((step + 1) / max(self.warmup, 1), 1.0) * decay

    def get_config(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("peak", "warmup", "total", "drops", "stride")}


class _PerWeight:
    """Gives each weight its own rate and L2 term, as PyTorch's parameter groups do.

    `MultiOptimizer` cannot stand in: it clips each group apart, and its SGD decay is decoupled.
    """

    settings: dict[int, tuple[float, float]]
    _var_key: Callable[[Any], int]

    def _backend_update_step(self, gradients: list[Tensor], variables: list[Tensor], learning_rate: Tensor) -> None:
        groups = defaultdict(list)
        for gradient, variable in zip(gradients, variables, strict=True):
            factor, l2 = self.settings[self._var_key(variable)]
            groups[factor].append((gradient + l2 * variable.value if l2 else gradient, variable))
        for factor, pairs in groups.items():
            super()._backend_update_step(*zip(*pairs, strict=True), learning_rate * factor)  # type: ignore[misc]


class _SummedFirst:
    """Under `tf.distribute`, Keras sums the devices' gradients last: each would clip and check only its own part."""

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Tensor, Tensor]]) -> None:
        import tensorflow as tf  # only its `fit` comes this way

        gradients, variables = zip(*(pair for pair in grads_and_vars if pair[0] is not None), strict=True)
        summed = tf.distribute.get_replica_context().all_reduce("SUM", list(gradients))
        self.apply(summed, variables)  # type: ignore[attr-defined]

    def _all_reduce_sum_gradients(self, grads_and_vars: Any) -> Any:
        return grads_and_vars


def _grouped(kind: type) -> type:
    fastest = type(kind())  # on PyTorch this is another class, which updates in place and twice as fast
    return type(f"Grouped{kind.__name__}", (_SummedFirst, _PerWeight, fastest), {})


class LossScaling(_SummedFirst, keras.optimizers.LossScaleOptimizer): ...


def build_optimizer(model: keras.Model, recipe: Recipe, steps_per_epoch: int) -> keras.Optimizer:
    assert recipe.learning_rate is not None
    stride = recipe.accumulation_steps
    updates = steps_per_epoch // stride
    total = recipe.epochs * updates
    drops = None if recipe.decay_epochs is None else [round(epoch * updates) for epoch in recipe.decay_epochs]
    schedule = WarmupThenDecay(recipe.learning_rate, round(recipe.warmup_fraction * total), total, drops, stride)
    shared = {"global_clipnorm": recipe.clip_norm, "gradient_accumulation_steps": stride if stride > 1 else None}
    weights = named_weights(model)
    # VLAD's weights hold α, and decay would soften its assignment.
    decayed = {name for name, weight in weights.items() if weight.ndim > 1 and not re.search(VLAD_WEIGHTS, name)}
    if recipe.optimizer == "sgd":
        optimizer = _grouped(keras.optimizers.SGD)(schedule, momentum=recipe.momentum, **shared)
        l2 = recipe.weight_decay
    else:
        optimizer = _grouped(keras.optimizers.AdamW)(
            schedule, recipe.weight_decay, recipe.momentum, epsilon=recipe.epsilon, **shared
        )
        optimizer.exclude_from_weight_decay([weight for name, weight in weights.items() if name not in decayed])
        l2 = 0.0
    optimizer.settings = {
        optimizer._var_key(weight): (_rate_factor(name, recipe), l2 if name in decayed else 0.0)
        for name, weight in weights.items()
    }
    return LossScaling(optimizer) if recipe.precision == "mixed_float16" else optimizer


def _rate_factor(name: str, recipe: Recipe) -> float:
    factor = recipe.bias_rate_factor if name.endswith("/bias") else 1.0
    if re.search(HEAD_WEIGHTS, name):
        return factor * recipe.head_rate_factor
    return factor * recipe.new_layer_rate_factor if re.search(NOT_IN_IMAGE_MODELS, name) else factor
