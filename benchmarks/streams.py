"""Average pooling against VLAD, and RGB against flow and both, on the surveillance fights data.

    python benchmarks/streams.py DATA [--seeds 0 1 2] [--out DIR]

DATA holds train/ and val/. All models are ResNet-18 on 4 segments at size 112, and start from ImageNet.
"frozen" trains the classifier alone. "tuned" trains a whole averaging network for 6 epochs, and then gives it a VLAD
head in two stages, with 3 epochs in the second. Finished runs in DIR are not trained again.
"""

import argparse
import os
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # as `keras-action train` does
import keras

import keras_action as ka

MODELS = {"average": "tsn_resnet18", "vlad": "actionvlad_resnet18"}


def compare(data: Path, out: Path, seed: int):
    """Yields (backbone, pooling, input, top-1)."""
    val = ka.data.VideoSet.from_folder(data / "val")

    def trained(name: str, pooling: str, **settings) -> keras.Model:
        if not (out / name / "model.keras").exists():
            shared = {"model": MODELS[pooling], "size": 112, "segments": 4, "seed": seed, "validate_every": 99}
            ka.train(data / "train", val, out=out / name, **shared, **settings)
        return keras.saving.load_model(out / name / "model.keras")

    def top1(model: keras.Model) -> float:
        return ka.evaluate(model, val).metrics["top1"]

    frozen = {"epochs": 0, "head_epochs": 20}
    for backbone, pooling in (("tuned", "average"), ("tuned", "vlad"), ("frozen", "average"), ("frozen", "vlad")):
        models = {}
        for stream in ("rgb", "flow"):
            tuned = {"average": {"epochs": 6}, "vlad": {"epochs": 3, "weights": out / f"tuned-average-{stream}"}}
            settings = frozen if backbone == "frozen" else tuned[pooling]
            models[stream] = trained(f"{backbone}-{pooling}-{stream}", pooling, modality=stream, **settings)
            yield backbone, pooling, stream, top1(models[stream])
        yield backbone, pooling, "late", top1(ka.zoo.late_fusion(**models))
    for fusion in ("concat", "early"):
        yield "frozen", "vlad", fusion, top1(trained(fusion, "vlad", modality="both", fusion=fusion, **frozen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()

    scores = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for seed in args.seeds:
            for *row, top1 in compare(args.data, (args.out or Path(scratch)) / str(seed), seed):
                print(seed, *row, f"{top1:.3f}", flush=True)
                scores[tuple(row)].append(100 * top1)
    print("\n| backbone | pooling | input | top-1 by seed | mean |\n|---|---|---|---|---|")
    for row, values in scores.items():
        print("|", " | ".join([*row, ", ".join(f"{x:.1f}" for x in values), f"{statistics.mean(values):.1f}"]), "|")


if __name__ == "__main__":
    main()
