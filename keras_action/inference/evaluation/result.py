"""What `evaluate` gives: figures that print, show and save themselves."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from keras_action.files import PathLike, atomic
from keras_action.inference.evaluation.outcome import Outcome
from keras_action.inference.spreadsheet import write_csv

FORMAT_VERSION = 1
REPORT, PREDICTIONS, SCORES = "evaluation.html", "predictions.csv", "scores.json"


class Evaluation(Outcome):
    """Has `metrics`, `per_class`, `confusion`, `probabilities` and `videos`. A notebook shows it as the report."""

    def __repr__(self) -> str:
        figures = {"Videos": str(len(self.videos)), **self.headline()}
        return "\n".join(f"{title:<23}{value}" for title, value in figures.items())

    def _repr_html_(self) -> str:
        from keras_action.inference.evaluation.report import report_body

        return report_body(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            **self.metrics,
            "videos": len(self.videos),
            **self.settings,
            "per_class": self.per_class,
        }

    def save(self, folder: PathLike) -> None:
        """Write predictions.csv, scores.json and the report, evaluation.html."""
        from keras_action.inference.evaluation.report import save_report

        best = range(1, min(len(self.class_names), 5) + 1)
        header = ["video", "start", "end", "label", "prediction", "correct", "label_score"]
        header += [f"{kind}_{place}" for place in best for kind in ("class", "score")]
        write_csv(Path(folder, PREDICTIONS), header, self._rows(len(best)))
        with atomic(Path(folder, SCORES)) as draft:
            draft.write_text(json.dumps(self.to_dict(), indent=2), "utf-8")
        save_report(self, Path(folder, REPORT))

    def _rows(self, best: int) -> Iterator[list[Any]]:
        names = self.class_names
        for place, (video, row) in enumerate(zip(self.videos, self.probabilities, strict=True)):
            predicted = "|".join(names[n] for n in np.flatnonzero(self.predicted[place]))
            weakest = round(float(row[self.truth[place]].min()), 6) if video.labels else None
            cells = [str(video.path), video.start, video.end, "|".join(video.labels), predicted]
            cells += [int(self.correct[place]), weakest]
            for number in np.argsort(-row, kind="stable")[:best]:
                cells += [names[number], round(float(row[number]), 6)]
            yield cells
