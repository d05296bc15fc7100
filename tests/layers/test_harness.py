"""Every layer goes through the same life cycle."""

import json

import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action import layers
from tests.support import as_numpy, assert_close, randomize

SHAPE = (10, 9, 12, 16)


def _case(layer_class, *arguments, shape=SHAPE, inputs=1, **options):
    name = "-".join([layer_class.__name__, *map(str, options.values())])
    return pytest.param(
        (layer_class, lambda: layer_class(*(a() for a in arguments), **options), shape, inputs), id=name
    )


CASES = [
    *(
        _case(layer, variant=variant)
        for layer in (layers.MotionExcitation, layers.MTA, layers.TDM, layers.ShortTermTDM)
        for variant in ("paper", "released")
    ),
    _case(layers.MTA, variant="released", strides=2),
    _case(layers.ActionVLAD, num_clusters=4, alpha=1.0, variant="released"),
    _case(layers.TemporalConv, shift_div=4),
    _case(layers.TemporalShift, shift_div=4),
    _case(layers.ConvNorm, filters=8, kernel_size=3, strides=2, relu=True, use_bias=True),
    _case(layers.FrameMaxPool),
    _case(layers.SubspaceHead, shape=(10, 1, 1, 16), classes=3, width=4),
    _case(layers.MotionFusion, inputs=2, rgb_weight=0.75),
    _case(layers.ResidualAdd, inputs=2),
    _case(layers.PerFrame, lambda: keras.layers.Conv2D(4, 3)),
    _case(layers.ClipPreprocessing, lambda: ka.ClipSpec(class_names=("a", "b")), shape=(10, 9, 12, 3), bgr=True),
]


def _model(case, shape=None):
    """A convolution goes first, so that gradients must pass through the layer."""
    _, make, case_shape, inputs = case
    clips = keras.Input(shape or case_shape)
    x = layers.ConvNorm(case_shape[-1], normalize=False, name="first")(clips)
    layer = make()
    if isinstance(layer, layers.SubspaceHead):  # it takes a vector for each snippet, and gives a dict
        model = keras.Model(clips, keras.ops.concatenate(keras.tree.flatten(layer(keras.ops.mean(x, (2, 3)))), -1))
    else:
        model = keras.Model(clips, layer(x if inputs == 1 else [x] * inputs))
    randomize(model)
    return model


def _clips(case, batch=3):
    return np.random.default_rng(0).normal(size=(batch, *case[2])).astype("float32")


def test_the_cases_cover_every_layer():
    assert {case.values[0][0].__name__ for case in CASES} == set(layers.__all__)


@pytest.mark.parametrize("case", CASES)
def test_config_save_and_load(case, tmp_path):
    model, x = _model(case), _clips(case)
    layer, expected = model.layers[-1], as_numpy(model(x))
    assert expected.shape[1:] == model.output_shape[1:]

    stored = json.dumps(keras.saving.serialize_keras_object(layer))
    assert json.dumps(keras.saving.deserialize_keras_object(json.loads(stored)).get_config()) == json.dumps(
        layer.get_config()
    )
    model.save(tmp_path / "model.keras")
    np.testing.assert_array_equal(as_numpy(keras.saving.load_model(tmp_path / "model.keras")(x)), expected)


@pytest.mark.parametrize("case", CASES)
def test_no_clip_depends_on_its_batch(case):
    model, x = _model(case), _clips(case)
    # Three batch sizes make TensorFlow trace the model for an unknown one.
    together = model.predict_on_batch(x)
    assert_close(model.predict_on_batch(x[1:]), together[1:], 1e-5)
    assert_close(model.predict_on_batch(x[:1]), together[:1], 1e-5)


@pytest.mark.parametrize("policy", ["float32", "mixed_float16", "mixed_bfloat16"])
@pytest.mark.parametrize("case", CASES)
def test_fit(case, policy):
    x = _clips(case)
    expected = as_numpy(_model(case)(x))
    keras.config.set_dtype_policy(policy)
    model = _model(case)
    output = model(x)
    assert keras.backend.standardize_dtype(output.dtype) == policy.removeprefix("mixed_")
    assert_close(output, expected, 0.05)

    before = [weight.numpy() for weight in model.trainable_weights]
    model.compile(keras.optimizers.SGD(1.0), "mse", auto_scale_loss=False)
    loss = model.fit(x, np.ones_like(expected), verbose=0).history["loss"][0]
    assert np.isfinite(loss)
    for weight, old in zip(model.trainable_weights, before, strict=True):
        assert np.isfinite(weight.numpy()).all()
        # A later norm may cancel an offset, and float16 gradients may underflow without loss scaling.
        if policy != "mixed_float16" and weight.name not in ("bias", "beta"):
            assert not np.array_equal(weight.numpy(), old), weight.path


@pytest.mark.parametrize("case", CASES)
def test_any_frame_size_and_length(case):
    frames = SHAPE[0] if case[0] is layers.ShortTermTDM else None
    x = _clips(case)
    free = _model(case, (frames, None, None, case[2][-1]))
    assert_close(free(x), as_numpy(_model(case)(x)), 1e-5)


@pytest.mark.parametrize(
    "layer", [layers.MotionExcitation, layers.MTA, layers.TDM, layers.ShortTermTDM, layers.ActionVLAD]
)
def test_variant_defaults_to_the_paper_and_is_checked(layer):
    assert layer().variant == "paper"
    with pytest.raises(ValueError, match="'paper' or 'released'"):
        layer(variant="official")


@pytest.mark.parametrize(
    ("layer", "shape", "message"),
    [
        (layers.MTA, (4, 8, 8, 6), "multiple of 4"),
        (layers.TemporalShift, (4, 8, 8, 3), "3 input channels"),
        (layers.ShortTermTDM, (8, 8, 8, 3), "5 for each segment"),
        (layers.MotionExcitation, (8, 8, 16), "ndim=5"),
    ],
)
def test_unfit_input_is_refused(layer, shape, message):
    with pytest.raises(ValueError, match=message):
        layer()(keras.Input(shape))
