"""One evaluation: models, labelled videos and a protocol of clips and crops."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import Any

from rich.console import Console
from rich.progress import track

from keras_action.clip_spec import ClipSpec
from keras_action.data.transforms import CROP_COUNTS
from keras_action.data.video_set import VideoSet
from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike
from keras_action.inference.classifier import open_classifier
from keras_action.inference.evaluation.members import Member, shared_classes, shares
from keras_action.inference.evaluation.result import PREDICTIONS, Evaluation
from keras_action.inference.evaluation.views import ViewAverager, decoded
from keras_action.inference.resizing import open_at_size, uncropped
from keras_action.inference.windows.sliding import is_long

MAX_CLIPS = 100


def evaluate(
    model: Any,
    data: VideoSet | PathLike,
    *,
    clips: int = 1,
    crops: int = 1,
    size: int | None = None,
    weights: Sequence[float] | None = None,
    batch_size: int = 4,
    skip_bad: bool = False,
    out: PathLike | None = None,
    verbose: bool = True,
    **list_options: Any,
) -> Evaluation:
    """Score a model on labelled videos. The probabilities of all views, and of all models, are averaged.

    Args:
        model: A Keras model, a `.keras` file, a run's directory, an export or "name:weights". A list is an ensemble.
        data: The videos, a directory with a folder for each class, or a list file.
        clips: How many clips to spread over each video.
        crops: 1 is the centre, 3 span the whole frame, and 10 are the corners and the centre, and their mirror images.
        size: The crop's shorter side, in place of the model's own. Not for exports.
        weights: Of the models in an ensemble. By default they are equal.
        batch_size: How many views the model takes at once.
        skip_bad: Whether to leave out, with a warning, the videos that cannot be opened.
        out: A directory for `Evaluation.save`.
        verbose: Whether to show progress on a terminal's stderr.
        **list_options: `root`, `classes`, `subset` and the others of `VideoSet.from_list`.
    """
    models = list(model) if isinstance(model, list | tuple) else [model]
    if not models:
        raise UsageError("the list of models is empty; give at least one")
    if crops not in CROP_COUNTS:
        raise UsageError(f"crops must be 1, 3 or 10, not {crops}")
    if not 1 <= clips <= MAX_CLIPS or batch_size < 1:
        raise UsageError(f"clips must be from 1 to {MAX_CLIPS} and batch_size positive, not {clips} and {batch_size}")
    model_shares = shares(weights, len(models))
    members = [one if isinstance(one, Member) else _open(one, size) for one in models]
    classifiers = [member.classifier for member in members]
    if crops == 3:
        classifiers = [replace(one, spec=uncropped(one.spec)) for one in classifiers]
    spec = classifiers[0].spec
    videos, skipped = _open_videos(data, spec, skip_bad, list_options)
    batch_size = min(batch_size, len(videos) * clips * crops)
    classes = shared_classes(members, videos, batch_size)
    videos = videos.matched_to(classes[0])
    _warn_of_misfits(videos, spec, crops)
    if out is not None:
        _require_writable(Path(out), data)

    averagers = [ViewAverager(one, len(videos), clips * crops, batch_size) for one in classifiers]
    console = Console(stderr=True)
    shown = verbose and (console.is_interactive or console.is_jupyter)
    stream = decoded(videos, [one.spec for one in classifiers], clips)
    for footage in track(stream, "evaluating", len(videos), console=console, transient=True, disable=not shown):
        for averager, part in zip(averagers, footage, strict=True):
            for view in part.views(crops):
                averager.add(view)
    combined: Any = sum(
        share * averager.means[:, [own.index(name) for name in classes[0]]]
        for share, averager, own in zip(model_shares, averagers, classes, strict=True)
    )

    settings = {
        "models": [member.name for member in members],
        "weights": model_shares.tolist(),
        "data": os.fspath(data) if not isinstance(data, VideoSet) else None,
        "clips": clips,
        "crops": crops,
        "sizes": [min(one.spec.crop) for one in classifiers],
        "skipped": skipped,
    }
    result = Evaluation(videos, combined, spec, settings, members[0].history() if len(models) == 1 else {})
    if out is not None:
        result.save(out)
    return result


def _open(model: Any, size: int | None) -> Member:
    return Member(model, open_classifier(model) if size is None else open_at_size(model, size))


def _open_videos(
    data: VideoSet | PathLike, spec: ClipSpec, skip_bad: bool, options: dict[str, Any]
) -> tuple[VideoSet, list[str]]:
    videos = VideoSet.open(data, ("val", "test"), **{"multi_label": spec.multi_label or None, **options})
    if not spec.multi_label and (odd := next((video for video in videos if len(video.labels) != 1), None)):
        raise UsageError(
            f"{odd} has {len(odd.labels)} labels, and the model picks exactly one class; give each video one label"
        )
    if not any(video.labels for video in videos):
        raise UsageError(f"{data}: no video has a label; add them, or use `predict`")
    if not skip_bad:
        if errors := videos.unreadable():
            raise VideoError("\n".join([*errors, "mend these, or leave them out with --skip-bad"]))
        return videos, []
    videos, errors = videos.without_unreadable()
    for error in errors:
        warnings.warn(f"left out {error}", stacklevel=3)
    return videos, errors


def _warn_of_misfits(videos: VideoSet, spec: ClipSpec, crops: int) -> None:
    sided = re.compile(r"(?<![a-z])(left|right)(?![a-z])|clockwise", re.IGNORECASE)
    if crops == 10 and (name := next(filter(sided.search, videos.class_names), None)):
        warnings.warn(f"half of 10 crops are mirrored, which turns the class {name!r} around; use 3", stacklevel=3)
    if spec.clip_seconds and is_long(spec, median(info.duration for info in videos.probe())):
        warnings.warn(
            f"most videos are many times longer than the model's training clips of {spec.clip_seconds:.3g} s, "
            "and each is scored as one clip; give a list with the start and end of each action",
            stacklevel=3,
        )


def _require_writable(out: Path, data: VideoSet | PathLike) -> None:
    """Now, and not after hours of work."""
    if not isinstance(data, VideoSet) and Path(data).resolve() == (out / PREDICTIONS).resolve():
        raise UsageError(f"{data} would be replaced by the predictions; choose another directory to write to")
    out.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=out).close()
