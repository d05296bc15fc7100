import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.localization import FeatureBatches, Features, Localizer, Outputs, SubspaceLoss
from keras_action.localization.batches import padded
from tests.localization.planted import CLASSES, planted
from tests.support import as_numpy, assert_close, python, randomize


def test_plain_fit_finds_the_actions_and_not_their_context():
    rng = np.random.default_rng(0)
    labels = [CLASSES, ["a"], ["b"], []] * 4
    videos = [planted(names, rng, rng.integers(50, 80))[0] for names in labels]
    model = ka.zoo.subspace_localizer(CLASSES, (6, 5), width=8)
    model.compile(keras.optimizers.Adam(0.05), SubspaceLoss())
    model.fit(FeatureBatches(videos, labels, CLASSES), epochs=50, verbose=0)

    for names in labels[:4]:
        features, truth = planted(names, rng, 60)
        found = Localizer(model).predict(features)
        assert [segment.label for segment in found] == names
        np.testing.assert_allclose([s[1:3] for s in found], [s[1:3] for s in truth], atol=0.7)


def test_padding_changes_no_output_and_no_loss():
    model = ka.zoo.subspace_localizer(CLASSES, (6, 5), width=4, kernel_size=5)
    randomize(model)
    video, labels = planted(CLASSES, np.random.default_rng(0), 43)[0], np.array([[1, 1], [0, 0]], "float32")
    bare = {"rgb": video.rgb[None], "flow": video.flow[None], "mask": np.ones((1, 43), bool)}
    batch = padded([video], 2)
    for stream in ("rgb", "flow"):
        batch[stream][~batch["mask"]] = 9
    assert_close(model.predict_on_batch(batch)[:1, :, :43], model.predict_on_batch(bare), 1e-5)
    model.compile(loss=SubspaceLoss())
    alone = model.test_on_batch(bare, labels[:1])
    model.reset_metrics()
    assert model.test_on_batch(batch, labels) == pytest.approx(alone, 1e-5)


@pytest.mark.any_backend
@pytest.mark.parametrize("policy", ["float32", "mixed_float16"])
def test_the_base_module_learns_the_same_alone(policy):
    keras.config.set_dtype_policy(policy)
    batch = padded([planted(CLASSES, np.random.default_rng(0), 50)[0]], 2)
    results = []
    for weight in (0, 1) if policy == "float32" else (1, 1):
        model = ka.zoo.subspace_localizer(CLASSES, (6, 5), width=4)
        randomize(model)
        model.compile(keras.optimizers.SGD(0.1), SubspaceLoss(subspace_weight=weight), run_eagerly=True)
        model.train_on_batch(batch, np.array([[1, 1], [0, 0]], "float32"))
        assert all(np.isfinite(variable.numpy()).all() for variable in model.weights)
        results.append(Outputs.unpack(as_numpy(model(batch)), 2))
    np.testing.assert_allclose(results[0].base, results[1].base, atol=1e-5)
    np.testing.assert_allclose(results[0].attention, results[1].attention, atol=1e-5)


def test_the_head_follows_its_equations_and_a_keras_mask():
    head = ka.layers.SubspaceHead(2, width=3)
    features = keras.Input((None, 4))
    model = keras.Model(features, head(keras.layers.Masking(7.0)(features)))
    randomize(model)
    x = np.random.default_rng(0).normal(size=(5, 4)).astype("float32")
    out = model(np.pad(x, ((0, 2), (0, 0)), constant_values=7)[None])

    def dense(layer, values):
        return values @ layer.kernel.numpy() + layer.bias.numpy()

    f = np.maximum(dense(head.project, x), 0)
    shifted = [np.pad(f, ((1, 1), (0, 0)))[tap : tap + 5] for tap in range(3)]
    f = f + np.einsum("ktc,kcd->td", shifted, head.temporal.kernel.numpy()) + head.temporal.bias.numpy()
    expected = {"action_features": f[:, :3], "context_features": f[:, 3:], "groups": dense(head.groups, f)}
    expected |= {"action": dense(head.action, f[:, :3]), "context": dense(head.context, f[:, 3:])}
    for name, values in expected.items():
        assert_close(out[name][0, :5], values, 1e-5)


@pytest.mark.any_backend
def test_a_compiled_model_loads_after_a_bare_import(tmp_path):
    model = ka.zoo.subspace_localizer(CLASSES, 4, width=2, temporal_residual=False)
    model.compile("adam", SubspaceLoss(alpha=0.3))
    model.save(tmp_path / "model.keras")
    code = "import sys, keras, keras_action; print(keras.saving.load_model(sys.argv[1]).loss.alpha)"
    assert python(code, tmp_path / "model.keras") == "0.3\n"


@pytest.mark.any_backend
def test_batches_have_few_shapes_and_each_video_once():
    lengths = np.random.default_rng(0).permutation(500)[:100] + 1
    videos = [Features.evenly(np.ones((length, 1)), np.ones((length, 1))) for length in lengths]
    batches = FeatureBatches(videos, [["a"] if length % 2 else [] for length in lengths], ["a"])
    shapes, orders = set(), []
    for _ in range(5):
        epoch = [batches[number] for number in range(len(batches))]
        assert epoch[0][0]["mask"].shape != epoch[1][0]["mask"].shape
        shapes |= {inputs["mask"].shape for inputs, _ in epoch}
        seen = np.concatenate([inputs["mask"].sum(1) for inputs, _ in epoch])
        assert sorted(seen[seen > 0]) == sorted(lengths)
        assert (np.concatenate([labels[:, 0] for _, labels in epoch]) == seen % 2).all()
        orders.append(tuple(seen))
        batches.on_epoch_end()
    assert shapes == {(8, 2**power) for power in range(5, 10)} and len(set(orders)) == 5

    hours = Features.evenly(np.ones((20_000, 1)), np.ones((20_000, 1)))
    batches = FeatureBatches([*videos, hours], [[]] * 101, ["a"])
    assert (1, 32768) in [batches[number][0]["mask"].shape for number in (0, 1)]
