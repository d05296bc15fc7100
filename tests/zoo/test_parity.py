"""The zoo against the authors' logits, and against the PyTorch oracle."""

import json

import numpy as np
import pytest
import safetensors.numpy
import torch
from torch.nn import functional as F

import keras_action as ka
from keras_action.weights import published
from keras_action.weights.assign import named_weights
from keras_action.weights.convert import convert
from reference import baseline, synthetic
from tests.gradients import gradients
from tests.support import ROOT, assert_close, checkpoint, tensors, torch_frames

GOLDEN = json.loads((ROOT / "reference" / "golden.json").read_text())


@pytest.mark.parametrize("case", GOLDEN, ids=lambda c: f"{c['checkpoint']}-{c['segments']}-{c['clip']['height']}")
def test_golden_logits(case, tmp_path):
    path = tmp_path / "weights.pth"
    torch.save({"state_dict": {f"module.{k}": v for k, v in tensors(checkpoint(case["checkpoint"])).items()}}, path)
    size = case["clip"]["height"], case["clip"]["width"]
    model = getattr(ka.zoo, case["checkpoint"])(weights=path, num_segments=case["segments"], image_size=size)
    path.unlink()
    assert_close(model.predict_on_batch(synthetic.clip(**case["clip"]))[:, :16], case["first_16_logits"])


@pytest.mark.parametrize("name", ["tea_resnet50", "tdn_resnet50"])
def test_training_mode_matches_the_baseline(name, tmp_path):
    safetensors.numpy.save_file(checkpoint(name), tmp_path / "weights.safetensors")
    model = ka.zoo.get(name)(tmp_path / "weights.safetensors", num_segments=4, image_size=64, dropout=0)
    rgb = synthetic.clip(2, *model.input_shape[1:4])
    direction = np.random.default_rng(0).normal(size=(2, 174)).astype("float32")
    logits, found = gradients(model, rgb.astype("float32"), direction)
    by_weight = dict(zip(map(id, model.trainable_variables), found, strict=True))

    state = {key: value.double() for key, value in tensors(checkpoint(name)).items()}
    trained = {k: v.requires_grad_() for k, v in state.items() if k.endswith(("weight", "bias")) and "_temp" not in k}
    expected_logits = baseline.MODELS[name](baseline.Net(state, 4, training=True), torch_frames(rgb).double())
    expected_logits.backward(torch.from_numpy(direction).double())
    expected = convert({key: value.grad.numpy() for key, value in trained.items()})

    assert_close(logits, expected_logits.detach().numpy())
    assert len(expected) == len(found)
    weights = named_weights(model)
    floor = 1e-5 * max(np.linalg.norm(gradient) for gradient in expected.values())  # norms cancel some biases
    errors = [
        np.linalg.norm(by_weight[id(weights[key])] - gradient) / (np.linalg.norm(gradient) + floor)
        for key, gradient in expected.items()
    ]
    # Rounding flips a few ReLUs: the baseline in float32 is itself up to 1e-2 from its float64 gradients.
    assert np.median(errors) < 1e-2 and max(errors) < 5e-2


@pytest.mark.parametrize("depth", [18, 50])
def test_imagenet_tsn_gives_a_pytorch_resnets_features(depth, real_data):
    rgb = ka.data.read_frames(real_data / "video_formats" / "kinetics_1.mp4", [100, 200], short_side=256)[
        None, :, :224, :224
    ]
    net = baseline.Net(tensors(safetensors.numpy.load_file(published.RESNET[depth].fetch())), segments=1)
    x = net.stem(torch_frames(rgb)[0], "conv1", "bn1")
    for stage in (1, 2, 3, 4):
        for key, stride in net.blocks(f"layer{stage}", min(stage, 2)):
            strides = (stride, 1) if depth == 18 else (1, stride, 1)
            y = x
            for number, step in enumerate(strides, 1):
                y = net.conv_bn(F.relu(y), f"{key}.conv{number}", f"{key}.bn{number}", step)
            if f"{key}.downsample.0.weight" in net.state:
                x = net.conv_bn(x, f"{key}.downsample.0", f"{key}.downsample.1", stride)
            x = F.relu(x + y)

    model = ka.zoo.get(f"tsn_resnet{depth}")(weights="imagenet", num_segments=2, include_top=False)
    assert_close(model.predict_on_batch(rgb)[0], x.permute(0, 2, 3, 1).numpy())


def test_imagenet_vgg_gives_pytorchs_conv5_3_for_rgb_and_flow():
    state = safetensors.numpy.load_file(published.VGG16.fetch())
    rgb, flow = synthetic.clip(1, 2, 32, 32), np.random.default_rng(0).integers(256, size=(1, 2, 32, 32, 20))
    model = ka.zoo.actionvlad_vgg16("imagenet", num_segments=2, image_size=32, include_top=False, modality="both")
    features = model.predict_on_batch({"clips": rgb, "flow": flow})

    convs = sorted(int(key.split(".")[1]) for key in state if key.startswith("features") and key.endswith("weight"))
    scaled_flow = torch.tensor((flow[0] - 128) / 58, dtype=torch.float32).permute(0, 3, 1, 2)
    for stream, x in (("rgb", torch_frames(rgb)[0]), ("flow", scaled_flow)):
        for place in convs:
            kernel, bias = (torch.tensor(state[f"features.{place}.{part}"]) for part in ("weight", "bias"))
            if place == 0 and stream == "flow":
                kernel = kernel.mean(1, keepdim=True).repeat(1, 20, 1, 1)
            x = F.max_pool2d(x, 2) if place in (5, 10, 17, 24) else x
            x = F.conv2d(F.relu(x) if place else x, kernel, bias, padding=1)
        assert_close(features[stream][0], x.permute(0, 2, 3, 1).numpy())
