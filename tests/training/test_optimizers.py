import keras
import numpy as np
import pytest
import torch

import keras_action as ka
from keras_action.training.optimizers import WarmupThenDecay, build_optimizer
from keras_action.weights.assign import named_weights
from tests.support import assert_close, randomize


def test_schedules():
    cosine, steps = WarmupThenDecay(2.0, 4, 12, None), WarmupThenDecay(2.0, 0, 12, [4, 8])
    assert [float(cosine(step)) for step in (0, 3, 4, 8, 12)] == pytest.approx([0.5, 2, 2, 1, 0], abs=1e-6)
    assert [float(steps(step)) for step in (0, 3, 4, 8)] == pytest.approx([2, 2, 0.2, 0.02])


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_updates_match_pytorchs_parameter_groups(optimizer):
    model = keras.Sequential(
        [keras.Input((3,)), keras.layers.Dense(4, name="body"), keras.layers.Dense(2, name="logits")]
    )
    randomize(model)
    settings = {"head_rate_factor": 5, "bias_rate_factor": 2, "weight_decay": 0.1, "clip_norm": 0.5}
    recipe = ka.Recipe(optimizer=optimizer, learning_rate=0.01, warmup_fraction=0, decay_epochs=[99], **settings)
    twins = {name: torch.tensor(weight.numpy(), requires_grad=True) for name, weight in named_weights(model).items()}
    rates = {"body/kernel": 0.01, "body/bias": 0.02, "logits/kernel": 0.05, "logits/bias": 0.1}
    # Keras decays AdamW's weights at the base rate, whatever the group's.
    decay = {name: 0.1 * (0.01 / rates[name] if optimizer == "adamw" else 1) * ("kernel" in name) for name in rates}
    groups = [{"params": [twins[name]], "lr": rates[name], "weight_decay": decay[name]} for name in rates]
    oracle = torch.optim.SGD(groups, momentum=0.9) if optimizer == "sgd" else torch.optim.AdamW(groups)

    x, y = np.random.default_rng(0).normal(size=(8, 3)).astype("float32"), np.full((8, 2), 3, "float32")
    model.compile(build_optimizer(model, recipe, steps_per_epoch=5), "mse")
    for _ in range(5):
        model.train_on_batch(x, y)
        hidden = torch.from_numpy(x) @ twins["body/kernel"] + twins["body/bias"]
        oracle.zero_grad()
        (hidden @ twins["logits/kernel"] + twins["logits/bias"] - 3).square().mean().backward()
        torch.nn.utils.clip_grad_norm_(twins.values(), 0.5)
        oracle.step()
    for name, weight in named_weights(model).items():
        assert_close(weight.numpy(), twins[name].detach().numpy())
