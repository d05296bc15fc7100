"""The report's plots. They hold no class names, which the page can show in any script."""

from collections.abc import Iterator

import numpy as np
from matplotlib import color_sequences
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm, to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from keras_action.inference.evaluation.outcome import History, Outcome
from keras_action.pictures import Picture

CLASS_COLOURS = [to_hex(colour) for colour in color_sequences["tab10"]]
_DPI, _MOST_POINTS = 150, 1000


def training_curves(history: History) -> Picture:
    figure, panels = _two_panels()
    for axes, name in zip(panels, ("loss", "accuracy"), strict=True):
        for title, epochs, values in _series(history, name):
            colour = "C0" if title == "training" else "C1"
            axes.plot(epochs, values, color=colour, marker="o" if len(values) < 40 else "", markersize=4, label=title)
        axes.set(title=name.capitalize(), xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if axes.lines:
            axes.legend(frameon=False)
    panels[0].set_ylim(bottom=0)
    _percent(panels[1])
    return Picture(figure)


def _series(history: History, name: str) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    train, val = (np.asarray(history.get(key, ())) for key in (name, f"val_{name}"))
    epochs = np.arange(1, len(train) + 1)
    if len(train):
        yield "training", epochs, train
    if 0 < len(val) == len(val_epochs := np.asarray(history.get("val_epochs", epochs))):
        yield "validation", val_epochs, val


def score_curves(outcome: Outcome) -> Picture:
    """Precision against recall, and what a threshold on the probability would do."""
    figure, (left, right) = _two_panels()
    truth, scores = outcome.truth, outcome.probabilities
    if truth.shape[1] <= len(CLASS_COLOURS):
        for n in np.flatnonzero(truth.any(axis=0)):
            _precision_and_recall(left, truth[:, n], scores[:, n], CLASS_COLOURS[n])
    else:
        _precision_and_recall(left, truth.ravel(), scores.ravel(), "black")
    left.set(title="Precision against recall", xlabel="recall", ylabel="precision")

    thresholds = np.linspace(0, 1, 101)[:-1]
    if outcome.spec.multi_label:
        said, hits = _at_least(scores, thresholds), _at_least(scores[truth], thresholds)
        lines = {"precision": hits / np.where(said, said, np.nan), "recall": hits / truth.sum()}
    else:
        best = scores.max(axis=1)
        said, hits = _at_least(best, thresholds), _at_least(best[outcome.correct], thresholds)
        lines = {"accuracy on the answered": hits / np.where(said, said, np.nan), "videos answered": said / len(best)}
    for (title, values), style in zip(lines.items(), ("-", "--"), strict=True):
        right.plot(thresholds, values, style, color="black", label=title)
    right.set(title="Answering only above a threshold", xlabel="threshold on the probability")
    right.legend(frameon=False, loc="lower left")
    for axes in (left, right):
        _percent(axes)
        axes.set_xlim(0, 1)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return Picture(figure)


def confusion_image(counts: np.ndarray) -> Picture:
    figure = Figure((8, 7), _DPI, layout="constrained")
    axes = figure.add_subplot()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    edge = len(counts) + 0.5
    # The square root lets the rare confusions show.
    image = axes.imshow(shares, "Blues", PowerNorm(0.5, 0, 1), extent=(0.5, edge, edge, 0.5))
    axes.set(xlabel="predicted class, by its number in the table of classes", ylabel="true class")
    figure.colorbar(image, format=PercentFormatter(1), label="share of the row", shrink=0.7)
    return Picture(figure)


def _precision_and_recall(axes: Axes, truth: np.ndarray, scores: np.ndarray, colour: str) -> None:
    positives = np.sort(scores[truth])
    thresholds = np.unique(positives[:: len(positives) // _MOST_POINTS + 1])[::-1]
    hits = _at_least(positives, thresholds)
    precision = hits / _at_least(scores, thresholds)
    axes.step([0, *hits / len(positives)], [precision[0], *precision], color=colour)


def _at_least(values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return values.size - np.sort(values, axis=None).searchsorted(thresholds)


def _two_panels() -> tuple[Figure, list[Axes]]:
    figure = Figure((10, 3.3), _DPI)
    panels = list(figure.subplots(1, 2, gridspec_kw={"left": 0.07, "right": 0.97, "bottom": 0.15, "top": 0.9}))
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, panels


def _percent(axes: Axes) -> None:
    axes.set_ylim(0, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
