"""A labelled collection of videos."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_action.clip_spec import ClipSpec
from keras_action.data.background import background_clips
from keras_action.data.folders import videos_by_class
from keras_action.data.label_files import name_matcher
from keras_action.data.labelled import Video
from keras_action.data.lists import read_list
from keras_action.data.loader import ClipLoader, Flip
from keras_action.data.overlap import overlaps, recordings
from keras_action.data.parallel import map_on_threads
from keras_action.data.splitting import held_out_items, linked
from keras_action.data.video import VideoInfo
from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike

if TYPE_CHECKING:
    import keras
    import tensorflow as tf

Item = Video | tuple[PathLike, str | Sequence[str]] | tuple[PathLike, str | Sequence[str], float | None, float | None]


class VideoSet:
    """Videos with their labels.

    Args:
        videos: `Video`s, (path, label) or (path, label, start, end). A label may be a list of them.
        class_names: The classes in order. By default, the labels sorted.
        multi_label: Marks the set as multi-label even if each of these videos has one label.
    """

    def __init__(
        self, videos: Iterable[Item], class_names: Sequence[str] | None = None, multi_label: bool = False
    ) -> None:
        self.videos = [item if isinstance(item, Video) else _as_video(*item) for item in videos]
        if not self.videos:
            raise UsageError("a VideoSet needs at least one video")
        self.class_names = sorted(self._labels()) if class_names is None else list(class_names)
        self.multi_label = multi_label or any(len(video.labels) != 1 for video in self.videos)
        self._opened: list[VideoInfo | str] | None = None

    @classmethod
    def from_folder(cls, root: PathLike) -> "VideoSet":
        """The videos and folders of frames in `root/<class>/`, at any depth."""
        return cls((path, label) for label, paths in videos_by_class(Path(root)).items() for path in paths)

    @classmethod
    def from_list(
        cls,
        path: PathLike,
        *,
        root: PathLike | None = None,
        classes: PathLike | Sequence[str] | None = None,
        subset: str | None = None,
        prefer: Sequence[str] = (),
        background: str | None = None,
        multi_label: bool | None = None,
        allow_unlabelled: bool = False,
    ) -> "VideoSet":
        """The videos of a CSV, TSV, text or JSON list. docs/data.md describes the kinds.

        Args:
            path: The list. Any one of HMDB51's split files stands for its whole split.
            root: The folder that relative paths start from. By default, the list's.
            classes: The class names in order, or a file of them. By default, a classInd.txt beside the list.
            subset: Which rows of a list with a split column to take, such as "train", or "all".
            prefer: Without `subset`, the first of these that a list with several subsets has, or "all".
            background: A class for rows without a label, and for clips from between the labelled parts.
            multi_label: True joins the labels of rows that name the same video. False refuses several labels.
            allow_unlabelled: Whether a row without a label means that no class occurs. Otherwise it is an error.
        """
        videos, names, multi_label, others = read_list(
            Path(path),
            None if root is None else Path(root),
            classes,
            subset,
            prefer,
            multi_label,
            allow_unlabelled or bool(background),
        )
        if background:
            label = name_matcher(names)(background) or background
            videos = [video if video.labels else video._replace(labels=(label,)) for video in videos]
            try:
                videos += background_clips(videos, others, label)
            except UsageError as error:
                raise UsageError(f"{path}: {error}") from error
            names = list(dict.fromkeys([*names, label]))
        return cls(videos, names, multi_label)

    @classmethod
    def open(cls, data: "VideoSet | PathLike", prefer: Sequence[str] = (), **options: Any) -> "VideoSet":
        """A directory by `from_folder`, or a file by `from_list` with these arguments. A `VideoSet` is kept."""
        if not isinstance(data, VideoSet) and not Path(data).is_dir():
            return cls.from_list(data, prefer=prefer, **options)
        if given := [name for name in ("root", "classes", "subset", "background") if options.get(name)]:
            raise UsageError(f"{data} is not a list, so it takes no {given[0]}; leave that out")
        return data if isinstance(data, VideoSet) else cls.from_folder(data)

    def __len__(self) -> int:
        return len(self.videos)

    def __iter__(self) -> Iterator[Video]:
        return iter(self.videos)

    def __repr__(self) -> str:
        return f"<VideoSet of {len(self)} videos in {len(self.class_names)} classes>"

    def split(
        self, fraction: float, seed: int = 0, groups: Callable[[Path], Hashable] | Sequence[Hashable] | None = None
    ) -> tuple["VideoSet", "VideoSet"]:
        """(train, val), where val has about `fraction` of each class. Both keep all the class names.

        Args:
            fraction: The share to hold out.
            seed: The same seed gives the same split.
            groups: A key for each video, or a function from its path to one. Videos with the same
                key stay on one side. By default the key is the recording: the file and its copies.
                Videos that share footage stay together whatever their keys.
        """
        if not 0 < fraction < 1:
            raise UsageError(f"the fraction to hold out must be between 0 and 1, not {fraction}")
        if groups is None:
            keys = recordings(self.videos)
        else:
            keys = [groups(video.path) for video in self] if callable(groups) else list(groups)
            if len(keys) != len(self):
                raise UsageError(f"groups has {len(keys)} keys for {len(self)} videos; give one for each")
            keys = linked(keys, overlaps(self.videos))
        held_out = held_out_items([video.labels for video in self], keys, fraction, seed)
        if not held_out:
            raise UsageError(
                "nothing can be held out without emptying a class, since each recording or group stays on one side; "
                "add recordings, use smaller groups, or give validation videos of your own"
            )
        return self._part([i for i in range(len(self)) if i not in held_out]), self._part(sorted(held_out))

    def open_all(self) -> list[VideoInfo | str]:
        """For each video, its info or why it cannot be read. They are opened once."""
        if self._opened is None:
            self._opened = list(map_on_threads(_attempt, self.videos))
        return self._opened

    def probe(self) -> list[VideoInfo]:
        """Open every video. Raises one `VideoError` that lists all that cannot be read."""
        if errors := self.unreadable():
            raise VideoError("\n".join(errors))
        return [result for result in self.open_all() if isinstance(result, VideoInfo)]

    def unreadable(self) -> list[str]:
        """Open every video, and say what is wrong with each file or part that cannot be read."""
        return list(dict.fromkeys(result for result in self.open_all() if isinstance(result, str)))

    def without_unreadable(self) -> tuple["VideoSet", list[str]]:
        """The videos that open, with the same class names, and the messages of `unreadable`."""
        readable = [i for i, result in enumerate(self.open_all()) if isinstance(result, VideoInfo)]
        if not readable:
            raise VideoError(f"none of the {len(self)} videos can be read; the first is {self.unreadable()[0]}")
        return self._part(readable), self.unreadable()

    def dataset(
        self,
        model: Any,
        batch_size: int = 8,
        training: bool = False,
        seed: int | None = None,
        flip: Flip = False,
        full_batches: bool = False,
    ) -> "tf.data.Dataset":
        """Batches of (uint8 clips, int32 labels) for `model.fit` on any backend, each video once an epoch.

        For a multi-label model the labels are float32, with a 1 for each class that occurs.

        Args:
            model: The model to feed, or a `ClipSpec`. Labels follow its class names.
            batch_size: Clips in a batch. The last batch may have fewer.
            training: Whether to shuffle, sample and crop at random, afresh in each epoch.
            seed: Fixes those draws. By default it follows `keras.utils.set_random_seed`.
            flip: True mirrors half the training clips. Pairs of class names, such as
                `[("swipe left", "swipe right")]`, also swap those labels on mirrored clips.
            full_batches: For training: fill the last batch with second views of other videos, so that XLA does not
                compile the model again for it.
        """
        from keras_action.data.tf_dataset import as_tf_dataset

        return as_tf_dataset(self.loader(model, batch_size, training, seed, flip, full_batches))

    def py_dataset(
        self,
        model: Any,
        batch_size: int = 8,
        training: bool = False,
        seed: int | None = None,
        flip: Flip = False,
        full_batches: bool = False,
    ) -> "keras.utils.PyDataset":
        """The batches of `dataset`, without TensorFlow."""
        from keras_action.data.py_dataset import ClipDataset, ClipsInOrder

        return (ClipDataset if training else ClipsInOrder)(
            self.loader(model, batch_size, training, seed, flip, full_batches)
        )

    def loader(
        self,
        model: Any,
        batch_size: int = 8,
        training: bool = False,
        seed: int | None = None,
        flip: Flip = False,
        full_batches: bool = False,
    ) -> ClipLoader:
        """The batches of `dataset` as NumPy arrays, by epoch and number."""
        spec = ClipSpec.of(model)
        if not spec.multi_label and (odd := next((video for video in self if len(video.labels) != 1), None)):
            raise UsageError(
                f"{odd} has {len(odd.labels)} labels, and the model picks exactly one class; "
                "build the model with multi_label=True, or give each video one label"
            )
        names = spec.class_names or self.class_names
        outputs = getattr(model, "outputs", None)
        if outputs and len(outputs[0].shape) == 2 and spec.class_names is None and outputs[0].shape[1] != len(names):
            raise UsageError(
                f"the model has {outputs[0].shape[1]} unnamed classes and the videos have {len(names)}, so labels "
                "cannot be matched; build the model with classes=videos.class_names"
            )
        loader = ClipLoader(self.matched_to(names).videos, names, spec, batch_size, training, seed, flip)
        if full_batches and not training:
            raise UsageError("full_batches would score some videos twice; use it only with training=True")
        if full_batches:
            loader.fill_last_batch()
        self.probe()  # now, because tf.data would wrap the error, and perhaps only hours from now
        return loader

    def matched_to(self, class_names: Sequence[str]) -> "VideoSet":
        """The same videos with a model's or a training set's class names. A class outside them is an error."""
        match = name_matcher(class_names)
        meaning: dict[str, Any] = {label: match(label) for label in self._labels()}
        for video in self if None in meaning.values() else ():
            for label in (label for label in video.labels if meaning[label] is None):
                remedy = "name the numbers with --classes" if str(label).isdecimal() else "mend the label or folder"
                raise UsageError(
                    f"{video} is labelled {label!r}, which is not among the {len(class_names)} classes "
                    f"that the model learns; {remedy}, or train with videos of that class"
                )
        videos = self.videos
        if any(label != name for label, name in meaning.items()):
            videos = [video._replace(labels=tuple(meaning[label] for label in video.labels)) for video in self]
        matched = VideoSet(videos, class_names, self.multi_label)
        matched._opened = self._opened
        return matched

    def _labels(self) -> set[str]:
        return {label for video in self for label in video.labels}

    def _part(self, items: Sequence[int]) -> "VideoSet":
        part = VideoSet([self.videos[i] for i in items], self.class_names, self.multi_label)
        part._opened = self._opened and [self._opened[i] for i in items]
        return part


def _attempt(video: Video) -> VideoInfo | str:
    try:
        return video.open().info
    except VideoError as error:
        return str(error)


def _as_video(path: PathLike, label: Any, start: float | None = None, end: float | None = None) -> Video:
    return Video(Path(path), tuple(label) if isinstance(label, list | tuple) else (label,), start, end)
