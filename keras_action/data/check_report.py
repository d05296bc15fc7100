"""What `check` found, and how it reads."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from keras_action.data.labelled import Video
from keras_action.data.video import VideoInfo

if TYPE_CHECKING:
    from keras_action.pictures import Picture

_BAR = 30


@dataclass(frozen=True, repr=False)
class Report:
    """`print` it to read it. In a notebook, `report.sheet` shows the clips.

    Attributes:
        infos: One for each video that can be read, validation videos included.
        class_counts: The readable videos of each class, in the classes' order.
        val_counts: The same for the validation videos, if there are any.
        unreadable: A message for each video that cannot be read.
        damaged: A message for each video of which only a part can be used.
        duplicates: Groups of videos with the same footage, within the training or the validation videos.
        shared: (a training video, a validation video) with footage in common.
        class_problems: Messages about classes that would stop or spoil training.
        sheet: Some clips as the model is given them, if any can be read.
    """

    infos: list[VideoInfo]
    class_counts: dict[str, int]
    val_counts: dict[str, int] | None
    unreadable: list[str]
    damaged: list[str]
    duplicates: list[list[Video]]
    shared: list[tuple[Video, Video]]
    class_problems: list[str]
    sheet: "Picture | None"

    @property
    def contradictions(self) -> list[list[Video]]:
        """The duplicates whose labels differ."""
        return list(filter(_labels_differ, self.duplicates))

    @property
    def ok(self) -> bool:
        """Damaged videos, imbalance and copies with one label are reported, but do not stand in the way."""
        return not (self.unreadable or self.shared or self.class_problems or self.contradictions)

    def __repr__(self) -> str:
        copies = [group for group in self.duplicates if not _labels_differ(group)]
        findings = {
            "Unreadable": self.unreadable,
            "Damaged": self.damaged,
            "Duplicates with different labels": [_group(group) for group in self.contradictions],
            "Duplicates": [_group(group) for group in copies],
            "In both training and validation": [f"{trained} and {scored}" for trained, scored in self.shared],
            "Classes": self.class_problems,
        }
        blocks = [list(self._footage()), list(self._balance())]
        blocks += [
            [f"{title} ({len(found)}):", *(f"  {each}" for each in found)] for title, found in findings.items() if found
        ]
        if not any(findings.values()):
            blocks.append(["No unreadable videos and no duplicates"])
        return "\n\n".join("\n".join(block) for block in blocks)

    def _footage(self) -> Iterator[str]:
        yield f"{len(self.infos)} readable videos in {len(self.class_counts)} classes"
        if self.infos:
            yield f"  length      {_spread([info.duration for info in self.infos])} s"
            yield f"  frame rate  {_spread([info.fps for info in self.infos])} fps"
            sizes = Counter(f"{info.width}x{info.height}" for info in self.infos)
            others = f", and {len(sizes) - 3} more" if len(sizes) > 3 else ""
            yield f"  size        {', '.join(f'{size} ({count})' for size, count in sizes.most_common(3))}{others}"

    def _balance(self) -> Iterator[str]:
        counts, val = self.class_counts, self.val_counts
        most = max(counts.values(), default=0)
        yield f"{'videos':>7}  {'' if val is None else '    val  '}{'':{_BAR}}  class"
        for name, count in counts.items():
            bar = "#" * -(-_BAR * count // max(most, 1))
            yield f"{count:>7}  {'' if val is None else f'{val.get(name, 0):>7}  '}{bar:{_BAR}}  {name}"
        if most >= 2 * (fewest := min(filter(None, counts.values()), default=most + 1)):
            yield f"The largest class has {most / fewest:.1f} times the videos of the smallest"


def _spread(values: Sequence[float]) -> str:
    low, middle, high = (f"{round(value, 2):g}" for value in (min(values), statistics.median(values), max(values)))
    return low if low == high else f"{low} to {high}, median {middle}"


def _labels_differ(group: Sequence[Video]) -> bool:
    return len({frozenset(video.labels) for video in group}) > 1


def _group(group: Sequence[Video]) -> str:
    return " = ".join(f"{video} [{', '.join(map(str, video.labels))}]" for video in group)
