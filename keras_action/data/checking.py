"""Looking a data set over before training on it."""

import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import track

from keras_action.clip_spec import ClipSpec
from keras_action.data.check_report import Report
from keras_action.data.label_files import class_key, name_matcher
from keras_action.data.labelled import Video
from keras_action.data.overlap import duplicates, shared_footage
from keras_action.data.parallel import map_on_threads
from keras_action.data.video import VideoInfo, stream_frames
from keras_action.data.video_set import VideoSet
from keras_action.errors import VideoError
from keras_action.files import PathLike


def check(
    data: VideoSet | PathLike,
    val: VideoSet | PathLike | None = None,
    model: Any = None,
    *,
    quick: bool = False,
    clips: int = 12,
    training: bool = False,
    seed: int = 0,
    verbose: bool = False,
    **options: Any,
) -> Report:
    """Find unreadable and damaged videos and duplicates, count the classes, and draw some clips.

    Args:
        data: The videos, their directory or their list.
        val: Validation videos, to check as well and to compare with `data`.
        model: The model, or its `ClipSpec`, whose view the sheet shows. By default, 8 segments at 224x224.
        quick: Only open the videos. Otherwise every frame is decoded, which also finds damage.
        clips: How many videos the sheet shows. With 0 there is none.
        training: Whether the sheet shows the random sampling and crops of training.
        seed: Picks the sheet's videos.
        verbose: Whether to show progress on stderr.
        **options: For `VideoSet.from_list`. `subset` is for `data` alone.
    """
    spec = ClipSpec() if model is None else ClipSpec.of(model)
    train_set = VideoSet.open(data, ["train" if val else "all"], **options)
    sets = (
        [train_set] if val is None else [train_set, VideoSet.open(val, ["val", "test"], **options | {"subset": None})]
    )
    everything = VideoSet([video for videos in sets for video in videos], ())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        opened = dict(zip(everything, everything.open_all(), strict=True))
        if not quick:
            broken = _decode_all([video for video in opened if isinstance(opened[video], VideoInfo)], verbose)
            opened = {video: broken.get(video.path, result) for video, result in opened.items()}
        readable = [[video for video in videos if isinstance(opened[video], VideoInfo)] for videos in sets]
        sheet = None
        if clips and readable[0]:
            from keras_action.data.sheet import draw_sheet  # matplotlib is slow to load

            sheet = draw_sheet(readable[0], spec, clips, training, seed)
    counts = [_count(videos, train_set.class_names) for videos in readable]
    return Report(
        infos=[result for video in everything if isinstance(result := opened[video], VideoInfo)],
        class_counts=counts[0],
        val_counts=None if val is None else counts[1],
        unreadable=list(dict.fromkeys(result for result in opened.values() if isinstance(result, str))),
        damaged=sorted({str(warning.message) for warning in caught if warning.category is UserWarning}),
        duplicates=[group for videos in readable for group in duplicates(videos)],
        shared=[] if val is None else shared_footage(*readable),
        class_problems=list(_class_problems(train_set, *counts)),
        sheet=sheet,
    )


def _decode_all(videos: Sequence[Video], verbose: bool) -> dict[Path, str]:
    """Why each file fails that opened but does not decode. Lesser damage gives a warning."""

    def attempt(path: Path) -> tuple[Path, str | None]:
        try:
            deque(stream_frames(path, (16, 16)), maxlen=0)
        except VideoError as error:
            return path, str(error)
        return path, None

    paths, console = list(dict.fromkeys(video.path for video in videos)), Console(stderr=True)
    quiet = not (verbose and console.is_terminal)
    results = track(
        map_on_threads(attempt, paths), "Decoding", len(paths), console=console, transient=True, disable=quiet
    )
    return {path: error for path, error in results if error}


def _count(videos: Sequence[Video], class_names: Sequence[str]) -> dict[str, int]:
    match, counts = name_matcher(class_names), dict.fromkeys(class_names, 0)
    for label, count in Counter(label for video in videos for label in video.labels).items():
        name = match(label) or label
        counts[name] = counts.get(name, 0) + count
    return counts


def _class_problems(
    videos: VideoSet, counts: dict[str, int], val_counts: dict[str, int] | None = None
) -> Iterator[str]:
    if sum(map(bool, counts.values())) < 2 and not videos.multi_label:
        yield "fewer than two classes have readable videos; add videos of another class"
    spellings = defaultdict(list)
    for name in filter(counts.get, counts):
        spellings[class_key(name)].append(name)
    for names in spellings.values():
        if len(names) > 1:
            yield f"{' and '.join(map(repr, names))} differ only in case or spacing; join them, or name them apart"
    for name, count in (val_counts or {}).items():
        if count and not counts.get(name):
            yield f"{name!r} has validation videos but none to train on; add some, or mend the label"
