"""Writing files whole or not at all, and where the cache lives."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(target: PathLike) -> Iterator[Path]:
    """Yield a path at which to write a file or a folder. It replaces `target` if the block succeeds."""
    target = Path(target).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        if draft.is_dir() and target.is_dir():
            target.rename(Path(scratch, f"{target.name}.old"))  # a rename cannot replace a full folder
        draft.replace(target)


def cache_dir() -> Path:
    """Holds only what can be fetched or computed again."""
    return Path(os.environ.get("KERAS_ACTION_CACHE") or platformdirs.user_cache_path("keras-action"))
