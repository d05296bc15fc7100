"""Writing files whole or not at all, and where the cache lives."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(target: PathLike, durable: bool = True) -> Iterator[Path]:
    """Yield a path at which to write a file or a folder. It replaces `target` if the block succeeds.

    Unless it is `durable`, it does not wait for the disk, so a power cut can leave `target` incomplete.
    """
    target = Path(target).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=_draft_prefix(target), dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        for file in filter(Path.is_file, (draft, *draft.rglob("*"))) if durable else ():
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        if draft.is_dir() and target.is_dir():
            target.rename(Path(scratch, f"{target.name}.old"))  # a rename cannot replace a full folder
        draft.replace(target)


def remove_drafts(target: Path) -> None:
    """Clear what killed writers of `target` left. Call it only while holding a lock on `target`."""
    for entry in target.parent.iterdir():
        if entry.name.startswith(_draft_prefix(target)):
            shutil.rmtree(entry)


def _draft_prefix(target: Path) -> str:
    return f".{target.name}.partial-"


def cache_dir() -> Path:
    """Holds only what can be fetched or computed again."""
    return Path(os.environ.get("KERAS_ACTION_CACHE") or platformdirs.user_cache_path("keras-action"))
