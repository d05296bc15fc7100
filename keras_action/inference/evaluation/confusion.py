"""The report's confusion matrix: a table of counts for a few classes, a picture for many."""

from collections.abc import Iterator, Sequence

import numpy as np

from keras_action.inference.evaluation.charts import confusion_image
from keras_action.inference.evaluation.outcome import Outcome
from keras_action.inference.markup import Html, data_url, plain, table, tag

_MOST_IN_A_TABLE, _MOST_PAIRS, _LETTERS_ACROSS = 21, 15, 60


def confusion_section(outcome: Outcome) -> Iterator[Html]:
    counts = outcome.confusion
    names = [*outcome.class_names, "(no class)"][: len(counts)]
    legend = "Each row is a true class, and each column a predicted one."
    if outcome.spec.multi_label:
        legend += " Off the diagonal, a video missed the row's class and was wrongly given the column's."
    yield tag("h2", "Confusion matrix")
    yield tag("p", legend)
    if len(counts) <= _MOST_IN_A_TABLE:
        yield tag("div", _matrix(counts, names), class_="wide")
        return
    yield tag("img", src=data_url(confusion_image(counts).encode(), "image/png"), alt="Confusion matrix", width=800)
    errors = counts - np.diag(counts.diagonal())
    worst = np.argsort(-errors, axis=None, kind="stable")[:_MOST_PAIRS]
    pairs = [(names[a], names[b], errors[a, b]) for a, b in (divmod(n, len(names)) for n in worst) if errors[a, b]]
    if pairs:
        yield tag("h2", "Most frequent confusions")
        yield tag("div", table(["true class", "taken for", "videos"], pairs, class_="pairs"), class_="wide")


def _matrix(counts: np.ndarray, names: Sequence[str]) -> Html:
    titles = [tag("th", tag("span", name, title=plain(name))) for name in names]
    turned = "turned" if sum(map(len, names)) > _LETTERS_ACROSS else ""
    rows = [
        tag("tr", title, *(_cell(count, count / max(row.sum(), 1), a == b) for b, count in enumerate(row)))
        for a, (title, row) in enumerate(zip(titles, counts, strict=True))
    ]
    head = tag("thead", tag("tr", tag("th"), *titles), class_=turned)
    return tag("table", head, tag("tbody", *rows), class_="matrix")


def _cell(count: int, share: float, right: bool) -> Html:
    if not count:
        return tag("td", 0, style="background: #f6f7f9; color: #9aa3b2")
    colour, strength = "33 102 172" if right else "190 60 30", 0.12 + 0.88 * share
    return tag(
        "td", count, style=f"background: rgb({colour} / {strength:.2f})" + "; color: white" * int(strength > 0.7)
    )
