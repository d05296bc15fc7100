"""A folder of many videos' features, with the extractor that made them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from keras_action.errors import UsageError, VideoError
from keras_action.files import PathLike
from keras_action.layers.subspace_outputs import STREAMS
from keras_action.localization.extractor import FOLDER, RECORD, Extractor
from keras_action.localization.feature_files import fingerprint, read_i3d, read_records, write_records
from keras_action.localization.features import SNIPPET_SECONDS, Features
from keras_action.localization.names import NameIndex, short_names
from keras_action.localization.stored import read_record, write_record

Reader = Callable[[], Features]


class FeatureFolder:
    """What `extract` wrote, or public I3D features in either layout. `folder[name]` maps one video's from disk.

    Args:
        path: The folder.
        snippet_seconds: The length of a snippet, for arrays that were made elsewhere and do not say.
    """

    def __init__(self, path: PathLike, snippet_seconds: float | None = None) -> None:
        self.path = Path(path)
        if not self.path.is_dir():
            raise UsageError(f"{path}: no such directory; give a folder from `localize extract`, or of I3D features")
        self.extractor = Extractor.load(self.path / FOLDER) if has_extractor(self.path) else None
        self.snippet_seconds = self.extractor.snippet_seconds if self.extractor else snippet_seconds or SNIPPET_SECONDS
        self._claimed: dict[str, str] = {}

    @classmethod
    def for_extractor(cls, path: PathLike, extractor: Extractor) -> "FeatureFolder":
        """The folder, made if need be. One that holds another model's features is refused."""
        path = Path(path)
        path.mkdir(parents=True, exist_ok=True)
        with nullcontext() if has_extractor(path) else FileLock(path / ".lock"):  # shards may start together
            if not has_extractor(path):
                if (path / FOLDER).exists() or next(path.rglob("*.npy"), None):
                    raise UsageError(f"{path} holds features that were made elsewhere; choose another directory")
                extractor.save(path / FOLDER)
        folder = cls(path)
        if folder.extractor is None or folder.extractor.id != extractor.id:
            raise UsageError(
                f"{path} holds features of {folder.extractor}, not of {extractor}; "
                "choose another directory, or leave out the model's options to go on with its own"
            )
        folder.extractor = extractor
        return folder

    @property
    def names(self) -> list[str]:
        return list(self._readers)

    def __getitem__(self, video: PathLike) -> Features:
        return self.reader(video)()

    def reader(self, video: PathLike, progress: Callable[[float], Any] = lambda seconds: None) -> Reader:
        """A function that reads the video's features, extracting them first if they are missing and can be.

        A video that is there is known by its content, and one that is not by its name. Raises `VideoError`.
        """
        if self.extractor and Path(video).exists():
            return partial(self._read_own, self._extracted(Path(video), self.extractor, progress))
        if (name := self._index.find(str(video))) is None:
            cause = "no such video, and no features of it" if self.extractor else "no features of it"
            raise VideoError(f"{video}: {cause} in {self.path}; check the name")
        if (other := self._claimed.setdefault(name, str(video))) != str(video) and name not in (other, str(video)):
            raise UsageError(f"{self.path}: {other} and {video} both match the features {name}; extract both")
        return self._readers[name]

    def _extracted(self, video: Path, extractor: Extractor, progress: Callable[[float], Any]) -> Path:
        def after(count: int) -> Iterator[np.ndarray]:
            for records in extractor.stream(video, count):
                progress(float(records["times"][-1, 1]))
                yield records

        # Named by content, so that shards never collide, and an edited video is extracted again.
        path = self.path / f"{video.stem[:50]}.{fingerprint(video)}.npy"
        record, draft, lock = (path.with_suffix(suffix) for suffix in (".json", ".partial", ".lock"))
        if not (path.exists() and record.exists()):
            with FileLock(lock):
                try:
                    if not (path.exists() and record.exists()):
                        if not record.exists() or read_record(record, "extractor") != [extractor.id]:
                            draft.unlink(missing_ok=True)
                        write_record(record, extractor=extractor.id, video=str(video.absolute()))
                        write_records(path, extractor.dtype, after)
                except VideoError:
                    record.unlink()
                    draft.unlink()
                    raise
                finally:
                    with suppress(OSError):
                        lock.unlink()
            for stale in ("_readers", "_index"):
                vars(self).pop(stale, None)
        return path

    def _read_own(self, path: Path) -> Features:
        (made_by,) = read_record(path.with_suffix(".json"), "extractor")
        if self.extractor is None or made_by != self.extractor.id:
            raise UsageError(f"{path} was made by another model than {self.extractor}; delete it, and extract again")
        return read_records(path, made_by)

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self._readers, self.path)

    @cached_property
    def _readers(self) -> dict[str, Reader]:
        files = sorted(file for file in self.path.rglob("*.npy") if not file.name.startswith("._"))
        if self.extractor:
            # A video that was edited and extracted again has its latest features.
            files.sort(key=lambda file: file.stat().st_mtime_ns)
            readers = {read_record(f.with_suffix(".json"), "video")[0]: partial(self._read_own, f) for f in files}
        else:
            if not files:
                raise UsageError(f"{self.path} holds no features; write some with `keras-action localize extract`")
            if self.path.name.lower() in STREAMS:
                raise UsageError(f"{self.path} is one stream; give the folder that holds both rgb/ and flow/")
            streams: dict[str, dict[str, Path]] = defaultdict(dict)
            for file in files:
                parts = file.relative_to(self.path).with_suffix("").parts
                stream = next((part for part in parts[:-1] if part.lower() in STREAMS), None)
                streams["/".join(part for part in parts if part != stream)][(stream or "both").lower()] = file
            readers = {name: partial(read_i3d, paths, self.snippet_seconds) for name, paths in streams.items()}
        videos = sorted(readers)
        return {name: readers[video] for name, video in zip(short_names(videos), videos, strict=True)}


def has_extractor(folder: Path) -> bool:
    return (folder / FOLDER / RECORD).is_file()
