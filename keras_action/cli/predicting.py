"""The commands that ask a classifier about videos."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keras_action.cli.check import Background, Classes, Data, Root, Subset
from keras_action.cli.console import load_keras, open_quietly, printable, tell
from keras_action.errors import VideoError

_MODEL = "A .keras file, a run's directory, an export or name:weights."
Model = Annotated[str, Argument(help=_MODEL)]


def predict(
    model: Model,
    videos: Annotated[list[Path], Argument(help="Video files.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON list.")] = False,
    top: Annotated[int, Option(min=1, help="How many classes to give for each video.")] = 5,
) -> None:
    """Say what happens in each video."""
    from keras_action.inference.prediction import predict

    classifier, answers = open_quietly(model), []
    for video in videos:
        try:
            ranking = predict(classifier, video, top)
        except VideoError as error:  # one bad file must not cost the other answers
            tell(f"error: {error}")
            continue
        answers.append({"video": str(video), "predictions": [{"label": n, "score": p} for n, p in ranking]})
        if not as_json:
            print(printable("\n".join([str(video), *(f"  {score:6.1%}  {name}" for name, score in ranking)])))
    if as_json:
        print(json.dumps(answers, indent=2))
    if len(answers) < len(videos):
        sys.exit(1)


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
    skip_unreadable: Annotated[bool, Option("--skip-unreadable", help="Leave out videos that do not open.")] = False,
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
        skip_unreadable=skip_unreadable,
        out=out,
        allow_unlabelled=allow_unlabelled,
        root=root,
        classes=classes,
        subset=subset,
        background=background,
    )
    print(json.dumps(result.to_dict(), indent=2) if as_json else result)
    tell(f"Saved {out / REPORT} and {out / PREDICTIONS}")


COMMANDS = (evaluate, predict)
