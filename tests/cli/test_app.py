import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import keras_action as ka
from tests.ball import assert_peaks_follow_the_ball
from tests.support import BACKEND, checkpoint, python, tensors, without

COMMAND = str(Path(sys.executable).with_name("keras-action"))


@pytest.mark.skipif(BACKEND != "tensorflow", reason="the demo runs on the default backend")
def test_the_demo_learns_motion(cli, tmp_path):
    out = subprocess.run([COMMAND, "demo", "--out", "demo"], stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "left/000.mp4: left" in out and "train clips --out run" in out
    assert json.loads((tmp_path / "demo" / "run" / "metrics.json").read_text())["top1"] >= 0.9
    assert "demo/val/up/001.mp4\n" in cli("predict", "demo/served", "demo/val/up/001.mp4")[1]
    assert_peaks_follow_the_ball(
        "demo/run", [ka.data.read_frames(path) for path in sorted(tmp_path.glob("demo/val/*/*"))]
    )


@pytest.mark.any_backend
class TestOnOneBackend:
    def test_help_loads_no_framework(self):
        code = without("keras", "tensorflow", "jax", "torch") + "import keras_action_launcher as k; k.main()"
        assert all(command in python(code, "--help") for command in ("demo", "models", "train", "predict", "export"))

    def test_train_then_predict(self, cli, clips, tmp_path):
        status, out, err = cli("train", clips, *"--model tea_tiny --size 16 --epochs 1 --out run".split())
        assert status == 0 and "Top-1 on 4 held-out videos" in out and "epoch 1/1" in err

        (tmp_path / "bad\x1b[2J.mp4").write_text("not a video")
        good = clips / "up" / "000.mp4"
        status, out, err = cli("predict", "run", "bad\x1b[2J.mp4", good, "--json")
        assert status == 1 and err.startswith("error: bad\\x1b[2J.mp4: ")
        predictions = [{"label": name, "score": pytest.approx(score)} for name, score in ka.predict("run", good)]
        assert json.loads(out) == [{"video": str(good), "predictions": predictions}]

    def test_models(self, cli):
        status, out, _ = cli("models")
        assert status == 0 and all(name in out for name in ka.zoo.MODELS)
        assert "24.33 M   32.7  imagenet (BSD-3-Clause), kinetics400 (Apache-2.0), something_v2 (Apache-2.0)" in out

    def test_a_converted_file_needs_no_pytorch(self, cli, clips, tmp_path):
        state = tensors(checkpoint("tsm_resnet50"))
        state["new_fc.bias"][7] = 100
        torch.save({"state_dict": state}, tmp_path / "tsm.pth")
        command = "convert tsm.pth --model tsm_resnet50 --segments 2 --labels labels.txt --out tsm.keras".split()
        (tmp_path / "labels.txt").write_text("one\ntwo\n")
        assert "labels.txt: the head has 174 classes, but there are 2 names" in cli(*command)[2]
        (tmp_path / "labels.txt").write_text("\n".join(f"action {number}" for number in range(174)))
        assert cli(*command)[0] == 0
        assert "tsm.keras exists" in cli(*command)[2]

        code = without("torch") + "import keras_action_launcher as k; k.main()"
        out = python(code, "predict", "tsm.keras", clips / "up" / "000.mp4", KERAS_BACKEND="tensorflow")
        assert "100.0%  action 7\n" in out

    @pytest.mark.parametrize(
        ("arguments", "words"),
        [
            ("train nowhere --out run", "nowhere: no such file or directory"),
            ("train CLIPS", "Missing option '--out'"),
            ("train CLIPS --out run --model tea", "no model 'tea'"),
            ("train CLIPS --out run --epochs 0", "epochs = 0"),
            ("train CLIPS --out run --recipe none.toml", "none.toml: No such file"),
            ("train CLIPS --out run --weights tsm.pth", "--model"),
            ("train CLIPS --out junk.keras/run --model tea_tiny", "junk.keras/run: Not a directory"),
            ("predict missing.keras a.mp4", "missing.keras: no such file"),
            ("predict junk.keras a.mp4", "junk.keras: the model cannot be loaded"),
            ("predict tsm_resnet50:kinetics a.mp4", "it has imagenet, kinetics400, something_v2"),
            ("export junk.keras served --format pb", "no export format 'pb'"),
            ("fly", "No such command"),
        ],
    )
    def test_a_mistake_is_one_line(self, arguments, words, cli, clips, tmp_path):
        (tmp_path / "junk.keras").write_text("junk")
        status, out, err = cli(*(clips if word == "CLIPS" else word for word in arguments.split()))
        assert status != 0 and out == "" and err.count("\n") == 1 and words in err

    @pytest.mark.parametrize(("backend", "words"), [("tensorflow", "nowhere"), ("pytorch", "KERAS_BACKEND")])
    def test_no_framework_noise_surrounds_it(self, backend, words):
        command = [COMMAND, "train", "nowhere", "--out", "run"]
        result = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "KERAS_BACKEND": backend})
        assert result.returncode == 1 and result.stderr.count("\n") == 1 and words in result.stderr
