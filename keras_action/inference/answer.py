"""What `predict` gives for one video."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from keras_action.errors import UsageError
from keras_action.files import PathLike, atomic
from keras_action.inference.markup import fragment, plain, table
from keras_action.inference.probabilities import Ranking
from keras_action.inference.spreadsheet import write_csv
from keras_action.inference.video_writing import require_replaceable
from keras_action.inference.windows.sliding import Windows
from keras_action.inference.windows.timeline import TimedLabel
from keras_action.inference.windows.webvtt import clock, write_webvtt


class Prediction(list[tuple[str, float]]):
    """A list of (name, probability), best first, that also knows when.

    Attributes:
        segments: The timed labels, each with `start`, `end`, `label` and `score`.
        windows: Their `length` and `stride`, or None if the video was judged as one clip.
        video: Its path, or None for an array.
    """

    def __init__(
        self,
        ranking: Ranking,
        segments: Sequence[TimedLabel] = (),
        windows: Windows | None = None,
        video: PathLike | None = None,
    ) -> None:
        super().__init__(ranking)
        self.segments, self.windows, self.video = list(segments), windows, video

    def to_dict(self) -> dict[str, Any]:
        """As `predict --json` prints it."""
        predictions = [{"label": name, "score": score} for name, score in self]
        answer = {"video": None if self.video is None else str(self.video), "predictions": predictions}
        if self.windows is None:
            return answer
        segments = [segment._asdict() for segment in self.segments]
        return {**answer, "window": self.windows.length, "stride": self.windows.stride, "segments": segments}

    def describe(self) -> str:
        """As `predict` prints it."""
        lines = [plain(self.video or "the video array"), *(f"  {score:6.1%}  {plain(name)}" for name, score in self)]
        if self.windows:
            lines.append(f"  In windows of {self.windows.length:.3g} s, one every {self.windows.stride:.3g} s:")
            lines += [f"  {start}  {end}  {score:>6}  {plain(label)}" for start, end, score, label in self._rows()]
        return "\n".join(lines)

    def save(self, path: PathLike) -> None:
        """Write the timed labels as .vtt, .csv or .json, or drawn into a copy of the video as .mp4."""
        kind = checked_kind(path)
        if kind == ".vtt":
            write_webvtt(path, self.segments)
        elif kind == ".csv":
            write_csv(path, TimedLabel._fields, self.segments)
        elif kind == ".json":
            with atomic(path) as draft:
                draft.write_text(json.dumps([self.to_dict()], indent=2), "utf-8")
        elif self.video is None:
            raise UsageError(f"{path}: only a file can be captioned, not an array; save a .vtt, or predict on a file")
        else:
            from keras_action.inference.windows.captioned import write_captioned

            write_captioned(path, self.video, self.segments)

    def _repr_html_(self) -> str | None:
        if self.windows is None:
            return None
        overall = table(["whole video", "class"], [(f"{score:.1%}", name) for name, score in self])
        return fragment(overall, table(["start", "end", "score", "class"], self._rows()))

    def _rows(self) -> list[tuple[str, str, str, str]]:
        return [(clock(start), clock(end), f"{score:.1%}", label) for start, end, label, score in self.segments]


def checked_kind(path: PathLike) -> str:
    """The extension, if `Prediction.save` can write there."""
    kind = Path(path).suffix.lower()
    if kind not in (".vtt", ".csv", ".json", ".mp4"):
        raise UsageError(f"{path}: timed labels cannot be saved under this name; end it in .vtt, .csv, .json or .mp4")
    if kind == ".mp4":
        require_replaceable(path)
    return kind
