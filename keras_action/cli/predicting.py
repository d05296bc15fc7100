"""The commands that ask a classifier about videos."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keras_action.cli.console import load_keras, printable, tell
from keras_action.errors import VideoError

Model = Annotated[str, Argument(help="A .keras file, a run's directory, an export or name:weights.")]


def predict(
    model: Model,
    videos: Annotated[list[Path], Argument(help="Video files.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON list.")] = False,
    top: Annotated[int, Option(min=1, help="How many classes to give for each video.")] = 5,
) -> None:
    """Say what happens in each video."""
    load_keras()
    from keras_action.inference.classifier import open_classifier
    from keras_action.inference.prediction import predict

    classifier, answers = open_classifier(model), []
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


COMMANDS = (predict,)
