"""TSM-ResNet-18 fine-tuned by a plain PyTorch loop with decord, with the settings that `keras-action train` picks.

python benchmarks/plain_loop.py DATA WEIGHTS --out DIR
"""

import argparse
import json
import math
import os
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from contenders import synthetic
from torch.nn import functional as F

from reference import baseline

SEGMENTS, BATCH_SIZE, RATE, HEAD_RATE, WARMUP = 8, 8, 1e-4, 1e-3, 0.15


class Clips(torch.utils.data.Dataset):
    def __init__(self, folder, size, training):
        classes = sorted(folder.iterdir())
        self.files = [(path, label) for label, place in enumerate(classes) for path in sorted(place.iterdir())]
        self.classes, self.size, self.training = len(classes), size, training

    def __len__(self):
        return len(self.files)

    def __getitem__(self, number):
        from decord_clips import read_clip

        path, label = self.files[number]
        rng = np.random.default_rng(torch.randint(2**31, ()).item()) if self.training else None
        clip = read_clip(path, self.size, SEGMENTS, rng=rng, flip=False)
        return torch.from_numpy((clip - synthetic.MEAN) / synthetic.STD).permute(0, 3, 1, 2), label


def logits_of(state, clips, training):
    net = baseline.Net(state, SEGMENTS)  # batch norm is frozen, as it is in `train` at this batch size
    x = net.stem(clips.flatten(0, 1), "conv1", "bn1")
    for stage in (1, 2, 3, 4):
        for key, stride in net.blocks(f"layer{stage}", min(stage, 2)):
            branch = net.conv_bn(baseline.temporal_shift(net, x), f"{key}.conv1", f"{key}.bn1", stride).relu_()
            if f"{key}.downsample.0.weight" in state:
                x = net.conv_bn(x, f"{key}.downsample.0", f"{key}.downsample.1", stride)
            x = net.conv_bn(branch, f"{key}.conv2", f"{key}.bn2").add_(x).relu_()
    features = net.clips(F.dropout(x.mean((2, 3)), 0.5, training)).mean(1)
    return F.linear(features, state["fc.weight"], state["fc.bias"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "weights", "--out"):
        parser.add_argument(name, type=Path)
    for name, default in (("--size", 112), ("--epochs", 8), ("--seed", 0)):
        parser.add_argument(name, type=int, default=default)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    train, val = (
        torch.utils.data.DataLoader(
            Clips(args.data / part, args.size, part == "train"), BATCH_SIZE, part == "train", num_workers=os.cpu_count()
        )
        for part in ("train", "val")
    )

    state, classes = safetensors.torch.load_file(args.weights, device), train.dataset.classes
    kernels = [value.requires_grad_() for value in state.values() if value.ndim == 4]
    head = {"fc.weight": 0.01 * torch.randn(classes, 512), "fc.bias": torch.zeros(classes)}
    state |= {key: value.to(device).requires_grad_() for key, value in head.items()}
    optimizer = torch.optim.AdamW(
        [{"params": kernels}, {"params": [state[key] for key in head], "lr": HEAD_RATE}], RATE
    )
    total = args.epochs * len(train)

    def rate_share(step):
        progress = max(step / total - WARMUP, 0) / (1 - WARMUP)
        return min((step + 1) / (WARMUP * total), 1) * (1 + math.cos(math.pi * progress)) / 2

    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rate_share)
    args.out.mkdir()
    for _ in range(args.epochs):
        for clips, labels in train:
            optimizer.zero_grad()
            F.cross_entropy(logits_of(state, clips.to(device), True), labels.to(device)).backward()
            optimizer.step()
            schedule.step()
        with torch.no_grad():
            right = sum((logits_of(state, x.to(device), False).argmax(1).cpu() == y).sum().item() for x, y in val)
        torch.save({"model": state, "optimizer": optimizer.state_dict()}, args.out / "checkpoint.pth")
    (args.out / "metrics.json").write_text(json.dumps({"top1": right / len(val.dataset)}))


if __name__ == "__main__":
    main()
