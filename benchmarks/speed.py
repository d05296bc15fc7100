"""Inference and a training step on each backend, beside the authors' PyTorch, on a CPU or a GPU.

    python benchmarks/speed.py [--models tea_resnet50] [--batch 8] [--size 112] [--segments 16] [--bfloat16]

Each contender lives in its own process, and they take turns, so that noise falls on all alike. Both
sides start from the same seeded weights and from a uint8 clip in host memory.
"""

import argparse
import multiprocessing
import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import safetensors.numpy

sys.path.insert(0, str(Path(__file__).parent.parent))
from reference import synthetic

WORK = ("inference", "training")


def baseline_steps(name, weights, clips, labels, args):
    import torch

    from reference import baseline

    device = "cuda" if torch.cuda.is_available() else "cpu"
    state = {key: torch.from_numpy(value).to(device) for key, value in safetensors.numpy.load_file(weights).items()}
    trained = [value.requires_grad_() for key, value in state.items() if key.endswith(("weight", "bias"))]
    optimizer = torch.optim.SGD(trained, 1e-5, 0.9)
    mean, std, targets = (torch.from_numpy(array).to(device) for array in (synthetic.MEAN, synthetic.STD, labels))

    def logits(training):
        frames = ((torch.from_numpy(clips).to(device) - mean) / std).permute(0, 1, 4, 2, 3).contiguous()
        with torch.autocast(device, torch.bfloat16, enabled=args.bfloat16):
            return baseline.MODELS[name](baseline.Net(state, args.segments, training), frames).float()

    def train():
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(logits(True), targets)
        loss.backward()
        optimizer.step()
        loss.item()

    return {"inference": torch.no_grad()(lambda: logits(False).cpu()), "training": train}, device


def keras_steps(name, weights, clips, labels, args):
    import keras

    import keras_action as ka
    from keras_action.training.device import find_device

    keras.config.set_dtype_policy("mixed_bfloat16" if args.bfloat16 else "float32")
    model = ka.zoo.get(name)(weights, num_segments=args.segments, image_size=args.size, dropout=0)
    model.compile(keras.optimizers.SGD(1e-5, 0.9), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    steps = {
        "inference": lambda: model.predict_on_batch(clips),
        "training": lambda: model.train_on_batch(clips, labels),
    }
    return steps, "cuda" if find_device().is_gpu else "cpu"


def serve(pipe, contender, name, weights, args):
    # Contenders share one GPU, so none may reserve it whole.
    os.environ.update(TF_FORCE_GPU_ALLOW_GROWTH="true", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    os.environ["KERAS_BACKEND"], _, onednn = contender.partition("+")
    if onednn:
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
    frames = args.segments * (5 if name.startswith("tdn") else 1)
    clips, labels = synthetic.clip(args.batch, frames, args.size, args.size), np.arange(args.batch) % 174
    steps, device = (baseline_steps if contender == "baseline" else keras_steps)(name, weights, clips, labels, args)
    while work := pipe.recv():
        started = time.perf_counter()
        steps[work]()
        pipe.send(time.perf_counter() - started)
    pipe.send((device, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20))


def compare(name, weights, args):
    context, pipes = multiprocessing.get_context("spawn"), {}
    for contender in ("baseline", *args.backends):
        pipes[contender], theirs = context.Pipe()
        context.Process(target=serve, args=(theirs, contender, name, weights, args), daemon=True).start()
        theirs.close()

    for work in WORK:  # compile and warm up, all at once
        for pipe in pipes.values():
            pipe.send(work)
        for pipe in pipes.values():
            pipe.recv()
    seconds = {(contender, work): [] for contender in pipes for work in WORK}
    for _ in range(args.rounds):
        for work in WORK:
            for contender, pipe in pipes.items():
                time.sleep(0.1)  # lets the last contender's threads stop spinning
                pipe.send(work)
                seconds[contender, work].append(pipe.recv())

    for contender, pipe in pipes.items():
        pipe.send(None)
        device, gigabytes = pipe.recv()
        cells = []
        for work in WORK:
            ratios = np.divide(seconds["baseline", work], seconds[contender, work])
            cells.append(f"{statistics.median(seconds[contender, work]):.3f} s, {np.median(ratios):.2f}x")
        print(f"| {name} | {contender} | {device} | {' | '.join(cells)} | {gigabytes:.1f} GB |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", nargs="+", default=["tea_resnet50", "tdn_resnet50", "tsm_resnet50"])
    parser.add_argument("--backends", nargs="+", default=["tensorflow", "tensorflow+onednn", "jax", "torch"])
    for option, default in (("batch", 1), ("size", 224), ("segments", 8), ("rounds", 3)):
        parser.add_argument(f"--{option}", type=int, default=default)
    parser.add_argument("--bfloat16", action="store_true")
    args = parser.parse_args()

    print(f"{args.batch} x {args.segments} x {args.size} x {args.size} on {os.cpu_count()} cores\n")
    print("| model | runs on | device | inference | training step | peak host memory |\n|---|---|---|---|---|---|")
    for name in args.models:
        with tempfile.TemporaryDirectory() as scratch:
            weights = Path(scratch, "weights.safetensors")
            safetensors.numpy.save_file(synthetic.checkpoint(name), weights)
            compare(name, weights, args)


if __name__ == "__main__":
    main()
