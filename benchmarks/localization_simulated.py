"""The localizer's ablation on simulated features with THUMOS14's timing. It says nothing about real video.

    python benchmarks/localization_simulated.py DATA/thumos14/ground_truth.json
    python benchmarks/localization_simulated.py DATA/thumos14/ground_truth.json --dev --seeds 0 --set width=64

With --dev, a quarter of the training videos is held out and the test videos are not scored: choose settings that way.
"""

import argparse
import json
import statistics
import sys
import time
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

sys.path.insert(0, str(Path(__file__).parent.parent))
from keras_action.localization import Features, Localizer, LocalizerRecipe, Outputs, read_annotations, score
from keras_action.localization.batches import padded
from keras_action.localization.fitting import fit
from reference.simulated_features import simulate


def attention_auc(localizer: Localizer, videos: dict[str, Features], truth: dict) -> float:
    """How well the worse stream's attention ranks action above the rest. Below 0.5, it is upside down."""
    inside, attention = [], []
    for name, features in videos.items():
        middles = features.times.mean(1)
        inside.append(np.any([(middles >= s.start) & (middles < s.end) for s in truth[name]], 0))
        packed = localizer.model.predict_on_batch(padded([features], 1))[0, :, : len(features)]
        attention.append(Outputs.unpack(packed, len(localizer.class_names)).attention)
    return min(roc_auc_score(np.concatenate(inside), stream) for stream in np.concatenate(attention, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ground_truth", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--full-only", action="store_true", help="skip the model without the temporal module")
    parser.add_argument("--set", nargs="*", default=[], help="recipe settings, as lines of TOML")
    args = parser.parse_args()

    everything = list(simulate(json.loads(args.ground_truth.read_bytes())["database"]))
    train, test = ([video for video in everything if video.subset == subset] for subset in ("train", "test"))
    if args.dev:
        train, test = [video for number, video in enumerate(train) if number % 4], train[::4]
    segments = read_annotations(args.ground_truth).segments
    truth = {video.name: segments[video.name] for video in test}
    scored = {video.name: Features.evenly(video.rgb, video.flow) for video in test}
    classes = sorted({label for video in train for label in video.labels})

    def trained(**settings: object) -> Localizer:
        recipe = LocalizerRecipe(**tomllib.loads("\n".join(args.set)), **settings)
        features = [Features.evenly(video.rgb, video.flow) for video in train]
        return Localizer(fit(features, [video.labels for video in train], classes, recipe)[0])

    results: dict[str, list[dict[float, float]]] = {}
    for seed in args.seeds:
        started = time.process_time()
        full = trained(seed=seed)
        # No gradient reaches the base module from the subspaces, so it is what training it alone gives.
        rows = {"base module alone": replace(full, subspaces=False)}
        if not args.full_only:
            rows["scoring on the action subspace"] = trained(seed=seed, temporal_residual=False)
        rows["with the temporal residual module"] = full
        for row, localizer in rows.items():
            found = {name: localizer.timeline(features).ranked() for name, features in scored.items()}
            results.setdefault(row, []).append(score(truth, found).mean)
        figures = {row: round(100 * statistics.fmean(runs[-1].values()), 1) for row, runs in results.items()}
        auc, seconds = attention_auc(full, scored, truth), time.process_time() - started
        print(
            json.dumps({"seed": seed, **figures, "attention AUC": round(auc, 3), "seconds": round(seconds)}), flush=True
        )

    print("\n| | 0.1 | 0.3 | 0.5 | 0.7 | average, 0.1 to 0.7 | by seed |\n|---|---|---|---|---|---|---|")
    for row, runs in results.items():
        averages = [100 * statistics.fmean(run.values()) for run in runs]
        cells = [100 * statistics.fmean(run[threshold] for run in runs) for threshold in (0.1, 0.3, 0.5, 0.7)]
        by_seed = ", ".join(f"{average:.1f}" for average in averages)
        print(f"| {row} | {' | '.join(f'{cell:.1f}' for cell in [*cells, statistics.fmean(averages)])} | {by_seed} |")


if __name__ == "__main__":
    main()
