"""A list as a file that can be read more than once, even when it arrives on a pipe."""

import hashlib
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from webmcp_crawl.errors import UsageError
from webmcp_crawl.targets.entries import read_entries, unreadable
from webmcp_crawl.targets.rows import Entry, Note, Parse
from webmcp_crawl.targets.urls import hide_credentials


class ListFile:
    """The list at a path, or on standard input for "-"."""

    def __init__(self, given: str | Path) -> None:
        self._given = str(given)
        self.name = "standard input" if self._given == "-" else hide_credentials(self._given)
        self._copy: IO[bytes] | None = None
        self._copying = threading.Lock()

    def entries(self, column: str | None, parse: Parse) -> Iterator[Entry | Note]:
        return read_entries(self._path(), self.name, column, parse)

    def sha256(self) -> str:
        try:
            with self._path().open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise unreadable(self.name, error) from None

    def _path(self) -> Path:
        try:
            if self._given != "-" and Path(self._given).is_file():
                return Path(self._given)
            with self._copying:
                self._copy = self._copy or self._copy_pipe()
        except OSError as error:
            raise unreadable(self.name, error) from None
        return Path(self._copy.name)

    def _copy_pipe(self) -> IO[bytes]:
        if self._given != "-":
            with open(self._given, "rb") as pipe:
                return _temporary_copy(pipe)
        if sys.stdin is None:
            raise UsageError("Standard input is closed. Pipe a list in, or name a file.")
        return _temporary_copy(sys.stdin.buffer)


def _temporary_copy(source: IO[bytes]) -> IO[bytes]:
    copy = tempfile.NamedTemporaryFile(prefix="webmcp-crawl-list-")  # noqa: SIM115 (it lives as long as the list)
    shutil.copyfileobj(source, copy)
    copy.flush()
    return copy
