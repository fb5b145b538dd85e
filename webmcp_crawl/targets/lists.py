"""The URLs to visit: those given as arguments, then those of a list."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from webmcp_crawl.errors import UsageError
from webmcp_crawl.targets.formats import read_list
from webmcp_crawl.targets.input_file import InputFile
from webmcp_crawl.targets.rows import Note
from webmcp_crawl.targets.seen import Seen
from webmcp_crawl.targets.target import Target
from webmcp_crawl.targets.urls import has_credentials, hide_credentials, listed_url
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.visible import visible

_BAD_ROWS_IN_AN_ERROR = 10


class _Remark(NamedTuple):
    text: str
    bad_row: bool = False


class Targets:
    """A lazy stream of distinct targets in the order given, which can be read any number of times.

    Each bad row is named on standard error once, when a pass first comes to it. Damage further into a file
    than `check` reads raises UsageError from the pass that meets it.
    """

    def __init__(self, urls: Sequence[str] = (), list_file: str | None = None, column: str | None = None):
        self._urls, self._column = tuple(urls), column
        self._file = None if list_file is None else InputFile(list_file)
        self._remarks_made = 0
        # How many rows have given no URL so far.
        self.bad_rows = 0

    def __iter__(self) -> Iterator[Target]:
        remarks = 0
        with Seen() as seen:
            for item in self._read():
                if isinstance(item, Target):
                    if seen.add(item.url):
                        yield item
                elif (remarks := remarks + 1) > self._remarks_made:
                    self._remarks_made = remarks
                    self.bad_rows += item.bad_row
                    print(item.text, file=sys.stderr)

    def check(self) -> None:
        """Raise UsageError unless every argument is a URL and the list yields one. Reads only its start."""
        if not list(self._arguments()) and self._file is None:
            raise UsageError(
                "Nothing to scan. Name a URL, or give --list FILE, --sitemap URL or --serve DIR."
            )
        if self._file is None:
            return
        bad_rows: list[str] = []
        for item in self._listed(self._file):
            if isinstance(item, Target):
                return
            if item.bad_row and len(bad_rows) < _BAD_ROWS_IN_AN_ERROR:
                bad_rows.append(item.text)
        if not bad_rows:
            raise UsageError(
                f"{self._file.name} is empty: it lists no sites. Put a URL or domain on each line."
            )
        advice = (
            f"{self._file.name} has no usable URL. It needs a URL or domain on each line, or in a column."
        )
        raise UsageError("\n".join([advice, *bad_rows]))

    def count(self) -> int:
        """How many targets there are. Prints nothing, and may run in a thread beside a pass."""
        with Seen() as seen:
            return sum(seen.add(item.url) for item in self._read() if isinstance(item, Target))

    @cached_property
    def hash(self) -> str:
        """Identifies the input. For a list alone, it is the SHA-256 of the file."""
        parts = [item.url for item in self._arguments() if isinstance(item, Target)]
        if self._file and not parts and self._column is None:
            return self._file.sha256()
        parts += [self._file.sha256(), self._column or ""] if self._file else []
        return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()

    def _read(self) -> Iterator[Target | _Remark]:
        yield from self._arguments()
        if self._file:
            yield from self._listed(self._file)

    def _arguments(self) -> Iterator[Target | _Remark]:
        for text in self._urls:
            if _is_list_name(text):
                raise UsageError(f"{quoted(text)} is a file. To scan the sites in it, use --list {text}.")
            try:
                target = listed_url(text)
            except ValueError as error:
                raise UsageError(f"Cannot scan {quoted(text)}: {error}. Give a URL or a domain.") from None
            if has_credentials(text):
                yield _Remark(f"note: {_credentials_dropped(target)}")
            yield target

    def _listed(self, file: InputFile) -> Iterator[Target | _Remark]:
        name = visible(file.name)
        for entry in read_list(file, self._column, listed_url):
            if isinstance(entry, Note):
                yield _Remark(f"note: {name}: {visible(mask(entry.text))}")
                continue
            try:
                target = entry.target(listed_url)
            except ValueError as error:
                yield _Remark(
                    f"{name}, line {entry.line}: skipped {quoted(entry.text)}: {error}", bad_row=True
                )
                continue
            if has_credentials(entry.text):
                yield _Remark(f"note: {name}, line {entry.line}: {_credentials_dropped(target)}")
            yield target


def quoted(text: str) -> str:
    """A list's text, safe to print."""
    return f'"{visible(hide_credentials(mask(text)), 200)}"'


def _credentials_dropped(target: Target) -> str:
    return f"the user name and password are left out of {mask(target.url)} (to log in, use scan --header)"


def _is_list_name(text: str) -> bool:
    """`sites.txt` would pass for a domain, but no top-level domain is named like a list."""
    suffixes = (".txt", ".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".gz")
    return "/" not in text and len(text) < 250 and text.lower().endswith(suffixes) and Path(text).is_file()
