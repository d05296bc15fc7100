"""One item of a data set."""

from pathlib import Path
from typing import NamedTuple

from keras_action.data.video import FrameSource, excerpt, video_file
from keras_action.errors import UsageError, VideoError

_SLACK_SECONDS = 1.0


class Video(NamedTuple):
    """A video file or a folder of frames, or its part from `start` to `end` seconds, with what happens in it.

    Attributes:
        maybe_trimmed: The file may be just that part already, as Kinetics clips often are. Its length decides.
    """

    path: Path
    labels: tuple[str, ...] = ()
    start: float | None = None
    end: float | None = None
    maybe_trimmed: bool = False

    @property
    def label(self) -> str:
        """The only label."""
        if len(self.labels) != 1:
            raise UsageError(f"{self} has {len(self.labels)} labels, not one; use `labels`")
        return self.labels[0]

    @property
    def is_whole(self) -> bool:
        return not self.start and self.end is None

    def open(self, skim: bool = False) -> FrameSource:
        """Its frames. With `skim`, reads look for damage only in what they must decode. Raises `VideoError`."""
        source = video_file(self.path, skim)
        if self.is_whole:
            return source
        if self.end is not None:
            start, duration = self.start or 0, source.info.duration
            if self.maybe_trimmed and duration <= self.end - start + _SLACK_SECONDS:
                return source
            if self.end - duration > max((self.end - start) / 2, _SLACK_SECONDS):  # as frame numbers would be
                raise VideoError(f"{self}: the video ends at {duration:g} s; give times within it, in seconds")
        return excerpt(source, self.start, self.end)

    def __str__(self) -> str:
        if self.is_whole:
            return str(self.path)
        end = "the end" if self.end is None else f"{round(self.end, 2):g} s"
        return f"{self.path} ({round(self.start or 0, 2):g} s to {end})"
