"""Running a saved localizer over many videos, or over their features."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console

from keras_action.errors import UsageError, VideoError
from keras_action.localization.feature_folder import FeatureFolder
from keras_action.localization.localizer import Localizer
from keras_action.localization.sources import video_paths
from keras_action.localization.timeline import Timeline
from keras_action.training.progress import track


class Prediction:
    """Iterates over (video, timeline). A video that cannot be read adds to `errors`, and costs no other's answer."""

    def __init__(
        self, saved: Path, sources: Sequence[Path], features: Path | None, root: Path | None, subset: str | None
    ) -> None:
        self._localizer = localizer = Localizer.load(saved)
        self._folder = None
        if features and localizer.extractor:
            self._folder = FeatureFolder.for_extractor(features, localizer.extractor)
        elif features:
            self._folder = FeatureFolder(features, localizer.snippet_seconds)
        self.videos = list(map(str, video_paths(sources, root, subset)))
        if not sources and self._folder:
            self.videos = self._folder.names
        if not self.videos:
            raise UsageError("there is nothing to look at; give videos, or a directory of their --features")
        self.errors: list[str] = []

    def __iter__(self) -> Iterator[tuple[str, Timeline]]:
        for video in track(Console(stderr=True), "looking", self.videos, len(self.videos)):
            try:
                yield video, self._timeline(video)
            except VideoError as error:
                self.errors.append(str(error))

    def _timeline(self, video: str) -> Timeline:
        if self._folder is None:
            return self._localizer.timeline(video)
        features = self._folder[video]
        try:
            return self._localizer.timeline(features)
        except UsageError as error:
            raise UsageError(f"{video} in {self._folder.path}: {error}") from error
