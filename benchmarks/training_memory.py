"""Peak memory of training with and without the settings that save it, each in a new process on the CPU.

KERAS_BACKEND=torch python benchmarks/training_memory.py --model tsm_resnet50 --size 112 --batch-size 8
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

WAYS = {"plain": {}, "rematerialize": {"rematerialize": True}, "accumulate": {"accumulation_steps": 4}}


class UpdatedError(Exception):
    """Ends the run before its checkpoint, which takes memory of its own."""


def peak_megabytes(args, way):
    """Before and after one update on made-up videos, from random weights, so with live norms."""
    import keras_action as ka
    from keras_action.demo.footage import write_dataset
    from keras_action.training.checkpoint import Checkpoint

    peaks = []

    def note(*_, **__):
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        if len(peaks) == 2:
            raise UpdatedError

    Checkpoint.on_train_begin = Checkpoint.on_epoch_end = note
    with tempfile.TemporaryDirectory() as folder, suppress(UpdatedError):
        for part, count, seed in (("train", args.batch_size // 4, 0), ("val", 1, 1)):
            write_dataset(Path(folder, part), count, np.random.default_rng(seed))
        settings = {"model": args.model, "size": args.size, "batch_size": args.batch_size, **WAYS[way]}
        paths = [Path(folder, part) for part in ("train", "val")]
        ka.train(*paths, out=Path(folder, "run"), weights="none", epochs=1, verbose=False, **settings)
    return peaks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="tsm_resnet50")
    parser.add_argument("--size", type=int, default=112)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    args = parser.parse_args()
    os.environ["MALLOC_MMAP_THRESHOLD_"] = "65536"  # so that freed tensors leave the process
    for way in args.ways:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            before, after = pool.apply(peak_megabytes, (args, way))
        print(f"{way:<15}{after:>7.0f} MB, of which {after - before:.0f} MB for the update", flush=True)
