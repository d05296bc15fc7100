"""The commands that ask a classifier about videos."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keras_action.cli.check import Background, Classes, Data, Root, Subset
from keras_action.cli.console import load_keras, open_quietly, tell
from keras_action.errors import UsageError, VideoError

_MODEL = "A .keras file, a run's directory, an export or name:weights."
_WINDOW = (
    "Judge in windows this long, or 0 for one clip. By default, a long video gets windows like the training clips."
)
Model = Annotated[str, Argument(help=_MODEL)]


def predict(
    model: Model,
    videos: Annotated[list[Path], Argument(help="Video files.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON list.")] = False,
    top: Annotated[int, Option(min=1, help="How many classes to give for each video.")] = 5,
    window: Annotated[float | None, Option(metavar="SECONDS", help=_WINDOW)] = None,
    stride: Annotated[float | None, Option(metavar="SECONDS", help="Between windows. By default, half of one.")] = None,
    out: Annotated[
        list[Path] | None, Option(help="Save timed labels as .vtt, .csv, .json or a captioned .mp4.")
    ] = None,
) -> None:
    """Say what happens in each video, and in a long one when."""
    from keras_action.inference.answer import checked_kind
    from keras_action.inference.prediction import predict

    if out and len(videos) > 1:
        raise UsageError(f"--out holds the labels of one video, and there are {len(videos)}; give one, or use --json")
    for path in out or ():
        checked_kind(path)
    classifier, answers = open_quietly(model), []
    for video in videos:
        try:
            answers.append(answer := predict(classifier, video, top, window=window, stride=stride))
        except VideoError as error:  # one bad file must not cost the other answers
            tell(f"error: {error}")
            continue
        if not as_json:
            print(answer.describe(), flush=True)
        for path in out or ():
            answer.save(path)
            tell(f"Saved {path}")
    if as_json:
        print(json.dumps([answer.to_dict() for answer in answers], indent=2))
    if len(answers) < len(videos):
        sys.exit(1)


def explain(
    model: Annotated[str, Argument(help="A .keras file, a run's directory or name:weights.")],
    video: Annotated[Path, Argument(help="A video file.")],
    label: Annotated[str | None, Option(help="The class to explain. By default, the likeliest.")] = None,
    out: Annotated[
        list[Path] | None, Option(help="A picture or an .mp4. By default, explanation.png and .mp4.")
    ] = None,
    start: Annotated[float | None, Option(metavar="SECONDS", help="Explain only the part from here.")] = None,
    end: Annotated[float | None, Option(metavar="SECONDS", help="Explain only the part up to here.")] = None,
    layer: Annotated[str | None, Option(help="The layer whose feature maps to weigh.")] = None,
) -> None:
    """Show where and when a model finds its evidence, by Grad-CAM."""
    load_keras()
    from keras_action.inference.explanation.run import explain

    explanation = explain(model, video, label, start=start, end=end, layer=layer)
    print(explanation)
    for path in out or ("explanation.png", "explanation.mp4"):
        explanation.save(path)
        tell(f"Saved {path}")


def evaluate(
    models: Annotated[list[str], Argument(metavar="MODEL...", help=f"{_MODEL} Several are an ensemble.")],
    data: Data,
    clips: Annotated[int, Option(help="How many clips to spread over each video.")] = 1,
    crops: Annotated[int, Option(help="1 in the centre, 3 over the whole frame, or 10 with mirror images.")] = 1,
    size: Annotated[int | None, Option(help="The side of the crop. By default, the model's own.")] = None,
    out: Annotated[Path, Option(help="The directory for the report and the predictions.")] = Path("evaluation"),
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    weight: Annotated[list[float] | None, Option(help="Once for each model of an ensemble, in order.")] = None,
    batch_size: Annotated[int, Option(help="How many views the model takes at once.")] = 4,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Leave out videos that do not open.")] = False,
    allow_unlabelled: Annotated[bool, Option("--allow-unlabelled", help="A row with no label has no class.")] = False,
    root: Root = None,
    classes: Classes = None,
    subset: Subset = None,
    background: Background = None,
) -> None:
    """Score a model on labelled videos, and write a report and each video's prediction."""
    from keras_action.inference.evaluation.members import Member
    from keras_action.inference.evaluation.result import PREDICTIONS, REPORT
    from keras_action.inference.evaluation.run import evaluate

    if size is not None:
        load_keras()
    result = evaluate(
        [Member(model, open_quietly(model)) for model in models] if size is None else models,
        data,
        clips=clips,
        crops=crops,
        size=size,
        weights=weight or None,
        batch_size=batch_size,
        skip_bad=skip_bad,
        out=out,
        allow_unlabelled=allow_unlabelled,
        root=root,
        classes=classes,
        subset=subset,
        background=background,
    )
    print(json.dumps(result.to_dict(), indent=2) if as_json else result)
    tell(f"Saved {out / REPORT} and {out / PREDICTIONS}")


COMMANDS = (evaluate, predict, explain)
