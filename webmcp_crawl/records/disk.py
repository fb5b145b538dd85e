"""Files too large for memory: pages by their offset, indexes on disk, and streamed replacement."""

import os
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, get_args

import orjson

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records import codec
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.page import Page, Status

# Best inspected first.
STATUSES = get_args(Status)
_BOM = b"\xef\xbb\xbf"


class PageHead(NamedTuple):
    """What an index needs of a page, which is ten times quicker to read than the whole record."""

    offset: int
    url: str
    status: str
    seed: str | None
    has_tools: bool


def page_heads(folder: RunFolder) -> Iterator[PageHead]:
    end = 0
    with folder.pages_file.open("rb") as lines:
        for line in lines:
            offset, end = end, end + len(line)
            if not (text := line.removeprefix(_BOM)).strip():
                continue
            try:
                record = orjson.loads(text)
                head = PageHead(
                    offset, record["url"], record["status"], record.get("seed"), bool(record.get("tools"))
                )
            except (ValueError, TypeError, KeyError):
                head = None
            if head is None or head.status not in STATUSES or not isinstance(head.url, str):
                _name_the_damage(folder)
                return
            yield head


def page_at(folder: RunFolder, offset: int) -> Page:
    with folder.pages_file.open("rb") as file:
        file.seek(offset)
        try:
            return codec.loads(Page, file.readline().removeprefix(_BOM))
        except codec.RecordError:
            _name_the_damage(folder)
            raise


def _name_the_damage(folder: RunFolder) -> None:
    """The full reader raises with the line's number, unless it is a last line that a kill cut short."""
    deque(folder.pages(), maxlen=0)


def replace_lines(path: Path, lines: Iterable[bytes]) -> None:
    """Write a file of any length whole, or leave the old one as it was."""
    with drafting(path) as draft, draft.open("wb") as file:
        file.writelines(line + b"\n" for line in lines)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only if the block ends well."""
    draft = path.absolute().with_name(f".{path.name}.draft")
    try:
        yield draft
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def explaining_disk_faults(advice: str) -> Iterator[None]:
    """A full or unwritable disk as an error that the user can act on."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (OSError, sqlite3.OperationalError) as error:
        raise UsageError(
            f"A file could not be read or written, here or in TMPDIR: {error}. {advice}"
        ) from None


def scratch_database(schema: str) -> sqlite3.Connection:
    """A database that spills to disk as it grows, and that even a kill does not leave behind."""
    database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    database.executescript(f"PRAGMA journal_mode = OFF; {schema}")
    return database
