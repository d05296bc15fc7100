import keras
import numpy as np
import pytest
from scipy.special import softmax

from keras_action.layers import ActionVLAD
from tests.gradients import gradients
from tests.support import as_numpy, assert_close

RNG = np.random.default_rng


def unit(x):
    return x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-6)


def direct(x, centers, shares):
    """The formula with its positions × K × D tensor. `shares` maps descriptors to assignments."""
    x = x.reshape(len(x), -1, x.shape[-1]).astype("float64")
    residuals = (shares(x)[..., None] * (x[:, :, None] - centers)).sum(axis=1)
    return unit(unit(residuals).reshape(len(x), -1))


def distances(x, centers):
    return np.square(x[:, :, None] - centers).sum(-1)


def clustered(shape=(2, 3, 4, 5), count=6, width=16):
    """Unit descriptors near unit centres, none of them close to a tie."""
    centers = unit(RNG(0).normal(size=(count, width)))
    return unit(centers[RNG(1).integers(count, size=shape)] + RNG(2).normal(0, 0.1, (*shape, width))), centers


@pytest.mark.parametrize("variant", ["paper", "released"])
def test_the_formula_with_separately_trained_weights(variant):
    x, (c, w, b) = RNG(0).normal(size=(2, 3, 4, 5, 8)), (RNG(1).normal(size=s) for s in ((6, 8), (8, 6), 6))
    layer = ActionVLAD(6, variant=variant)
    layer.build(x.shape)
    layer.set_weights([c, w, b])
    expected = direct(unit(x) if variant == "released" else x, c, lambda x: softmax(x @ w + b, axis=-1))
    assert_close(layer(x.astype("float32")), expected, 1e-5)


def test_set_centers_assigns_by_distance():
    x, centers = clustered()
    layer = ActionVLAD(6, alpha=2.0)
    layer.set_centers(centers)
    assert_close(layer(x), direct(x, centers, lambda x: softmax(-2 * distances(x, centers), axis=-1)), 1e-5)
    with pytest.raises(ValueError, match=r"shape \(6, 16\)"):
        layer.set_centers(centers.T)


@pytest.mark.parametrize(
    ("policy", "tolerance"), [("float32", 1e-5), ("mixed_float16", 2e-3), ("mixed_bfloat16", 1e-2)]
)
def test_a_large_alpha_is_hard_assignment(policy, tolerance):
    x, centers = clustered()
    layer = ActionVLAD(6, dtype=policy)
    layer.set_centers(centers)
    assert_close(layer(x), direct(x, centers, lambda x: np.eye(6)[distances(x, centers).argmin(-1)]), tolerance)


@pytest.mark.parametrize("rank", [2, 4])
def test_masked_descriptors_are_left_out(rank):
    x, centers = clustered()
    layer = ActionVLAD(6, alpha=2.0, variant="released")
    layer.set_centers(centers)
    mask = np.ones(x.shape[:rank], bool)
    mask[0, 1:] = False
    padded = x.copy()
    padded[0, 1:] = np.nan
    assert_close(layer(padded, mask=mask), np.concatenate([as_numpy(layer(x[:1, :1])), as_numpy(layer(x[1:]))]), 1e-5)


def test_a_masking_layer_reaches_it():
    x, _ = clustered()
    model = keras.Sequential([keras.Input((None, None, None, 16)), keras.layers.Masking(), ActionVLAD(6, alpha=2.0)])
    padded = np.pad(x, ((0, 0), (0, 2), (0, 1), (0, 0), (0, 0)))
    assert_close(model.predict_on_batch(padded), model.predict_on_batch(x), 1e-5)


def test_gradients_match_finite_differences():
    x, centers = clustered(shape=(2, 2, 2, 2), count=3, width=4)
    layer, direction = ActionVLAD(3, alpha=1.0), RNG(3).normal(size=(2, 12))
    layer.set_centers(centers)
    weights = [weight.astype("float64") for weight in layer.get_weights()]

    def value(c, w, b):
        return (direct(x, c, lambda x: softmax(x @ w + b, axis=-1)) * direction).sum()

    _, found = gradients(layer, x.astype("float32"), direction.astype("float32"))
    for number, weight in enumerate(weights):
        steps = 1e-6 * np.eye(weight.size).reshape(-1, *weight.shape)
        moved = [value(*weights[:number], weight + step, *weights[number + 1 :]) for step in steps]
        assert_close(found[number], (np.reshape(moved, weight.shape) - value(*weights)) / 1e-6, 1e-3)


@pytest.mark.parametrize("policy", ["float32", "mixed_float16"])
@pytest.mark.parametrize("variant", ["paper", "released"])
def test_zeros_give_no_nan(variant, policy):
    layers = [keras.layers.Dense(4, dtype=policy), ActionVLAD(3, variant=variant, dtype=policy)]
    model = keras.Sequential([keras.Input((2, 2, 2, 4)), *layers, keras.layers.Identity(dtype="float32")])
    output, found = gradients(model, np.zeros((2, 2, 2, 2, 4), "float32"), np.ones((2, 12), "float32"))
    assert all(np.isfinite(as_numpy(value)).all() for value in (output, *found))
