"""Exact de-duplication in flat memory."""

import sqlite3
from importlib.resources import files
from typing import Self

from webmcp_crawl.errors import UsageError


class Seen:
    """A set of strings that spills to a temporary file, which the system removes with the process."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._database.executescript(files(__package__).joinpath("seen.sql").read_text())
        self._size = 0

    def add(self, key: str) -> bool:
        """Remember `key`. True if it is new."""
        try:
            added = self._database.execute("INSERT OR IGNORE INTO seen VALUES (?)", (_bytes(key),)).rowcount
        except sqlite3.OperationalError as error:
            raise UsageError(
                f"Cannot keep track of the URLs seen: {error}. Set TMPDIR to a folder with free space."
            ) from None
        self._size += added
        return bool(added)

    def __contains__(self, key: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM seen WHERE key = ?", (_bytes(key),)).fetchone())

    def __len__(self) -> int:
        return self._size

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _bytes(key: str) -> bytes:
    return key.encode(errors="surrogatepass")
