"""The picture of a timeline."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from keras_action.localization.segments import Segment
from keras_action.pictures import Picture

if TYPE_CHECKING:
    from keras_action.localization.timeline import Timeline

_MOST_CLASSES = 8


def draw_timeline(timeline: "Timeline", segments: Sequence[Segment], title: str) -> Picture:
    found = {segment.label for segment in segments}
    likeliest = np.argsort(-timeline.video_scores).tolist()
    shown = [number for number in likeliest if timeline.class_names[number] in found][:_MOST_CLASSES] or likeliest[:1]
    edges = np.append(timeline.times[:, 0], timeline.times[-1, 1])

    figure = Figure((11, 0.9 + 1.2 * (1 + len(shown))), layout="constrained")
    rows = figure.subplots(1 + len(shown), sharex=True, sharey=True, squeeze=False)[:, 0]
    figure.suptitle(title, parse_math=False)
    rows[0].stairs(timeline.attention, edges, baseline=None, color="0.3", label="attention")
    for axes, number in zip(rows[1:], shown, strict=True):
        name = timeline.class_names[number]
        spans = [(segment.start, segment.end - segment.start) for segment in segments if segment.label == name]
        axes.broken_barh(spans, (0, 1), color="tab:blue", alpha=0.15, label="segments")
        axes.stairs(timeline.context[:, number], edges, baseline=None, color="tab:orange", label="context")
        axes.stairs(timeline.action[:, number], edges, baseline=None, color="tab:blue", label="action")
        axes.set_title(name, loc="left", fontsize=10, parse_math=False)
    rows[-1].set(xlim=edges[[0, -1]], ylim=(-0.03, 1.03), yticks=(0, 1), xlabel="seconds")
    handles = [handle for axes in rows[:2] for handle in axes.get_legend_handles_labels()[0]]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)
    return Picture(figure)
