"""A training step of the ActionVLAD layer, against the broadcast form that builds positions × K × D.

    python benchmarks/vlad.py [--backends tensorflow jax torch] [--batch 4]

The input is 25×14×14×512 and K is 64. A step gives the gradients of the weights and of the input. The two forms take
turns, and memory is measured in a process of its own: the peak during a step, less what was held just before it.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path


def make_step(form: str, batch: int):
    import keras
    import numpy as np
    from keras import ops

    from keras_action.layers import ActionVLAD

    class Broadcast(ActionVLAD):
        def call(self, features):
            x = self.descriptors(features)
            shares = ops.softmax(ops.matmul(x, self.kernel) + self.bias)
            residuals = ops.sum(shares[..., None] * (x[:, :, None] - self.centers), axis=1)
            return ops.normalize(ops.reshape(ops.normalize(residuals), (batch, -1)))

    rng = np.random.default_rng(0)
    x = ops.convert_to_tensor(rng.standard_normal((batch, 25, 14, 14, 512), "float32"))
    direction = ops.convert_to_tensor(rng.standard_normal((batch, 64 * 512), "float32"))
    layer = (ActionVLAD if form == "ours" else Broadcast)(variant="released")
    layer.build(x.shape)
    backend = keras.backend.backend()
    if backend == "jax":
        import jax

        gradient = jax.jit(jax.grad(lambda w, x: (layer.stateless_call(w, [], x)[0] * direction).sum(), (0, 1)))
        return lambda: jax.block_until_ready(gradient([w.value for w in layer.weights], x))
    if backend == "torch":
        import torch

        leaves = [x.requires_grad_(), *(w.value for w in layer.weights)]
        return lambda: torch.autograd.grad(layer(x), leaves, direction)[-1].cpu()
    import tensorflow as tf

    @tf.function
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            output = layer(x)
        return tape.gradient(output, [x, *layer.weights], direction)

    return lambda: gradient(x)[-1].numpy()


def megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def measure_memory(form: str, batch: int) -> float:
    """Of the first step, so compilation counts, and no allocator has kept anything from an earlier one."""
    step = make_step(form, batch)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = megabytes("VmRSS")
    step()
    return megabytes("VmHWM") - before


def measure_time(batch: int, rounds: int = 3) -> dict[str, float]:
    steps = {form: make_step(form, batch) for form in ("ours", "broadcast")}
    times = {form: [] for form in steps}
    for _ in range(rounds + 1):
        for form, step in steps.items():
            started = time.perf_counter()
            step()
            times[form].append(time.perf_counter() - started)
    return {form: statistics.median(seconds[1:]) for form, seconds in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--backends", nargs="+", default=["tensorflow", "jax", "torch"])
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--job", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.job:
        print(json.dumps(measure_time(args.batch) if args.job == "time" else measure_memory(args.job, args.batch)))
        return

    print("| backend | step | broadcast form | ratio | memory | broadcast form |\n|---|---|---|---|---|---|")
    for backend in args.backends:
        command = [sys.executable, __file__, "--batch", str(args.batch), "--job"]
        environment = {**os.environ, "KERAS_BACKEND": backend}
        seconds, ours, broadcast = (
            json.loads(subprocess.check_output([*command, job], env=environment))
            for job in ("time", "ours", "broadcast")
        )
        print(
            f"| {backend} | {1000 * seconds['ours']:.0f} ms | {1000 * seconds['broadcast']:.0f} ms | "
            f"{seconds['broadcast'] / seconds['ours']:.0f}x | {ours:.0f} MB | {broadcast:.0f} MB |"
        )


if __name__ == "__main__":
    main()
