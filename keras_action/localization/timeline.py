"""What a localizer saw in one video, snippet by snippet, and the segments that follow from it."""

from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np

from keras_action.localization.proposals import contrast, runs_above, soft_nms
from keras_action.localization.segments import Segment

if TYPE_CHECKING:
    from keras_action.pictures import Picture

MIN_SCORE = 0.5
_CLASS_THRESHOLD = 0.2
_VIDEO_WEIGHT = 0.2
_SURE_SNIPPET = 0.8


@dataclass(frozen=True, eq=False)
class Timeline:
    """All but `times` are probabilities.

    Attributes:
        times: Each snippet's (start, end), in seconds.
        attention: The base module's, (snippets,).
        action: That a snippet shows a class's action, (snippets, classes).
        context: That it shows the action or its surroundings, (snippets, classes).
        video_scores: That the video has a class, (classes,).
    """

    class_names: tuple[str, ...]
    times: np.ndarray
    attention: np.ndarray
    action: np.ndarray
    context: np.ndarray
    video_scores: np.ndarray

    def ranked(self) -> list[Segment]:
        """Every candidate, best first, for evaluation. They overlap, and most are wrong."""
        # In a long recording a class can be certain and yet too brief to move the video's score.
        likely = (self.video_scores > _CLASS_THRESHOLD) | (self.action.max(0) > _SURE_SNIPPET)
        likely[self.video_scores.argmax()] = True
        segments = [segment for number in np.flatnonzero(likely).tolist() for segment in self._candidates(number)]
        return sorted(segments, key=lambda segment: -segment.score)

    def confident(self, min_score: float = MIN_SCORE) -> list[Segment]:
        """The candidates to show to a person, in order of time. No two of one class overlap.

        Each is trimmed to where the action is above half its peak, since contrast favours a wide margin.
        """
        taken, kept = np.zeros(self.action.shape, bool), []
        for segment in takewhile(lambda segment: segment.score >= min_score, self.ranked()):
            first, stop = np.searchsorted(self.times[:, 0], (segment.start, segment.end - 1e-6))
            place = slice(first, stop), self.class_names.index(segment.label)
            if not taken[place].any():
                taken[place] = True
                strong = self.times[first:stop][self.action[place] >= self.action[place].max() / 2]
                kept.append(segment._replace(start=float(strong[0, 0]), end=float(strong[-1, 1])))
        return sorted(kept, key=lambda segment: segment.start)

    def picture(self, title: str = "", min_score: float = MIN_SCORE) -> "Picture":
        """Attention, and action and context for the likeliest classes, with the confident segments shaded."""
        from keras_action.localization.drawing import draw_timeline

        return draw_timeline(self, self.confident(min_score), title)

    def _candidates(self, number: int) -> list[Segment]:
        activation = self.action[:, number]
        runs = runs_above(activation)
        scores = (contrast(activation, runs) + _VIDEO_WEIGHT * self.video_scores[number]) / (1 + _VIDEO_WEIGHT)
        runs, scores = runs[scores > 0], scores[scores > 0]
        columns = self.times[runs[:, 0], 0], self.times[runs[:, 1] - 1, 1], soft_nms(runs, scores)
        return [Segment(self.class_names[number], *row) for row in np.stack(columns, 1).tolist()]
