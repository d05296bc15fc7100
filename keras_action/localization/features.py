"""A video as snippets: their times, and an RGB and a flow vector for each."""

from dataclasses import dataclass

import numpy as np

from keras_action.errors import UsageError

SNIPPET_SECONDS = 16 / 25


@dataclass(frozen=True, eq=False)
class Features:
    """`times` holds each snippet's (start, end) in seconds. `extractor` names the model that made them, if known."""

    rgb: np.ndarray
    flow: np.ndarray
    times: np.ndarray
    extractor: str | None = None

    def __post_init__(self) -> None:
        if not (self.rgb.ndim == self.flow.ndim == 2 and len(self.rgb) == len(self.flow) == len(self.times) > 0):
            raise UsageError(
                f"both streams must have shape (snippets, width), not {self.rgb.shape} and {self.flow.shape}"
            )

    @classmethod
    def evenly(cls, rgb: np.ndarray, flow: np.ndarray, snippet_seconds: float = SNIPPET_SECONDS) -> "Features":
        """Features made elsewhere, whose snippets are all of one length."""
        return cls(rgb, flow, snippet_seconds * (np.arange(len(rgb))[:, None] + np.arange(2)))

    def __len__(self) -> int:
        return len(self.times)

    @property
    def widths(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.flow.shape[1]

    def between(self, start: float | None, end: float | None) -> "Features":
        """The snippets that reach into this range of seconds."""
        first = np.searchsorted(self.times[:, 1], (start or 0) + 1e-6)
        last = len(self) if end is None else np.searchsorted(self.times[:, 0], end - 1e-6)
        duration = self.times[-1, 1]
        if first >= last or (end and end - duration > max((end - (start or 0)) / 2, 1)):  # as frame numbers would be
            raise UsageError(f"the video ends at {duration:g} s; give times within it, in seconds")
        return Features(self.rgb[first:last], self.flow[first:last], self.times[first:last], self.extractor)
