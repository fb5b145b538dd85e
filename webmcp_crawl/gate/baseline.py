"""An earlier run, indexed on disk so that one of any size can be looked up in flat memory."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from webmcp_crawl.errors import UsageError
from webmcp_crawl.records import codec
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.page import Page
from webmcp_crawl.rules.fingerprint import stable


class Baseline:
    def __init__(self, path: Path, aliases: Mapping[str, str]) -> None:
        folder = _open(path)
        self._aliases = aliases
        self._lock = threading.Lock()
        # An empty name gives a temporary file that the system removes with the connection.
        self._index = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._index.close)
        self._index.executescript(files(__package__).joinpath("baseline.sql").read_text())
        with self._index:
            self._index.executemany("INSERT INTO known VALUES (?, ?)", _known(folder))
            self._index.executemany("INSERT INTO pages VALUES (?, ?, ?)", _inspected(folder))

    def knows(self, finding: Finding) -> bool:
        """Whether the baseline had this finding. One that has lost its suppression since is news again."""
        rows = self._rows("SELECT suppressed FROM known WHERE fingerprint = ?", finding.fingerprint)
        return any(not suppressed or finding.suppression is not None for (suppressed,) in rows)

    def page(self, url: str) -> Page | None:
        """The page at `url`, or at its alias, as the baseline saw it."""
        for address in dict.fromkeys((stable(url, self._aliases), stable(url, {}))):
            records = dict(self._rows("SELECT url, record FROM pages WHERE address = ?", address))
            # Of several local servers, nothing says which one moved to this port.
            if url in records or len(records) == 1:
                return codec.loads(Page, records.get(url) or records.popitem()[1])
        return None

    def _rows(self, query: str, key: str) -> list[Any]:
        with self._lock:
            return self._index.execute(query, (key,)).fetchall()


def _open(path: Path) -> RunFolder:
    if path.is_file() and RunFolder(path.parent).pages_file.is_file():
        raise UsageError(f"--baseline takes a run folder, not one of its files. Use --baseline {path.parent}")
    try:
        return RunFolder.open(path)
    except UsageError as error:
        raise UsageError(f"--baseline: {error}") from None


def _known(folder: RunFolder) -> Iterator[tuple[str, bool]]:
    for finding in folder.findings():
        # Drift is measured against the baseline itself, so all of it is news.
        if finding.rule != "tool-drift":
            yield finding.fingerprint, finding.suppression is not None


def _inspected(folder: RunFolder) -> Iterator[tuple[str, str, bytes]]:
    for page in folder.pages():
        if page.inspected:
            yield stable(page.url, {}), page.url, codec.dumps(page)
