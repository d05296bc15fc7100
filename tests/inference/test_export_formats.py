"""Every family in every format, opened as a user of that runtime would open it."""

import os

import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.inference.exports import tracing
from keras_action.inference.exports.formats import FORMATS
from tests.support import BACKEND, assert_close, randomize

pytestmark = pytest.mark.skipif(BACKEND != "tensorflow", reason="every backend's export is traced on this one")
SMALL = {"classes": 3, "num_segments": 2, "image_size": 32}


def image_model():
    """Keras's own batch norm, after plain, biased and depthwise convolutions."""
    x = images = keras.Input((32, 32, 3))
    for convolution in (
        keras.layers.Conv2D(8, 3, 2, use_bias=False),
        keras.layers.DepthwiseConv2D(3, depth_multiplier=2),
        keras.layers.Conv2D(8, 1),
    ):
        x = keras.layers.ReLU()(keras.layers.BatchNormalization()(convolution(x)))
    return ka.zoo.from_image_model(keras.Model(images, x), preprocessing="caffe", **SMALL)


FAMILIES = {
    "tea": lambda: ka.zoo.tea_tiny(**SMALL),
    "tdn": lambda: ka.zoo.tdn_resnet18(**SMALL),
    "tsm": lambda: ka.zoo.tsm_resnet18(**SMALL),
    "me": lambda: ka.zoo.me_resnet18(**SMALL),
    "tsn_on_flow": lambda: ka.zoo.tsn_resnet18(**SMALL, modality="flow", flow_length=2),
    "actionvlad_vgg": lambda: ka.zoo.actionvlad_vgg16(**SMALL, num_clusters=4),
    "actionvlad_resnet": lambda: ka.zoo.actionvlad_resnet18(**SMALL, num_clusters=4),
    "two_streams": lambda: ka.zoo.tea_tiny(**SMALL, modality="both", flow_length=2, pooling="vlad", fusion="early"),
    "image_model": image_model,
}


@pytest.fixture(scope="module", params=FAMILIES)
def family(request, tmp_path_factory):
    """A model, three clips with its logits, and its graph, which is traced once for all formats."""
    model, rng = FAMILIES[request.param](), np.random.default_rng(1)
    randomize(model)
    spec = ka.ClipSpec.of(model)
    # Clips of different brightness, so that a batch mixed up with time shows.
    clips = {
        name: np.stack([rng.integers(top, size=shape, dtype="uint8") for top in (256, 30, 120)])
        for name, shape in spec.input_shapes.items()
    }
    model.run_eagerly = True  # quicker than tracing for two calls
    graph = tracing.trace(model, tmp_path_factory.mktemp("scratch"), float32=True)
    return model, clips, model.predict_on_batch(spec.as_input(clips)), graph


def run_natively(format, folder, clips):
    if format == "saved_model":
        restored = tracing.tf.saved_model.load(str(folder))
        return restored.signatures["serving_default"](**clips)["logits"].numpy()
    if format == "onnx":
        import onnxruntime

        return onnxruntime.InferenceSession(folder / "model.onnx").run(["logits"], clips)[0]
    if format == "openvino":
        import openvino

        return openvino.compile_model(folder / "model.xml", "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(clips)["logits"]
    from ai_edge_litert.interpreter import Interpreter

    return Interpreter(os.fspath(folder / "model.tflite")).get_signature_runner()(**clips)["logits"]


@pytest.mark.parametrize("format", FORMATS)
def test_its_runtime_gives_the_models_logits(family, format, tmp_path, monkeypatch):
    model, clips, expected, graph = family
    monkeypatch.setattr(tracing, "trace", lambda *_, **__: graph)
    assert ka.export(model, tmp_path / "served", format) < 1e-4  # at batch sizes 1 and 2
    assert_close(run_natively(format, tmp_path / "served", clips), expected)
    assert {entry.name for entry in tmp_path.iterdir()} - {"cache"} == {"served"}


def test_batch_norm_is_folded(family):
    *_, graph = family
    nodes = {node.name: node for node in graph.node}
    convolutions = [node for node in graph.node if node.op in ("Conv2D", "DepthwiseConv2dNative")]
    assert convolutions and all(nodes[node.input[1]].op == "Const" for node in convolutions)
    assert not [node.op for node in graph.node if "BatchNorm" in node.op or "Variable" in node.op]
    # What batch norm would leave: a scale or a shift by one constant for each channel. The input's has 3 or fewer.
    for node in graph.node:
        if node.op in ("Mul", "AddV2", "Sub", "RealDiv") and "vlad" not in node.name:
            constants = [nodes[name] for name in node.input if name in nodes and nodes[name].op == "Const"]
            shapes = [tracing.tf.make_ndarray(constant.attr["value"].tensor).shape for constant in constants]
            assert not [shape for shape in shapes if shape and shape[-1] == np.prod(shape) > 3], node.name


def test_channels_are_split_and_joined_with_time_in_the_batch(family):
    *_, graph = family
    with tracing.tf.Graph().as_default() as imported:
        tracing.tf.import_graph_def(graph, name="")
    steps = [op for op in imported.get_operations() if op.type in ("Split", "ConcatV2") and "_mta" in op.name]
    assert all(op.outputs[0].shape.rank == 4 for op in steps)
