"""The command that looks a data set over."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from keras_action.cli.console import load_keras, printable
from keras_action.clip_spec import ClipSpec
from keras_action.errors import UsageError

# The options of `VideoSet.from_list`, for every command that takes a data set.
Data = Annotated[Path, Argument(help="A directory with one folder of videos for each class, or a list file.")]
Root = Annotated[Path | None, Option(help="The folder that a list's paths start from. By default, the list's.")]
Classes = Annotated[Path | None, Option(help="A file of class names, in order, for a list's labels.")]
Subset = Annotated[str | None, Option(help="Which rows of a list with a split column to take, or all.")]
Background = Annotated[str | None, Option(help="A class for the stretches that a list with times leaves unlabelled.")]


def check(
    data: Data,
    val: Annotated[Path | None, Option(help="Validation videos, to check too and to compare with DATA.")] = None,
    sheet: Annotated[Path, Option(help="The picture of clips to write.")] = Path("check-sheet.png"),
    clips: Annotated[int, Option(min=0, max=100, help="How many videos the sheet shows.")] = 12,
    model: Annotated[str | None, Option(help="A trained model, whose view of the clips to draw.")] = None,
    segments: Annotated[int | None, Option(min=1, max=256, help="Without --model. By default, 8.")] = None,
    size: Annotated[int | None, Option(min=1, max=2048, help="Without --model. By default, 224.")] = None,
    augment: Annotated[bool, Option("--augment", help="Draw the random sampling and crops of training.")] = False,
    quick: Annotated[bool, Option("--quick", help="Only open the videos, and do not decode every frame.")] = False,
    root: Root = None,
    classes: Classes = None,
    subset: Subset = None,
    background: Background = None,
) -> None:
    """Report unreadable videos, duplicates and class balance, and draw clips as a model sees them."""
    from keras_action.data import check

    if model is None:
        spec = ClipSpec.for_size(size or 224, num_segments=segments or 8)
    elif segments or size:
        raise UsageError(f"{model} has its own segments and size; leave out --segments and --size, or --model")
    else:
        load_keras()
        from keras_action.inference.classifier import open_classifier

        spec = open_classifier(model).spec
    report = check(
        data,
        val,
        spec,
        quick=quick,
        clips=clips,
        training=augment,
        verbose=True,
        root=root,
        classes=classes,
        subset=subset,
        background=background,
    )
    print(printable(str(report)))
    if report.sheet:
        report.sheet.save(sheet)
        print(printable(f"\nSaved {sheet}"))
    if not report.ok:
        sys.exit(1)
