"""The commands that find when actions happen in long videos."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from keras_action.backend import use_fast_training_kernels
from keras_action.cli.check import Root
from keras_action.cli.console import load_keras, printable, tell
from keras_action.errors import UsageError

if TYPE_CHECKING:
    from keras_action.localization import Segment

app = typer.Typer(help="Find when actions happen in long videos, from video-level labels.", rich_markup_mode=None)

Model = Annotated[str | None, Option(help="A zoo name (from ImageNet), name:weights, a .keras file or a run.")]
FlowModel = Annotated[str | None, Option(help="Likewise for flow. By default, MODEL's own or an ImageNet network.")]
Segments = Annotated[int | None, Option(help="Places in each snippet that a named model looks at.")]
Size = Annotated[int | None, Option(help="The side of a named model's crop, in pixels.")]
Snippet = Annotated[float | None, Option(help="The length of a snippet. By default, 0.64.")]
Recipe = Annotated[Path | None, Option(help="A TOML file of settings, which options override.")]
Subset = Annotated[str | None, Option(help="Which subset of a list or of ActivityNet's JSON to take.")]


@app.command()
def extract(
    videos: Annotated[list[Path], Argument(help="Video files, folders of them, or lists.")],
    out: Annotated[Path, Option(help="The features' directory. Run again to go on where it stopped.")],
    model: Model = None,
    flow_model: FlowModel = None,
    segments: Segments = None,
    size: Size = None,
    snippet_seconds: Snippet = None,
    shard: Annotated[str, Option(help="2/4 takes the second of four shares of the videos.")] = "1/1",
    recipe: Recipe = None,
    root: Root = None,
    subset: Subset = None,
) -> None:
    """Write RGB and flow features for each snippet of each video."""
    number, _, count = shard.partition("/")
    if not (number.isdecimal() and count.isdecimal()):
        raise UsageError(f"--shard {shard}: not a share; write it like 2/4")
    load_keras()
    from keras_action.localization import extract

    result = extract(
        videos,
        out,
        shard=(int(number), int(count)),
        root=root,
        subset=subset,
        recipe=recipe,
        model=model,
        flow_model=flow_model,
        segments=segments,
        size=size,
        snippet_seconds=snippet_seconds,
    )
    print(printable(f"{out} has the features of {len(result.done)} of these {len(result.done + result.errors)} videos"))
    _exit_on(result.errors)


@app.command()
def train(
    data: Annotated[Path, Argument(help="A CSV of video,labels and maybe start,end; or ActivityNet's JSON.")],
    out: Annotated[Path, Option(help="The run's directory.")],
    features: Annotated[Path | None, Option(help="A directory from `extract`, or of I3D features.")] = None,
    model: Model = None,
    flow_model: FlowModel = None,
    segments: Segments = None,
    size: Size = None,
    snippet_seconds: Snippet = None,
    recipe: Recipe = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    seed: int | None = None,
    root: Root = None,
    subset: Subset = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a finished run in OUT.")] = False,
) -> None:
    """Learn when actions happen from labels that only say what is in each video."""
    use_fast_training_kernels()
    load_keras()
    from keras_action.localization import train

    localizer = train(
        data,
        out=out,
        features=features,
        root=root,
        subset=subset,
        recipe=recipe,
        overwrite=overwrite,
        model=model,
        flow_model=flow_model,
        segments=segments,
        size=size,
        snippet_seconds=snippet_seconds,
        epochs=epochs,
        batch_size=batch_size,
        seed=seed,
    )
    print(printable(f"Saved a localizer of {', '.join(localizer.class_names)} in {out}"))


@app.command()
def predict(
    localizer: Annotated[Path, Argument(help="The directory that `localize train` wrote.")],
    videos: Annotated[list[Path] | None, Argument(help="Files, folders or lists. By default, all --features.")] = None,
    format: Annotated[str | None, Option(help="table, csv, json or vtt. By default, what --out ends in.")] = None,
    out: Annotated[Path | None, Option(help="The file to write. For WebVTT of several videos, a directory.")] = None,
    timeline: Annotated[Path | None, Option(help="A picture to write. For several videos, a directory.")] = None,
    ranked: Annotated[
        bool | None, Option("--ranked/--confident", help="Every candidate, for `score`, is the default for JSON alone.")
    ] = None,
    min_score: Annotated[float | None, Option(min=0, max=1, help="The least for a confident segment: 0.5.")] = None,
    features: Annotated[Path | None, Option(help="A directory of features to use and add to.")] = None,
    root: Root = None,
    subset: Subset = None,
) -> None:
    """Say when each action happens in each video."""
    from keras_action.localization.formats import FORMATS, format_of, write_segments

    format = format_of(out, format)
    if out and out.resolve() in [path.resolve() for path in videos or ()]:
        raise UsageError(f"{out} is an input too; choose another file to write")
    if ranked and min_score is not None:
        raise UsageError("--ranked gives every candidate; leave it out, or --min-score")
    ranked = format == "json" and min_score is None if ranked is None else ranked
    load_keras()
    from keras_action.localization.prediction import Prediction
    from keras_action.localization.timeline import MIN_SCORE

    prediction = Prediction(localizer, videos or [], features, root, subset)
    least = MIN_SCORE if min_score is None else min_score
    picture_of = _one_for_each(timeline, prediction.videos, ".png", "--timeline") if timeline else None
    if format == "vtt" and len(prediction.videos) > 1 and not out:
        raise UsageError("WebVTT is about one video; give a directory for the files with --out")
    subtitles_of = _one_for_each(out, prediction.videos, ".vtt", "--out") if out and format == "vtt" else None

    found: dict[str, list[Segment]] = {}
    for video, seen in prediction:
        found[video] = seen.ranked() if ranked else seen.confident(least)
        if picture_of:
            seen.picture(video, least).save(picture_of(video))
        if subtitles_of:
            write_segments({video: found[video]}, subtitles_of(video), format)
    if found and not out:
        text = FORMATS[format](found)
        print(printable(text) if format == "table" or sys.stdout.isatty() else text, end="")
    elif found and out and not subtitles_of:
        write_segments(found, out, format)
    _exit_on(prediction.errors)


@app.command()
def score(
    ground_truth: Annotated[Path, Argument(help="ActivityNet JSON, a CSV, or a directory of THUMOS14's text files.")],
    detections: Annotated[Path, Argument(help="ActivityNet JSON or a CSV, with scores.")],
    thresholds: Annotated[str, Option(help="IoUs, as 0.3,0.5 or as first:step:last.")] = "0.1:0.1:0.7",
    subset: Annotated[str | None, Option(help="By default, every subset of which a video has detections.")] = None,
    per_class: Annotated[bool, Option("--per-class", help="Also give each class's average precision.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print all figures as JSON, from 0 to 1.")] = False,
) -> None:
    """Give the mean average precision of detections, in percent."""
    from keras_action.localization.metrics import parse_thresholds, score

    scores = score(ground_truth, detections, parse_thresholds(thresholds), subset)
    if as_json:
        figures = {"videos": scores.videos, "average": scores.average, "mAP": scores.mean, "classes": scores.by_class}
        print(json.dumps(figures, indent=2))
    else:
        print(printable(scores.table(per_class)))


def _one_for_each(target: Path, videos: list[str], suffix: str, option: str) -> Callable[[str], Path]:
    """`target` is the file for a single video or, with no suffix, the directory for any number."""
    from keras_action.localization.names import short_names

    if target.suffix and not target.is_dir():
        if len(videos) > 1:
            raise UsageError(f"{option} {target}: each of {len(videos)} videos gets a file; give a directory")
        return lambda video: target
    names = dict(zip(videos, short_names(videos), strict=True))
    return lambda video: target / (names[video].replace("/", "_") + suffix)


def _exit_on(errors: list[str]) -> None:
    for error in errors:
        tell(f"error: {error}")
    if errors:
        sys.exit(1)
