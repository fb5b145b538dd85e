"""The lines of a file of records, and the check that none is missing or repeated."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import orjson

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.disk import scratch_database
from webmcp_crawl.text.decoding import without_bom


class RecordLine(NamedTuple):
    number: int
    # Where `text` starts in the file.
    offset: int
    text: bytes


class LineSet:
    """A set of lines that is kept on disk, so that a run of any size fits in memory."""

    def __init__(self) -> None:
        # Digests land all over the table, so the cache has room for a million of them.
        self._digests = scratch_database(
            "PRAGMA cache_size = -32768; CREATE TABLE lines (digest BLOB PRIMARY KEY) WITHOUT ROWID; BEGIN"
        )

    def add(self, line: bytes) -> bool:
        """Whether the line was new."""
        return self._digests.execute("INSERT OR IGNORE INTO lines VALUES (?)", [_digest(line)]).rowcount == 1

    def remove(self, line: bytes) -> None:
        self._digests.execute("DELETE FROM lines WHERE digest = ?", [_digest(line)])

    def close(self) -> None:
        self._digests.close()


@dataclass(frozen=True, slots=True)
class RecordLines:
    """Each record of a file, once. Reading it to the end raises UsageError unless it has `count` lines."""

    path: Path
    # None where nothing says how many there should be. A repeated line is then passed over.
    count: int | None = None
    # What the user can do about a file that is not whole.
    fix: str = ""

    def __iter__(self) -> Iterator[RecordLine]:
        found = 0
        with closing(LineSet()) as seen:
            for line in self._lines():
                if seen.add(line.text):
                    found += 1
                    yield line
                elif self.count is not None:
                    raise UsageError(f"{self.path}, line {line.number}, repeats an earlier line. {self.fix}")
        if self.count is not None and found != self.count:
            cause = "lines are missing" if found < self.count else "lines were added"
            raise UsageError(
                f"{self.path} is not whole: {cause}. It has {found:,}, and run.json counts {self.count:,}. "
                f"{self.fix}"
            )

    def check(self) -> bool:
        """Read the file to its end. Returns whether it holds nothing but its records and their newlines."""
        return sum(len(line.text) + 1 for line in self) == self.path.stat().st_size

    def _lines(self) -> Iterator[RecordLine]:
        end = 0
        with self.path.open("rb") as file:
            for number, raw in enumerate(file, 1):
                end += len(raw)
                text = without_bom(raw)
                if text.strip() and not _is_torn(text):
                    yield RecordLine(number, end - len(text), text.rstrip())


def _digest(line: bytes) -> bytes:
    return hashlib.sha256(line).digest()[:16]


def _is_torn(line: bytes) -> bool:
    """A kill can cut the last line short. That page has no record, and a resume visits it."""
    if line.endswith(b"\n") or not line.startswith(b"{"):
        return False
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return True
    return False
