import ast
import os
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.inference.classifier import open_classifier
from keras_action.inference.exports import formats
from tests.support import BACKEND, ROOT, assert_close, python, randomize

on_tensorflow = pytest.mark.skipif(BACKEND != "tensorflow", reason="the same on every backend, and quickest here")
STORED = ROOT / "tests" / "stored" / "exports"


def small_model(*extra_layers, classes=("down", "left", "right", "up"), **fields):
    spec = ka.ClipSpec.for_size(16, num_segments=2, class_names=classes, **fields)
    model = keras.Sequential(
        [
            keras.Input(spec.clip_shape),
            ka.layers.ClipPreprocessing(spec),
            ka.layers.ConvNorm(8, 3, 2, relu=True),
            ka.layers.TemporalConv(4),
            *extra_layers,
            keras.layers.GlobalAveragePooling3D(),
            keras.layers.Dense(len(classes), dtype="float32", name="logits"),
        ]
    )
    randomize(model)
    return model


class Cube(keras.layers.Layer):
    def call(self, x):
        return x * x * x


def test_each_backend_exports_a_model_that_answers_alike(clips, tmp_path):
    model, out, video = small_model(), tmp_path / "model.onnx", clips / "up" / "000.mp4"
    assert ka.export(model, out) < 1e-4
    assert dict(ka.predict(out, video)) == pytest.approx(dict(ka.predict(model, video)), abs=1e-4)
    assert [entry.name for entry in tmp_path.iterdir() if entry.name != "cache"] == ["model.onnx"]


def test_layers_of_the_users_own(tmp_path):
    model = small_model(Cube())
    if BACKEND == "torch":
        with pytest.raises(ka.ExportError, match=r"Cube.*KERAS_BACKEND=tensorflow"):
            ka.export(model, tmp_path / "served")
        assert not list(tmp_path.iterdir())
    else:
        assert ka.export(model, tmp_path / "served") < 1e-4


@on_tensorflow
@pytest.mark.parametrize("format", ["saved_model", "litert"])
def test_a_mixed_precision_model_exports_and_stays_as_it_was(format, tmp_path):
    keras.config.set_dtype_policy("mixed_bfloat16")
    model = small_model()
    assert 0 <= ka.export(model, tmp_path / "served", format) < 0.05
    assert model.layers[1].compute_dtype == "bfloat16"


@on_tensorflow
def test_a_saved_model_runs_in_a_session_as_tensorflow_serving_runs_it(tmp_path):
    import tensorflow as tf

    model, clips = small_model(), np.random.default_rng(0).integers(256, size=(3, 2, 16, 16, 3), dtype="uint8")
    ka.export(model, tmp_path / "actions" / "1")
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        loaded = tf.compat.v1.saved_model.load(session, ["serve"], str(tmp_path / "actions" / "1"))
        signature = loaded.signature_def["serving_default"]
        logits = session.run(signature.outputs["logits"].name, {signature.inputs["clips"].name: clips})
    assert_close(logits, model.predict_on_batch(clips))


@pytest.mark.any_backend
def test_what_takes_no_clips_is_refused(tmp_path):
    (tmp_path / "run" / "localizer").mkdir(parents=True)
    (tmp_path / "run" / "localizer" / "localizer.json").write_text("{}")
    on_features = keras.Sequential([keras.Input((None, 8)), keras.layers.Dense(2)])
    for model in (tmp_path / "run", tmp_path / "run" / "localizer", on_features):
        with pytest.raises(ka.UsageError, match=r"only a Keras model of clips can be exported.*localize predict"):
            ka.export(model, tmp_path / "served")


@on_tensorflow
@pytest.mark.parametrize("format", ["saved_model", "onnx", "openvino"])
def test_a_recurrent_head(format, tmp_path):
    recurrent = keras.layers.GRU(4, return_sequences=True)
    model = small_model(keras.layers.Reshape((2, -1)), recurrent, keras.layers.Reshape((2, 1, 1, 4)))
    assert ka.export(model, tmp_path / "served", format) < 1e-4


@on_tensorflow
def test_a_feature_map_used_twice_keeps_its_value(tmp_path):
    """Batch norm may not be folded into a convolution whose output is also needed as it is."""
    features = keras.layers.Conv2D(4, 3)(images := keras.Input((16, 16, 3)))
    image_model = keras.Model(images, keras.layers.BatchNormalization()(features) + features)
    model = ka.zoo.from_image_model(image_model, preprocessing="unit", classes=3, num_segments=2)
    randomize(model)
    assert ka.export(model, tmp_path / "served") < 1e-4


@on_tensorflow
@pytest.mark.parametrize("format", ["onnx", "litert"])
def test_an_operation_that_a_converter_lacks_is_refused(format, tmp_path):
    import tensorflow as tf

    with pytest.raises(ka.ExportError, match=rf"cannot be converted to {format} .*Digamma") as caught:
        ka.export(small_model(keras.layers.Lambda(tf.math.digamma)), tmp_path / "served", format)
    assert "\n" not in str(caught.value) and not list(tmp_path.iterdir())


@on_tensorflow
@pytest.mark.parametrize("name", ["served", "model.tflite"])
def test_only_a_checked_export_replaces_the_last(name, tmp_path):
    out, broken = tmp_path / name, small_model()
    ka.export(small_model(classes=("a", "b")), out)
    broken.layers[-1].bias.assign([np.nan, 0, 0, 0])
    with pytest.raises(ka.ExportError, match="nothing was written, because the export differs from the model"):
        ka.export(broken, out)
    assert open_classifier(out).spec.class_names == ("a", "b")
    ka.export(small_model(), out, "litert")
    assert open_classifier(out).spec == ka.ClipSpec.of(broken)
    assert not (out / "saved_model.pb").exists()


@pytest.mark.any_backend
def test_other_files_are_never_replaced(tmp_path):
    served = shutil.copytree(STORED / "saved_model_released", tmp_path / "served")
    mine = [tmp_path / name for name in ("notes.txt", "theirs.onnx", "theirs.tflite", "served/variables/notes.txt")]
    for file in mine:
        file.write_text("mine")
    for out in (tmp_path, served, *mine[:3]):
        with pytest.raises(ka.UsageError, match="something other than an export"):
            ka.export("never opened", out)
    assert all(file.read_text() == "mine" for file in mine)


@pytest.mark.any_backend
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("served", "--format", "coreml"), "use one of saved_model, onnx, openvino, litert"),
        (("a.onnx", "--format", "litert"), "a.onnx: litert is not written as one .onnx file"),
        (("a.xml",), "a.xml: openvino is not written as one .xml file"),
        (("served", "--int8", "videos"), "no int8 SavedModel"),
        (("served",), "is an export, which only predicts"),
    ],
)
def test_mistakes_are_one_line(arguments, message, cli):
    status, out, err = cli("export", STORED / "openvino", *arguments)
    assert (status, out) == (1, "") and message in err and err.count("\n") == 1


@pytest.mark.any_backend
@pytest.mark.parametrize(
    "name", ["saved_model_released", "model.onnx", "openvino", "openvino/model.xml", "model.tflite"]
)
def test_stored_exports_keep_opening(name):
    classifier = open_classifier(STORED / name)
    clips = np.random.default_rng(0).integers(256, size=(3, 2, 16, 16, 3), dtype="uint8")
    assert classifier.spec.class_names == ("down", "left", "right", "up")
    assert_close(classifier.logits(clips), np.load(STORED / "logits.npy"))
    with pytest.raises(ka.UsageError, match="keeps the size that it was written with"):
        classifier.logits(clips[:, :, :8])


@pytest.mark.any_backend
def test_openvino_compiles_once_and_never_runs_a_stale_or_damaged_copy(tmp_path, monkeypatch):
    export, expected = shutil.copytree(STORED / "openvino", tmp_path / "served"), np.load(STORED / "logits.npy")
    clips = np.random.default_rng(0).integers(256, size=(3, 2, 16, 16, 3), dtype="uint8")
    before, core, compiles = sorted(export.iterdir()), formats.FORMATS["openvino"].module(export).openvino.Core, []
    compile_model = core.compile_model
    monkeypatch.setattr(core, "compile_model", lambda *arguments: compiles.append(1) or compile_model(*arguments))
    for _ in range(2):
        assert_close(open_classifier(export).logits(clips), expected)
    assert len(compiles) == 1 and sorted(export.iterdir()) == before

    entry = max(filter(Path.is_file, (tmp_path / "cache").rglob("*")), key=lambda file: file.stat().st_size)
    whole = entry.read_bytes()
    for damaged in (whole[:-9], whole[:200] + bytes(64) + whole[264:], b"x"):
        entry.write_bytes(damaged)
        assert_close(open_classifier(export).logits(clips), expected)
    assert len(compiles) == 4

    weights, stat = export / "model.bin", (export / "model.bin").stat()
    values = np.fromfile(weights, "uint8")
    floats = values[: len(values) // 4 * 4].view("float32")
    floats[(abs(floats) > 0.1) & (abs(floats) < 10)] *= 2
    values.tofile(weights)
    os.utime(weights, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert np.abs(open_classifier(export).logits(clips) - expected).max() > 0.1


@pytest.mark.any_backend
@pytest.mark.parametrize(
    "name", ["saved_model_released/saved_model.pb", "model.onnx", "openvino/model.bin", "model.tflite"]
)
def test_a_cut_off_export_is_one_line(name, clips, cli, tmp_path):
    file = shutil.copytree(STORED, tmp_path / "exports") / name
    file.write_bytes(file.read_bytes()[:300])
    export = name.partition("/")[0]
    status, _, err = cli("predict", f"exports/{export}", clips / "up" / "000.mp4")
    assert status == 1 and err.startswith(f"error: exports/{export}") and err.count("\n") == 1


@pytest.mark.any_backend
@pytest.mark.parametrize(
    ("name", "extra"), [("model.onnx", "onnx"), ("openvino", "openvino"), ("model.tflite", "litert")]
)
def test_a_missing_extra_is_named(name, extra, monkeypatch, tmp_path):
    monkeypatch.setattr(formats, "find_spec", lambda _: None)
    for attempt in (lambda: open_classifier(STORED / name), lambda: ka.export("unopened", tmp_path / "out", extra)):
        with pytest.raises(ka.ExportError, match=rf"pip install .*\[{extra}\]"):
            attempt()


@pytest.mark.any_backend
@pytest.mark.parametrize("name", ["model.onnx", "openvino", "model.tflite"])
def test_the_command_loads_no_framework_and_leaves_no_trace(name, clips, tmp_path):
    """Both kinds of telemetry begin by writing an identifier under the home directory."""
    code = """import sys, keras_action_launcher
try:
    keras_action_launcher.main()
finally:
    print(sorted({"keras", "tensorflow", "jax", "torch", "matplotlib", "sklearn", "nncf"} & set(sys.modules)))
"""
    (home := tmp_path / "home").mkdir()
    unset = dict.fromkeys(["CI", "XDG_CACHE_HOME", "ORT_DISABLE_TELEMETRY", "OPENVINO_TELEMETRY_OPTOUT"])
    out = python(code, "predict", STORED / name, clips / "up" / "000.mp4", HOME=str(home), **unset)
    assert "left" in out and out.splitlines()[-1] == "[]"
    out = python(code, "evaluate", STORED / name, clips, "--out", tmp_path / "report", MPLCONFIGDIR=str(tmp_path))
    assert not {"keras", "tensorflow", "jax", "torch"} & set(ast.literal_eval(out.splitlines()[-1]))
    assert not list(home.iterdir())
