"""One HTML page, with no script and no other file, on how a model did."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from keras_action.data.video_set import VideoSet
from keras_action.files import PathLike, atomic
from keras_action.inference.classifier import open_classifier
from keras_action.inference.evaluation.charts import CLASS_COLOURS, score_curves, training_curves
from keras_action.inference.evaluation.confusion import confusion_section
from keras_action.inference.evaluation.members import Member
from keras_action.inference.evaluation.mistakes import mistakes_section
from keras_action.inference.evaluation.outcome import History, Outcome
from keras_action.inference.evaluation.style import STYLE
from keras_action.inference.markup import Html, data_url, fragment, table, tag
from keras_action.inference.probabilities import PRESENT, probabilities

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
"""


def write_report(model: Any, videos: VideoSet, logits: np.ndarray, history: History, path: PathLike) -> None:
    """The report of a training run. The model is not called, and only the worst mistakes are decoded.

    Args:
        model: A Keras model or a `Classifier`.
        videos: The validation videos.
        logits: The model's output for each of them, in order.
        history: Each epoch's `loss` and `accuracy`, and `val_loss` and `val_accuracy` at the `val_epochs`, from 1.
        path: The HTML file to write.
    """
    member = Member(model, open_classifier(model))
    spec = member.classifier.spec
    videos = videos.matched_to(spec.class_names or videos.class_names)
    settings = {"models": [member.name], "clips": 1, "crops": 1, "sizes": [min(spec.crop)]}
    save_report(Outcome(videos, probabilities(logits, spec), spec, settings, history), path)


def save_report(outcome: Outcome, path: PathLike) -> None:
    with atomic(path) as draft:
        draft.write_text(f"{_HEAD}{tag('title', _title(outcome))}\n{report_body(outcome)}\n</html>\n", "utf-8")


def report_body(outcome: Outcome) -> Html:
    sections = (_summary, _curves, confusion_section, _classes, mistakes_section)
    parts = (part for section in sections for part in section(outcome))
    return fragment(tag("style", Html(STYLE)), *parts, class_="ka-report")


def _title(outcome: Outcome) -> str:
    return f"{' + '.join(outcome.settings['models'])} on {outcome.settings.get('data') or 'held-out videos'}"


def _summary(outcome: Outcome) -> Iterator[Html]:
    settings, videos = outcome.settings, outcome.truth.sum(axis=0)
    views = " × ".join(f"{settings[kind]} {kind if settings[kind] > 1 else kind[:-1]}" for kind in ("clips", "crops"))
    sizes = " and ".join(map(str, dict.fromkeys(settings["sizes"])))
    facts = f"{len(outcome.videos)} videos in {np.count_nonzero(videos)} of {len(videos)} classes, from {views}"
    facts += f" at size {sizes}."
    if outcome.spec.multi_label:
        facts += f" A class counts as predicted from a probability of {PRESENT:.0%}."
    else:
        facts += f" Always answering the commonest class would score {videos.max() / videos.sum():.1%}."
    if skipped := settings.get("skipped"):
        facts += f" Left out as unreadable: {len(skipped)}."
    yield tag("h1", _title(outcome))
    yield tag("p", facts)
    figures = (tag("div", tag("b", value), title) for title, value in outcome.headline().items())
    yield tag("div", *figures, class_="figures")


def _curves(outcome: Outcome) -> Iterator[Html]:
    if outcome.history.get("loss"):
        yield tag("h2", "Training")
        curves = training_curves(outcome.history)
        yield tag("img", src=data_url(curves.encode(), "image/png"), alt="Loss and accuracy by epoch")
    yield tag("h2", "Precision and confidence")
    if len(outcome.class_names) <= len(CLASS_COLOURS):
        keys = (
            tag("span", tag("i", style=f"background: {colour}"), name, class_="key")
            for (name, figures), colour in zip(outcome.per_class.items(), CLASS_COLOURS, strict=False)
            if figures["videos"]
        )
        yield tag("p", *keys)
    else:
        yield tag("p", "All classes are pooled.")
    curves = score_curves(outcome)
    yield tag("img", src=data_url(curves.encode(), "image/png"), alt="Precision, recall and the effect of a threshold")


def _classes(outcome: Outcome) -> Iterator[Html]:
    main = "average_precision" if outcome.spec.multi_label else "recall"
    columns = [main, *(key for key in ("recall", "precision", "average_precision") if key != main)]
    used = [
        (number, name, figures)
        for number, (name, figures) in enumerate(outcome.per_class.items(), 1)
        if figures["videos"] or figures["predicted"]
    ]
    used.sort(key=lambda entry: entry[2][main] if entry[2]["videos"] else np.inf)
    rows = [
        [number, name, figures["videos"], figures["predicted"], *(_share(figures[key], key == main) for key in columns)]
        for number, name, figures in used
    ]
    header = ["#", "class", "videos", "predicted", *(key.replace("_", " ") for key in columns)]
    unused = len(outcome.class_names) - len(used)
    yield tag("h2", "Classes")
    yield tag("p", "The weakest come first.", f" Neither labelled nor predicted: {unused} more." if unused else None)
    yield tag("div", table(header, rows, class_="classes"), class_="scroll")


def _share(value: float | None, with_bar: bool) -> str:
    if value is None:
        return "–"
    fill = f"background: linear-gradient(to right, #2166ac {value:.0%}, #e8ebf0 0)"
    return tag("span", f"{value:.1%}", tag("span", class_="bar", style=fill) if with_bar else None)
