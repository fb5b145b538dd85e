"""Replacing files whole, and keeping on disk what is too large for memory."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from webmcp_crawl.errors import UsageError


def replace_file(path: Path, content: bytes) -> None:
    """Write a whole file or none of it, so that a kill or a full disk leaves the old one readable."""
    with drafting(path) as draft:
        draft.write_bytes(content)


def replace_lines(path: Path, lines: Iterable[bytes]) -> None:
    """As `replace_file`, for a stream of lines of any length."""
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
