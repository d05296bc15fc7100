"""Downloads, against a server on loopback."""

import dataclasses
import hashlib
import io
import pickle
import subprocess
import sys
import time

import pytest
import torch

import keras_action as ka
from keras_action.files import cache_dir
from keras_action.weights import published
from keras_action.weights.download import RemoteFile
from tests.support import checkpoint, tensors

pytestmark = pytest.mark.any_backend


def _pth(state):
    buffer = io.BytesIO()
    torch.save({"state_dict": state}, buffer)
    return buffer.getvalue()


def _served(server, body, record=published.TSM_RESNET50[0], labels=b"one\ntwo\n"):
    server.routes |= {"/w.pth": body, "/labels.txt": labels}
    return dataclasses.replace(
        record,
        checkpoint=RemoteFile(f"{server.url}/w.pth", hashlib.sha256(body).hexdigest()[:8]),
        labels=RemoteFile(f"{server.url}/labels.txt", hashlib.sha256(labels).hexdigest()),
    )


BODY = _pth({"w": torch.arange(100_000.0)})


def test_addresses_and_label_hashes(real_data):
    name = "tsm_imagenet-pretrained-r50_8xb16-1x1x8-50e_kinetics400-rgb"
    url = f"https://download.openmmlab.com/mmaction/v1.0/recognition/tsm/{name}/{name}_20220831-64d69186.pth"
    assert published.TSM_RESNET50[0].checkpoint == RemoteFile(url, "64d69186")
    for record in published.TSM_RESNET50:
        file = {"kinetics400": "kinetics400.txt", "something_v2": "something.txt"}[record.name]
        assert record.labels.sha256 == hashlib.sha256((real_data / "labels" / file).read_bytes()).hexdigest()


def test_published_weights_answer_in_words_and_then_offline(server, real_data, clips, monkeypatch, capsys):
    labels = (real_data / "labels" / "something.txt").read_bytes()
    state = tensors(checkpoint("tsm_resnet50"))
    state["new_fc.bias"][86] = 100
    record = _served(server, _pth(state), published.TSM_RESNET50[2], labels)
    monkeypatch.setitem(ka.zoo.MODELS, "tsm_resnet50", dataclasses.replace(ka.zoo.tsm_resnet50, video_weights=[record]))

    answer = ka.predict("tsm_resnet50:something_v2", clips / "up" / "000.mp4", top_k=1)
    assert answer == [("Pulling something from left to right", pytest.approx(1))]
    assert "Downloading w.pth" in capsys.readouterr().err

    server.requests.clear()
    tuned = ka.zoo.get("tsm_resnet50")("something_v2", classes=["a", "b"])
    assert (ka.ClipSpec.of(tuned).class_names, server.requests) == (("a", "b"), [])


def test_segments_choose_among_checkpoints(monkeypatch):
    def fetch(record):
        raise LookupError(record.num_segments)

    monkeypatch.setattr(published.VideoWeights, "fetch", fetch)
    for asked, chosen in [(None, 8), (16, 16), (4, 8)]:
        with pytest.raises(LookupError, match=f"^{chosen}$"):
            ka.zoo.tsm_resnet50("kinetics400", num_segments=asked)


@pytest.mark.parametrize(
    ("route", "message"),
    [
        (BODY[:-1] + b"!", "SHA-256"),
        (lambda handler: handler.reply(BODY[:1000], len(BODY)), "cut after 1000 of"),
        (None, "404"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", "web page"),
    ],
    ids=["wrong hash", "cut", "404", "page"],
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(route, message, server):
    record = _served(server, BODY)
    server.routes["/w.pth"] = route
    with pytest.raises(ka.WeightsError, match=f"w.pth.*{message}"):
        record.fetch()
    assert [path for path in (cache_dir() / "weights").iterdir() if path.suffix != ".lock"] == []
    server.routes["/w.pth"] = BODY
    assert record.fetch()[1] == ["one", "two"]


def _start_fetch(record):
    """In a new process, which skips Keras as the command line does."""
    code = "import keras_action_launcher, pickle, sys; pickle.loads(bytes.fromhex(sys.argv[1])).fetch()"
    return subprocess.Popen([sys.executable, "-c", code, pickle.dumps(record).hex()])


def test_racing_processes_download_once(server):
    def slowly(handler):
        time.sleep(2)
        handler.reply(BODY)

    record = _served(server, BODY)
    server.routes["/w.pth"] = slowly
    assert [racer.wait() for racer in [_start_fetch(record), _start_fetch(record)]] == [0, 0]
    assert server.requests == ["/labels.txt", "/w.pth"]


def test_a_killed_download_is_cleared_by_the_next(server):
    record = _served(server, BODY)
    server.routes["/w.pth"] = lambda _: process.kill()
    process = _start_fetch(record)
    assert process.wait() != 0
    server.routes["/w.pth"] = BODY
    folder = record.fetch()[0].parent
    assert [path for path in folder.parent.iterdir() if path.is_dir()] == [folder]
