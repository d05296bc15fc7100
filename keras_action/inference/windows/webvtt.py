"""Timed labels as subtitles."""

import html
from collections.abc import Iterable

from keras_action.files import PathLike, atomic
from keras_action.inference.markup import plain
from keras_action.inference.windows.timeline import TimedLabel


def write_webvtt(path: PathLike, labels: Iterable[TimedLabel]) -> None:
    with atomic(path) as draft:
        draft.write_text(as_webvtt(labels), "utf-8")


def as_webvtt(labels: Iterable[TimedLabel]) -> str:
    """Escaping also breaks up a "-->" in a name."""
    cues = (f"{clock(one.start)} --> {clock(one.end)}\n{html.escape(caption(one), quote=False)}\n" for one in labels)
    return "\n".join(["WEBVTT\n", *cues])


def caption(timed: TimedLabel) -> str:
    return f"{plain(timed.label)} ({timed.score:.0%})"


def clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
