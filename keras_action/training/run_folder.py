"""Keeping a run's directory safe from other runs."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from rich.console import Console

from keras_action.errors import UsageError
from keras_action.files import remove_drafts
from keras_action.weights.keras_files import RUN_MODEL

RUN_METRICS = "metrics.json"
RUN_REPORT = "report.html"
CHECKPOINT = "checkpoint.safetensors"
LAST_GOOD = "last_good.keras"


def refuse_to_replace(out: Path, overwrite: bool) -> None:
    if (out / RUN_MODEL).exists() and not (out / CHECKPOINT).exists() and not overwrite:
        raise UsageError(f"{out} holds a finished run; choose another directory, or replace it with --overwrite")


@contextmanager
def sole_writer(out: Path, console: Console) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out / ".lock", blocking=False)
    try:
        lock.acquire()  # an `out` that cannot be written also fails here, not after the first epoch
    except Timeout as error:
        raise UsageError(f"another process is training into {out}; wait for it, or choose another directory") from error
    try:
        for name in (RUN_MODEL, RUN_METRICS, RUN_REPORT, CHECKPOINT, LAST_GOOD):
            remove_drafts(out / name)
        yield
    except KeyboardInterrupt:
        if (out / CHECKPOINT).exists():
            console.out("Interrupted. The same command goes on from the last whole epoch.")
        raise
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise UsageError(f"{out}: {error.strerror}; make room, and the same command will resume") from error
    finally:
        with suppress(OSError):
            (out / ".lock").unlink()
        lock.release()
