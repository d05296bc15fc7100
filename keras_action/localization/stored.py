"""The small JSON records beside saved features, extractors and localizers."""

import json
from pathlib import Path
from typing import Any

from keras_action.errors import UsageError
from keras_action.files import atomic

FORMAT_VERSION = 1


def write_record(path: Path, **fields: Any) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=2) + "\n", "utf-8")


def read_record(path: Path, *fields: str) -> list[Any]:
    try:
        record = json.loads(path.read_bytes())
        version = int(record["format_version"])
        if version <= FORMAT_VERSION:
            return [record[field] for field in fields]
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{path}: damaged ({error!r}); copy or make it again") from error
    raise UsageError(f"{path}: it has format {version}, and this keras-action reads up to {FORMAT_VERSION}; upgrade")
