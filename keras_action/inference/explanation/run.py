"""Why does the model say that?"""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from keras_action.clip_spec import ClipSpec
from keras_action.data.clips import load_batch_of_one
from keras_action.data.label_files import name_matcher
from keras_action.data.video import excerpt
from keras_action.errors import UsageError
from keras_action.inference.classifier import Classifier, open_model
from keras_action.inference.explanation.grad_cam import GradCam
from keras_action.inference.explanation.result import Explanation
from keras_action.inference.probabilities import names_of
from keras_action.inference.windows.recording import judge_windows, open_source
from keras_action.inference.windows.sliding import Span, Windows, is_long, warn_if_guessed
from keras_action.inference.windows.timeline import summarize
from keras_action.models.graph import Graph

_NAMES_SHOWN = 6


def explain(
    model: Any,
    video: Any,
    label: str | None = None,
    *,
    start: float | None = None,
    end: float | None = None,
    layer: str | None = None,
    fps: float | None = None,
) -> Any:
    """An `Explanation`: Grad-CAM for each segment of the clip, or of a long video's best window.

    Args:
        model: A Keras model, a `.keras` file, a run's directory or "name:weights".
        video: A file, or RGB from 0 to 255 of shape (frames, height, width, 3). A list of those gives a
            list, and compiles the model only once.
        label: The class to explain. By default, the likeliest.
        start: Explain only the part from this many seconds on.
        end: Explain only the part up to this many seconds.
        layer: The name of a layer that gives feature maps. By default the last whose maps are 3×3 or finer.
        fps: The frame rate of an array. By default, the model's own.
    """
    model = open_model(model)
    spec = ClipSpec.of(model)
    graph = Graph(model, spec)
    cam, names = GradCam(graph, layer), names_of(spec, graph.output.shape[-1])
    asked = None if label is None else _class_number(str(label), names)

    def explain_one(video: Any) -> Explanation:
        whole, number = open_source(video, spec, fps), asked
        part, offset = excerpt(whole, start, end), start or 0.0
        if is_long(spec, part.info.duration):
            number, span = _best_window(Classifier(spec, cam.logits), video if part is whole else part, number, fps)
            part, offset = excerpt(part, *span), offset + span[0]
        number, score, maps = cam(load_batch_of_one(part, spec), number)
        return Explanation(names[number], score, maps, [target.step.path for target in cam.targets], part, offset, spec)

    return list(map(explain_one, video)) if isinstance(video, list | tuple) else explain_one(video)


def _class_number(label: str, names: Sequence[str]) -> int:
    if (name := name_matcher(names)(label)) is None:
        near = get_close_matches(label, names, _NAMES_SHOWN, cutoff=0)
        raise UsageError(f"the model has no class {label!r}; the nearest are {', '.join(map(repr, near))}")
    return names.index(name)


def _best_window(classifier: Classifier, video: Any, number: int | None, fps: float | None) -> tuple[int, Span]:
    """The class, which by default is what `predict` puts first, and the window where it is likeliest."""
    spec = classifier.spec
    warn_if_guessed(spec, windows := Windows.of(spec, None, None))
    judged = list(judge_windows(classifier, video, windows, fps))
    chosen = int(summarize(judged, spec)[0].argmax()) if number is None else number
    return chosen, max(judged, key=lambda window: window[1][chosen])[0]
