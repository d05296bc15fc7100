import shutil

import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.data.clips import load_batch_of_one
from keras_action.inference.classifier import open_classifier
from keras_action.inference.exports import int8
from keras_action.inference.exports.calibration import calibration_videos, decode
from tests.support import BACKEND, assert_close, randomize

on_tensorflow = pytest.mark.skipif(BACKEND != "tensorflow", reason="every backend's export is traced on this one")
WITH_INT8 = ["onnx", "openvino", "litert"]


@pytest.fixture
def model():
    """A motion gate, and wide enough that the kernels are most of the file."""
    spec = ka.ClipSpec.for_size(16, num_segments=2, class_names=("a", "b", "c"))
    model = keras.Sequential(
        [
            keras.Input(spec.clip_shape),
            ka.layers.ClipPreprocessing(spec),
            ka.layers.ConvNorm(128, 3, 2, relu=True),
            ka.layers.MotionExcitation(),
            ka.layers.ConvNorm(128, 3, 2, relu=True),
            ka.layers.ConvNorm(128, 3, 2, relu=True),
            keras.layers.GlobalAveragePooling3D(),
            keras.layers.Dense(3),
        ]
    )
    randomize(model)
    return model


def kernel_share(folder, model):
    """The export's size as a share of the float weights'."""
    return sum(file.stat().st_size for file in folder.iterdir()) / (4 * model.count_params())


@on_tensorflow
@pytest.mark.parametrize("format", WITH_INT8)
def test_int8_is_smaller_and_answers_alike(format, model, clips, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(int8, "_FLOAT_DEPTHS", (0.0,))
    model.save(tmp_path / "model.keras")
    status, out, err = cli("export", "model.keras", "served", "--format", format, "--int8", clips)
    assert (status, err) == (0, "")
    assert out == (
        "Saved served: int8 agrees with the float model on 10 of 10 videos (100.0%), "
        "other than the 10 that it was calibrated on\n"
    )
    assert kernel_share(tmp_path / "served", model) < 0.35
    spec = ka.ClipSpec.of(model)
    batch = np.concatenate([load_batch_of_one(video.open(), spec) for video in ka.data.VideoSet.open(clips)])
    assert_close(open_classifier(tmp_path / "served").logits(batch), model.predict_on_batch(batch), 0.1)


@on_tensorflow
@pytest.mark.parametrize("format", WITH_INT8)
def test_two_streams_keep_their_early_layers_in_float_when_asked(format, clips, tmp_path, monkeypatch):
    images = keras.Input((16, 16, 3))
    x = images
    for _ in range(3):
        x = keras.layers.Conv2D(128, 3, 2, "same", activation="relu")(x)
    rgb = ka.zoo.from_image_model(keras.Model(images, x), preprocessing="tf", classes=3, num_segments=2)
    spec = ka.ClipSpec.for_size(16, num_segments=2, modality="flow", flow_length=1)
    y = ka.layers.ClipPreprocessing(spec, (128,), (58,))(fields := keras.Input(spec.input_shapes["flow"]))
    y = ka.layers.ActionVLAD(2, alpha=10)(ka.layers.ConvNorm(8, 3, 2)(y))
    model = ka.zoo.late_fusion(rgb, keras.Model(fields, keras.layers.Dense(3)(y)))
    randomize(model)
    monkeypatch.setattr(int8, "_FLOAT_DEPTHS", (0.7,))
    agreement = ka.export(model, tmp_path / "served", format, clips / "up").agreement
    assert (agreement.same, agreement.videos, agreement.held_out) == (5, 5, False)
    # Of the two large kernels, one has 4 bytes for each weight and the other 1.
    assert kernel_share(tmp_path / "served", model) == pytest.approx(5 / 8, abs=0.07)


@on_tensorflow
def test_openvino_keeps_temporal_layers_in_8_bits_and_pads_their_signed_features_with_zeros(clips, tmp_path):
    spec = ka.ClipSpec.for_size(8, num_segments=4)
    model = keras.Sequential(
        [
            keras.Input(spec.clip_shape),
            ka.layers.ClipPreprocessing(spec),
            ka.layers.ConvNorm(32, 3, 2, relu=True),
            ka.layers.MotionExcitation(variant="released"),
            ka.layers.MTA(opens_stage=True, variant="released"),
            ka.layers.ConvNorm(32),
            keras.layers.GlobalAveragePooling3D(),
        ]
    )
    randomize(model)
    assert ka.export(model, tmp_path / "served", "openvino", clips / "up").agreement.float_depth == 0

    import openvino

    exported = openvino.Core().read_model(tmp_path / "served" / "model.xml")
    exported.reshape([1, *spec.clip_shape])
    steps = [op.get_rt_info() for op in openvino.compile_model(exported, "CPU").get_runtime_model().get_ops()]
    kinds = [(step["layerType"].astype(str), step["runtimePrecision"].astype(str)) for step in steps]
    # Of twelve, only the gate's last is left.
    assert sum(kind == "Convolution" and precision not in ("u8", "i8") for kind, precision in kinds) == 1


@on_tensorflow
def test_int8_that_changes_many_answers_is_not_written(model, clips, tmp_path, monkeypatch):
    from keras_action.inference import exporting

    monkeypatch.setattr(exporting, "count_same", lambda *_: 7)
    with pytest.raises(ka.ExportError, match=r"nothing was written, because int8 agrees .* on 7 of 10"):
        ka.export(model, tmp_path / "model.onnx", int8=clips)
    assert not (tmp_path / "model.onnx").exists()
    monkeypatch.setattr(exporting, "count_same", lambda *_: 9)
    with pytest.warns(UserWarning, match="int8 changes 10% of the answers"):
        ka.export(model, tmp_path / "model.onnx", int8=clips)


@pytest.mark.any_backend
@pytest.mark.parametrize(("needed", "chosen"), [(0, 0), (0.5, 0.55), (1, 0.8)])
def test_no_more_stays_in_float_than_the_logits_need(needed, chosen):
    clips = [{"clips": np.array([[value, -value]])} for value in (1.0, -2.0, 3.0)]

    def write(plan):
        # The shift changes no answer, so it must not count as error.
        return lambda batch: batch["clips"] * (1.01 if plan.float_depth >= needed else 1.2) + 50

    assert int8.quantize(write, lambda batch: batch["clips"], clips, False)[1].float_depth == chosen


@pytest.mark.any_backend
def test_the_head_and_the_gates_stay_in_float():
    nodes = [
        ("scaled", "Mul", []),
        ("stem", "Conv", ["scaled"]),
        ("squeeze", "Conv", ["stem"]),
        ("gate", "Sigmoid", ["squeeze"]),
        ("gated", "Mul", ["stem", "gate"]),
        ("last", "Conv", ["gated"]),
        ("classifier", "MatMul", ["last"]),
        ("scores", "Sigmoid", ["classifier"]),
    ]
    always = {"scaled", "squeeze", "gate", "classifier", "scores"}
    assert set(int8.Plan([], 0).kept_in_float(nodes)) == always
    assert set(int8.Plan([], 0.5).kept_in_float(nodes)) == always | {"stem"}


@pytest.mark.any_backend
def test_multi_label_answers_are_sets_of_classes():
    expected, logits = np.array([[2, 1, -1], [2, 1, -1]]), np.array([[1, 2, -3], [2, -1, -1]])
    assert [int8.count_same(logits[[n]], expected[[n]], True) for n in (0, 1)] == [1, 0]
    assert [int8.count_same(logits[[n]], expected[[n]], False) for n in (0, 1)] == [0, 1]


@pytest.mark.any_backend
def test_copies_are_never_held_out_from_each_other_and_bad_files_are_left_out(clips, tmp_path):
    (data := tmp_path / "videos").mkdir()
    for number, video in enumerate(sorted(clips.rglob("*.mp4"))[:9]):
        for name in (f"{number}.mp4", f"{number} copy.MP4"):
            shutil.copy(video, data / name)
    (data / "broken.mp4").write_text("not a video")
    with pytest.warns(UserWarning, match=r"leaves out 1 of the videos.*broken.mp4"):
        parts = decode(calibration_videos(data), ka.ClipSpec.for_size(16), tmp_path)
    calibration, held_out = ({clip["clips"].tobytes() for clip in part} for part in parts)
    assert len(calibration | held_out) == 9 and held_out and not calibration & held_out
