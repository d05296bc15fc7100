"""A labelled collection of video files."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from keras_action.backend import usable_cores
from keras_action.clip_spec import ClipSpec
from keras_action.data.folders import videos_by_class
from keras_action.data.frame_index import VideoInfo
from keras_action.data.loader import ClipLoader, Flip
from keras_action.data.splitting import held_out_items
from keras_action.data.video import probe
from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike

if TYPE_CHECKING:
    import keras
    import tensorflow as tf


class Video(NamedTuple):
    path: Path
    label: str


class VideoSet:
    """Paths with their labels. Making and splitting one decodes nothing.

    Args:
        videos: (path, label) pairs.
        class_names: The classes in order. By default, the labels sorted.
    """

    def __init__(self, videos: Iterable[tuple[PathLike, str]], class_names: Sequence[str] | None = None) -> None:
        self.videos = [Video(Path(path), label) for path, label in videos]
        if not self.videos:
            raise UsageError("a VideoSet needs at least one video")
        self.class_names = sorted({v.label for v in self.videos}) if class_names is None else list(class_names)
        self._infos: list[VideoInfo] | None = None

    @classmethod
    def from_folder(cls, root: PathLike) -> "VideoSet":
        """The videos of `root/<class>/`, at any depth."""
        return cls((path, label) for label, paths in videos_by_class(Path(root)).items() for path in paths)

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
                key, such as cuts of one recording, stay on one side.
        """
        if not 0 < fraction < 1:
            raise UsageError(f"the fraction to hold out must be between 0 and 1, not {fraction}")
        groups = Path.resolve if groups is None else groups
        keys = [groups(video.path) for video in self] if callable(groups) else list(groups)
        if len(keys) != len(self):
            raise UsageError(f"groups has {len(keys)} keys for {len(self)} videos; give one for each")
        held_out = held_out_items([video.label for video in self], keys, fraction, seed)
        if not held_out:
            raise UsageError("nothing can be held out without emptying a class; add videos or use smaller groups")
        train = [video for i, video in enumerate(self) if i not in held_out]
        val = [video for i, video in enumerate(self) if i in held_out]
        return VideoSet(train, self.class_names), VideoSet(val, self.class_names)

    def probe(self) -> list[VideoInfo]:
        """Open every file. Raises one `VideoError` that lists all that cannot be read."""

        def attempt(video: Video) -> VideoInfo | VideoError:
            try:
                return probe(video.path)
            except VideoError as error:
                return error

        if self._infos is None:
            with ThreadPoolExecutor(usable_cores()) as pool:
                results = list(pool.map(attempt, self.videos))
            if errors := [str(result) for result in results if isinstance(result, VideoError)]:
                raise VideoError("\n".join(errors))
            self._infos = [result for result in results if isinstance(result, VideoInfo)]
        return self._infos

    def dataset(
        self, model: Any, batch_size: int = 8, training: bool = False, seed: int | None = None, flip: Flip = False
    ) -> "tf.data.Dataset":
        """Batches of (uint8 clips, int32 labels) for `model.fit` on any backend, each video once an epoch.

        Args:
            model: The model to feed, or a `ClipSpec`. Labels follow its class names.
            batch_size: Clips in a batch. The last batch may have fewer.
            training: Whether to shuffle, sample and crop at random, afresh in each epoch.
            seed: Fixes those draws. By default it follows `keras.utils.set_random_seed`.
            flip: True mirrors half the training clips. Pairs of class names, such as
                `[("swipe left", "swipe right")]`, also swap those labels on mirrored clips.
        """
        from keras_action.data.tf_dataset import as_tf_dataset

        return as_tf_dataset(self.loader(model, batch_size, training, seed, flip))

    def py_dataset(
        self, model: Any, batch_size: int = 8, training: bool = False, seed: int | None = None, flip: Flip = False
    ) -> "keras.utils.PyDataset":
        """The batches of `dataset`, without TensorFlow."""
        from keras_action.data.py_dataset import ClipDataset

        return ClipDataset(self.loader(model, batch_size, training, seed, flip))

    def loader(
        self, model: Any, batch_size: int = 8, training: bool = False, seed: int | None = None, flip: Flip = False
    ) -> ClipLoader:
        """The batches of `dataset` as NumPy arrays, by epoch and number."""
        spec = ClipSpec.of(model)
        names = self._names_for(model, spec)
        loader = ClipLoader(self.videos, names, spec, batch_size, training, seed, flip)
        self.probe()  # now, because tf.data would wrap the error, and perhaps only hours from now
        return loader

    def _names_for(self, model: Any, spec: ClipSpec) -> Sequence[str]:
        names = spec.class_names or self.class_names
        known = set(names)
        if stranger := next((video for video in self if video.label not in known), None):
            raise UsageError(
                f"{stranger.path} is labelled {stranger.label!r}, which is not among the model's {len(names)} "
                "classes; rename its folder, or build the model with classes=videos.class_names"
            )
        outputs = getattr(model, "outputs", None)
        if outputs and len(outputs[0].shape) == 2 and spec.class_names is None and outputs[0].shape[1] != len(names):
            raise UsageError(
                f"the model has {outputs[0].shape[1]} unnamed classes and the videos have {len(names)}, so labels "
                "cannot be matched; build the model with classes=videos.class_names"
            )
        return names
