"""Inference and a training step on each backend, beside the authors' PyTorch, on a CPU or a GPU.

    python benchmarks/speed.py [--models tea_resnet50] [--batch 8] [--size 112] [--segments 16] [--bfloat16]

Each contender lives in its own process, and they take turns, so that noise falls on all alike. A contender is a
backend or "baseline", with "+onednn" for TensorFlow's oneDNN kernels or "+compile" for torch.compile or XLA.
"""

import argparse
import multiprocessing
import resource
import shutil
import statistics
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from contenders import peak_gpu_bytes, steps_of, synthetic

WORK = ("inference", "training")
ON_CPU = ("tensorflow", "tensorflow+onednn", "jax", "torch")
ON_GPU = ("baseline+compile", "tensorflow", "jax", "torch", "torch+compile")
HEADER = "| model | runs on | inference | training step | device | its peak memory | warm-up |\n" + "|---" * 7 + "|"


class Row(NamedTuple):
    """`seconds` and `speed_up` have an entry for each of `WORK`. `warm_up` is the processor time of the first steps."""

    model: str
    contender: str
    seconds: dict[str, float]
    speed_up: dict[str, float]
    device: str
    gigabytes: float
    warm_up: float

    def __str__(self):
        steps = " | ".join(f"{self.seconds[work]:.3f} s, {self.speed_up[work]:.2f}x" for work in WORK)
        costs = f"{self.device} | {self.gigabytes:.1f} GB | {self.warm_up:.0f} s"
        return f"| {self.model} | {self.contender} | {steps} | {costs} |"


def serve(pipe, contender, name, weights, args):
    frames = args.segments * (5 if name.startswith("tdn") else 1)
    clips, labels = synthetic.clip(args.batch, frames, args.size, args.size), np.arange(args.batch) % 174
    steps, device = steps_of(contender, name, weights, clips, labels, args)
    started = time.process_time()
    for step in steps.values():
        step()
    warm_up = time.process_time() - started
    for step in steps.values():  # TensorFlow may trace a second time
        step()
    pipe.send(None)
    while work := pipe.recv():
        started = time.perf_counter()
        steps[work]()
        pipe.send(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 if device == "cpu" else peak_gpu_bytes(contender)
    pipe.send((device, peak / 1e9, warm_up))


def start(name, weights, args):
    """A pipe to each contender, once all have compiled."""
    context, pipes = multiprocessing.get_context("spawn"), {}
    compiling = [contender for contender in args.backends if contender.startswith(("tensorflow", "jax"))]
    for contender in ("baseline", *sorted(args.backends, key=compiling.__contains__)):
        pipes[contender], theirs = context.Pipe()
        context.Process(target=serve, args=(theirs, contender, name, weights, args), daemon=True).start()
        theirs.close()
        if contender not in compiling:
            pipes[contender].poll(None)  # PyTorch's threads spin, so it warms up before the next one starts
    for pipe in pipes.values():
        pipe.recv()
    return pipes


def compare(name, pipes, rounds):
    seconds = {(contender, work): [] for contender in pipes for work in WORK}
    for _ in range(rounds):
        for work in WORK:
            for contender, pipe in pipes.items():
                time.sleep(0.1)  # lets the last contender's threads stop spinning
                pipe.send(work)
                seconds[contender, work].append(pipe.recv())

    for contender, pipe in pipes.items():
        pipe.send(None)
        medians = {work: statistics.median(seconds[contender, work]) for work in WORK}
        ratios = {work: np.median(np.divide(seconds["baseline", work], seconds[contender, work])) for work in WORK}
        yield Row(name, contender, medians, ratios, *pipe.recv())


def rows(**options):
    """A `Row` for each model and contender. The options are those of the command line, with the same defaults."""
    args = argparse.Namespace(**vars(parser().parse_args([])) | options)
    for name in args.models:
        with tempfile.TemporaryDirectory() as scratch:
            weights = Path(scratch, "weights.safetensors")
            safetensors.numpy.save_file(synthetic.checkpoint(name), weights)
            yield from compare(name, start(name, weights, args), args.rounds)


def parser():
    gpu = bool(shutil.which("nvidia-smi"))
    installed = [c for c in (ON_GPU if gpu else ON_CPU) if find_spec(c.split("+")[0].replace("baseline", "torch"))]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", nargs="+", default=["tea_resnet50", "tdn_resnet50"])
    parser.add_argument("--backends", nargs="+", default=installed)
    for option, default in (("batch", 8 if gpu else 1), ("size", 224), ("segments", 8), ("rounds", 30 if gpu else 5)):
        parser.add_argument(f"--{option}", type=int, default=default)
    parser.add_argument("--bfloat16", action=argparse.BooleanOptionalAction, default=gpu)
    return parser


if __name__ == "__main__":
    args = parser().parse_args()
    precision = "bfloat16" if args.bfloat16 else "float32"
    print(f"Batches of {args.batch}, {args.segments} segments at {args.size}×{args.size}, in {precision}\n\n{HEADER}")
    for row in rows(**vars(args)):
        print(row, flush=True)
