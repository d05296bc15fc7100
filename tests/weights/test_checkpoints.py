"""Checkpoints as their authors saved them."""

import collections
import re
import sys
import types

import keras
import numpy as np
import pytest
import safetensors.numpy
import torch

import keras_action as ka
from keras_action.weights import published
from keras_action.weights.assign import named_weights
from keras_action.weights.checkpoints import read_checkpoint
from reference import baseline, synthetic
from tests.support import assert_close, checkpoint, python, tensors, torch_frames

pytestmark = pytest.mark.any_backend
SMALL = {"conv.weight": torch.arange(6.0).reshape(2, 3), "bn.num_batches_tracked": torch.tensor(7)}


@pytest.fixture(scope="module")
def tsm_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "tsm.safetensors"
    safetensors.numpy.save_file(checkpoint("tsm_resnet50"), path)
    return path


@pytest.fixture
def mmengine_metadata(monkeypatch):
    """An object that pickles as mmengine's HistoryBuffer does: NumPy arrays, and methods found by `getattr`."""

    class HistoryBuffer:
        def mean(self):
            raise AssertionError("never called")

    HistoryBuffer.__module__, HistoryBuffer.__qualname__ = "mmengine.logging.history_buffer", "HistoryBuffer"
    for name in ("mmengine", "mmengine.logging", HistoryBuffer.__module__):
        monkeypatch.setitem(sys.modules, name, types.ModuleType(name))
    sys.modules[HistoryBuffer.__module__].HistoryBuffer = HistoryBuffer
    buffer = HistoryBuffer()
    buffer.history, buffer.method = np.arange(3.0), buffer.mean
    return {"log_scalars": collections.OrderedDict(loss=buffer), "best": np.float64(0.73), "epoch": np.int32(50)}


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("prefix", ["", "module."])
@pytest.mark.parametrize("wrapped", [True, False])
def test_every_wrapping(zipped, prefix, wrapped, mmengine_metadata, tmp_path):
    content = collections.OrderedDict((prefix + key, value) for key, value in SMALL.items())
    if wrapped:
        optimizer = {"state": {0: {"momentum_buffer": torch.ones(2)}}, "param_groups": [{"lr": np.float64(0.1)}]}
        content = {"state_dict": content, "optimizer": optimizer, "message_hub": mmengine_metadata, "arch": "resnet50"}
    torch.save(content, tmp_path / "c.pth.tar", _use_new_zipfile_serialization=zipped)
    arrays = read_checkpoint(tmp_path / "c.pth.tar")
    assert arrays.keys() == SMALL.keys()
    assert arrays["conv.weight"].tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize("zipped", [True, False])
def test_code_in_a_file_never_runs(zipped, tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    torch.save({"state_dict": SMALL, "extra": MakesAFile()}, tmp_path / "c.pth", _use_new_zipfile_serialization=zipped)
    with pytest.raises(ka.WeightsError, match=r"c\.pth.*io\.open.*never run"):
        read_checkpoint(tmp_path / "c.pth")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("name", ["c.pth", "c.safetensors"])
@pytest.mark.parametrize("content", [b"", b"<html>Sign in</html>", b"PK\x03\x04 cut"])
def test_a_broken_file_is_named(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ka.WeightsError, match=f"{name}: not a whole"):
        read_checkpoint(tmp_path / name)


def test_without_pytorch_the_extra_is_named(tmp_path, monkeypatch):
    torch.save(SMALL, tmp_path / "c.pth")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ka.WeightsError, match=r"\[torch\]"):
        read_checkpoint(tmp_path / "c.pth")


def test_mmaction2_keys(mmengine_metadata, tmp_path):
    def mmaction2_key(key):
        key = key.replace("base_model.", "backbone.").replace("new_fc.", "cls_head.fc_cls.")
        key = re.sub(r"\.bn(\d)\.", r".conv\1.bn.", re.sub(r"\.conv(\d)\.", r".conv\1.conv.", key))
        return key.replace("downsample.0.", "downsample.conv.").replace("downsample.1.", "downsample.bn.")

    original = tensors(checkpoint("tsm_resnet50"))
    state = {mmaction2_key(key): value for key, value in original.items()} | {"data_preprocessor.mean": torch.ones(3)}
    assert {"backbone.layer2.0.conv1.conv.net.weight", "backbone.conv1.bn.bias"} < state.keys()
    torch.save({"state_dict": state, "message_hub": mmengine_metadata}, tmp_path / "c.pth")
    model, rgb = ka.zoo.tsm_resnet50(tmp_path / "c.pth", num_segments=4, image_size=32), synthetic.clip(1, 4, 32, 32)
    assert_close(model.predict_on_batch(rgb), baseline.tsm(baseline.Net(original, 4), torch_frames(rgb)).numpy())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tea_resnet50", r"unexpected \(base_model\.layer1\.0\..*missing \(stage1_block1_me/.*wrong shape"),
        ("tsm_resnet18", r"unexpected \(base_model\.layer"),
        ("me_resnet50", r"missing \(stage1_block1_me/"),
        ("tsn_resnet50", "trained with a temporal shift"),
    ],
)
def test_a_wrong_architecture_is_refused(name, message, tsm_file):
    with pytest.raises(ka.WeightsError, match=f"tsm.safetensors.*{message}"):
        ka.zoo.get(name)(tsm_file, num_segments=8)


def test_a_path_needs_the_segments(tsm_file):
    with pytest.raises(ka.UsageError, match="num_segments"):
        ka.zoo.tsm_resnet50(tsm_file)


@pytest.mark.parametrize("classes", [3, 174])
def test_classes_replaces_the_head_and_nothing_else(classes, tsm_file):
    kept = named_weights(ka.zoo.tsm_resnet50(tsm_file, num_segments=8))
    fresh = named_weights(ka.zoo.tsm_resnet50(tsm_file, classes, num_segments=8))
    changed = {name for name in kept if not np.array_equal(kept[name].numpy(), fresh[name].numpy())}
    assert changed == {"logits/kernel", "logits/bias"}
    assert fresh["logits/bias"].shape == (classes,)


def test_a_keras_file_brings_its_spec(tiny, tmp_path):
    tiny.save(tmp_path / "tiny.keras")
    again, rgb = ka.zoo.tea_tiny(tmp_path / "tiny.keras"), synthetic.clip(1, 4, 32, 32)
    assert ka.ClipSpec.of(again) == ka.ClipSpec.of(tiny)
    assert_close(again.predict_on_batch(rgb), tiny.predict_on_batch(rgb), 0)


def test_tdn_starts_both_branches_from_imagenet():
    image = safetensors.numpy.load_file(published.RESNET[18].fetch())
    weights = {name: w.numpy() for name, w in named_weights(ka.zoo.tdn_resnet18("imagenet")).items()}
    assert_close(weights["stem/rgb/kernel"], image["conv1.weight"].transpose(2, 3, 1, 0), 0)
    for channel in range(12):
        assert_close(weights["stem/motion/kernel"][:, :, channel], image["conv1.weight"].mean(1).transpose(1, 2, 0))
    for branch in ("", "motion_"):
        assert_close(weights[f"{branch}stage1_block2_conv1/norm/gamma"], image["layer1.1.bn1.weight"], 0)
    assert not any(value.any() for name, value in weights.items() if name.endswith("/bias"))


def test_tea_fetches_res2net_from_the_hub(server, tmp_path):
    image = checkpoint("res2net50_imagenet")
    body, headers = safetensors.numpy.save(image), [("ETag", '"abc"'), ("X-Repo-Commit", "0" * 40)]
    server.routes["/timm/res2net50_26w_4s.in1k/resolve/main/model.safetensors"] = lambda h: h.reply(body, None, headers)
    code = """import keras_action as ka, pytest
ka.zoo.tea_resnet50(weights="imagenet", classes=3).save("tea.keras")
with pytest.raises(ka.WeightsError, match="timm/resnet101.tv_in1k: the download"):
    ka.zoo.tdn_resnet101(weights="imagenet")
"""
    python(code, cwd=tmp_path, HF_ENDPOINT=server.url, HF_HOME=str(tmp_path / "hub"), HF_HUB_CACHE=None)

    values = [weight.numpy() for weight in keras.saving.load_model(tmp_path / "tea.keras").weights]
    loaded = {np.sort(value, None).tobytes() for value in values}
    wanted = [key for key in image if not re.search(r"^fc\.|num_batches", key)]
    assert [key for key in wanted if np.sort(image[key], None).tobytes() not in loaded] == []
