"""Fetching one file and checking its hash."""

import hashlib
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from keras_action.errors import WeightsError

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class RemoteFile:
    """`sha256` is the whole digest, or as much of its start as the publisher gives."""

    url: str
    sha256: str

    def fetch(self, folder: Path) -> Path:
        """Download into `folder`, which the caller discards on failure."""
        path = folder / self.url.rpartition("/")[2]
        try:
            self._transfer(path)
        except (OSError, HTTPException) as error:
            raise WeightsError(f"{self.url}: the download failed ({error}); check the network and try again") from error
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            file.seek(0)
            is_page = file.read(256).lstrip().startswith(b"<")
        if not digest.startswith(self.sha256):
            cause = "a web page came in place of the file" if is_page else f"its SHA-256 is {digest}, not {self.sha256}"
            raise WeightsError(f"{self.url}: {cause}; check for a proxy or a login page and try again")
        return path

    def _transfer(self, path: Path) -> None:
        columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(), TimeRemainingColumn()
        with urlopen(self.url, timeout=_TIMEOUT_SECONDS) as response, path.open("wb") as file:
            size = response.length
            with Progress(*columns, console=Console(stderr=True)) as progress:
                task = progress.add_task(f"Downloading {path.name[-40:]}", total=size)
                while chunk := response.read(1 << 20):
                    progress.advance(task, file.write(chunk))
            if size is not None and file.tell() < size:
                raise ConnectionError(f"the connection was cut after {file.tell()} of {size} bytes")
