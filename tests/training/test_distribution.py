"""Simulated CPU devices, and processes on the loopback address, against one device."""

import json
import os
import pickle
import socket
import subprocess
import sys
from collections import Counter

import keras
import numpy as np
import pytest

import keras_action as ka
from keras_action.training.distribution import processes
from keras_action.weights.assign import named_weights
from tests.support import BACKEND, ROOT, randomize
from tests.training import worker

WORKER = [sys.executable, str(ROOT / "tests" / "training" / "worker.py")]
# Dropout draws differently on each device. Adam would magnify rounding errors.
SETTINGS = {"size": 16, "segments": 2, "dropout": 0, "optimizer": "sgd", "learning_rate": 0.05, "clip_norm": 0.5}


def _job(builder, clips, folder):
    """Two epochs of two updates. Only JAX shares batch statistics, so elsewhere the norms are frozen."""
    model = builder(classes=["down", "left", "right", "up"], num_segments=2, image_size=16)
    randomize(model)
    model.save(folder / "start.keras")
    norms = "train" if BACKEND == "jax" else "freeze"
    return {"data": clips, "weights": folder / "start.keras", "batch_norm": norms, "epochs": 2, **SETTINGS}


@pytest.fixture
def tea_job(clips, tmp_path):
    return _job(ka.zoo.tea_tiny, clips, tmp_path)


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Give each process its list of jobs, and get what each saw of each."""
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")

    def run(*jobs):
        for rank, own in enumerate(jobs):
            (tmp_path / str(rank)).mkdir()
            (tmp_path / str(rank) / "jobs").write_bytes(pickle.dumps(own))
        if len(jobs) == 1:
            subprocess.run([*WORKER, tmp_path], env=os.environ | {"JAX_NUM_CPU_DEVICES": "2"}, check=True, timeout=600)
        elif BACKEND == "torch":
            processes.run_in_processes([*WORKER, str(tmp_path)], 2)
        else:
            _run_as_two_machines([*WORKER, tmp_path])
        return [pickle.loads((tmp_path / str(rank) / "seen").read_bytes()) for rank in range(len(jobs))]

    return run


def _run_as_two_machines(command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    shared = os.environ | {
        "JAX_COORDINATOR_BIND_ADDRESS": address,
        "KERAS_DISTRIBUTION_JOB_ADDRESSES": address,
        "KERAS_DISTRIBUTION_NUM_PROCESSES": "2",
    }
    started = [subprocess.Popen(command, env=shared | {"KERAS_DISTRIBUTION_PROCESS_ID": rank}) for rank in "01"]
    try:
        assert [process.wait(600) for process in started] == [0, 0]
    finally:
        for process in started:
            process.kill()


def _assert_like_one_device(seen, out, alone):
    assert "error" not in seen, seen["error"]
    saved = named_weights(keras.saving.load_model(out / "model.keras"))
    for name, weight in named_weights(alone.model).items():
        np.testing.assert_allclose(saved[name].numpy(), weight.numpy(), rtol=1e-4, atol=1e-4, err_msg=name)
    for name, curve in alone.metrics["history"].items():
        assert seen["metrics"]["history"][name] == pytest.approx(curve, rel=1e-3)


def _assert_equal_weights(chief, other):
    for name, array in chief["weights"].items():
        assert np.array_equal(array, other["weights"][name]), name


def _assert_it_learned(job, run):
    before = keras.saving.load_model(job["weights"]).get_layer("stem_conv").kernel.numpy()
    assert np.abs(run.model.get_layer("stem_conv").kernel.numpy() - before).max() > 1e-3


def test_two_devices_give_the_updates_of_one(tea_job, launch, tmp_path):
    """PyTorch has a process for each device. There, each video is decoded once an epoch, by one of them."""
    jobs = [tea_job | {"out": "run"}]
    if BACKEND == "torch":
        (seen,), (other,) = launch(jobs, jobs)
        _assert_equal_weights(seen, other)
        train, val = ka.data.VideoSet.from_folder(tea_job["data"]).split(0.2)
        once_an_epoch = [(epoch, video.path) for epoch in (0, 1) for video in train] + [(0, v.path) for v in val] * 2
        assert seen["decoded"] + other["decoded"] == Counter(once_an_epoch)
        assert seen["decoded"].total() == other["decoded"].total()
    else:
        ((seen,),) = launch(jobs)
    assert seen["metrics"]["device"].startswith("2 devices")
    alone = ka.train(**tea_job, out=tmp_path / "alone")
    _assert_it_learned(tea_job, alone)
    _assert_like_one_device(seen, tmp_path / "0" / "run", alone)


@pytest.mark.skipif(BACKEND == "tensorflow", reason="it is refused")
def test_two_processes_fail_and_resume_together(clips, launch, tmp_path, monkeypatch):
    """Through both of VLAD's stages, with a batch that must be rounded up."""
    monkeypatch.setitem(ka.zoo.MODELS, "small", ka.zoo.Architecture("small", worker.small_backbone, 0, 0))
    job = _job(ka.zoo.get("small"), clips, tmp_path) | {"pooling": "vlad", "num_clusters": 2, "trained_stages": 9}
    job |= {"out": "run", "batch_size": 7, "accumulation_steps": 2, "head_epochs": 1, "head_views": 1}
    jobs = [job | {"full_disk_in_epoch": 2}, job | {"learning_rate": 1e38}, job]
    chief, other = launch([*jobs, job | {"out": "odd"}], [*jobs, job | {"out": "odd", "epochs": 3}])
    for full, diverged, resumed, odd in (chief, other):
        assert "No space left" in full["error"]
        assert "go on from epoch 1" in diverged["error"]
        assert resumed["metrics"]["recipe"]["batch_size"] == 8
        assert "processes 0 and 1 differ in epochs" in odd["error"]
    assert sorted(path.name for path in (tmp_path / "1").iterdir()) == ["jobs", "seen"]
    _assert_equal_weights(chief[2], other[2])
    _assert_like_one_device(other[2], tmp_path / "0" / "run", ka.train(**job | {"out": tmp_path / "alone"}))


_CLUSTER = {"TF_CONFIG": json.dumps({"cluster": {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}})}
_TWO = {"KERAS_DISTRIBUTION_NUM_PROCESSES": "2"}


@pytest.mark.parametrize("variables", [_TWO, _CLUSTER], ids=lambda variables: next(iter(variables)))
def test_several_machines_need_an_address_and_not_tensorflow(variables, cli, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    status, _, errors = cli("train", "clips", "--out", "run")
    assert status == 1
    assert ("to jax or torch" if BACKEND == "tensorflow" else "needs KERAS_DISTRIBUTION_JOB_ADDRESSES") in errors


@pytest.mark.skipif(BACKEND != "torch", reason="the others need one process")
def test_the_command_starts_a_process_for_each_gpu(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 3)
    monkeypatch.setattr(sys, "orig_argv", ["python", "-c", "import os; os.mkdir(os.environ['LOCAL_RANK'])"])
    assert cli("train", "clips", "--out", "run")[0] == 0
    assert sorted(path.name for path in tmp_path.glob("?")) == ["0", "1", "2"]
