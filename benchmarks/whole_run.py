"""The whole of `keras-action train`, from process start to exit, against a plain PyTorch loop with decord.

    python benchmarks/whole_run.py DATA [--epochs 8] [--size 112] [--seed 0]

DATA holds train/ and val/. All train TSM-ResNet-18 from ImageNet, and score and save after each epoch. They take turns
of a few seconds while the others are stopped, so that noise falls on all alike. Ours start with an empty frame cache.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from keras_action.weights import published

TURN_SECONDS = 5
HEADER = "| run | time | top-1 | most memory at the end of a turn |\n|---|---|---|---|"
RECIPES = {"train": "", "train, with trained_stages = 2": "trained_stages = 2"}


class Row(NamedTuple):
    name: str
    seconds: float
    speed_up: float
    top1: float
    gigabytes: float

    def __str__(self):
        time = f"{self.seconds:.0f} s, {self.speed_up:.2f}x"
        return f"| {self.name} | {time} | {100 * self.top1:.1f} | {self.gigabytes:.1f} GB |"


class Contender:
    def __init__(self, name, command, out):
        self.name, self.out, self.seconds, self.peak = name, out, 0.0, 0
        environment = {**os.environ, "KERAS_ACTION_CACHE": f"{out}.cache"}
        self.process = subprocess.Popen([*map(str, command), "--out", out], env=environment, stdout=2, process_group=0)
        self.signal(signal.SIGSTOP)

    def signal(self, number):
        if self.process.returncode is None:
            os.killpg(self.process.pid, number)

    def take_turn(self):
        started = time.perf_counter()
        self.signal(signal.SIGCONT)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(TURN_SECONDS)
        self.signal(signal.SIGSTOP)
        self.seconds += time.perf_counter() - started
        if self.process.returncode:
            sys.exit(f"{self.name} failed")
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self.process.pid)
            self.peak = max(self.peak, sum(part.memory_full_info().pss for part in (parent, *parent.children())))


def rows(data, size=112, epochs=8, seed=0):
    settings = ["--size", size, "--epochs", epochs, "--seed", seed]
    plain = [sys.executable, Path(__file__).with_name("plain_loop.py"), data, published.RESNET[18].fetch()]
    ours = [Path(sys.executable).with_name("keras-action"), "train", data / "train", "--val", data / "val"]
    with tempfile.TemporaryDirectory() as scratch:
        runs = [Contender("plain PyTorch loop", [*plain, *settings], Path(scratch, "plain"))]
        try:
            for number, (name, text) in enumerate(RECIPES.items()):
                (recipe := Path(scratch, f"{number}.toml")).write_text(f'model = "tsm_resnet18"\n{text}')
                runs.append(Contender(name, [*ours, "--recipe", recipe, *settings], recipe.with_suffix("")))
            while running := [run for run in runs if run.process.returncode is None]:
                min(running, key=lambda run: run.seconds).take_turn()
        finally:
            for run in runs:
                run.signal(signal.SIGKILL)
        for run in runs:
            top1 = json.loads((run.out / "metrics.json").read_text())["top1"]
            yield Row(run.name, run.seconds, runs[0].seconds / run.seconds, top1, run.peak / 1e9)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    for option in ("--size", "--epochs", "--seed"):
        parser.add_argument(option, type=int, default=argparse.SUPPRESS)
    print(HEADER, *rows(**vars(parser.parse_args())), sep="\n")
