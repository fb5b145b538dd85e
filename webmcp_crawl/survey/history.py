"""What earlier nights know of each page: an index on disk, which can always be rebuilt from them."""

import sqlite3
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from webmcp_crawl.records.page import Page
from webmcp_crawl.survey.store import Night, Store, stamp
from webmcp_crawl.text.origins import site_of

_SCHEMA = """
PRAGMA cache_size = -65536;
CREATE TABLE IF NOT EXISTS nights (night TEXT PRIMARY KEY, stamp TEXT);
CREATE TABLE IF NOT EXISTS inspections (url TEXT PRIMARY KEY, night TEXT, offset INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS with_tools (url TEXT PRIMARY KEY, site TEXT) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS with_tools_by_site ON with_tools (site);
"""


class Inspection(NamedTuple):
    night: date
    page: Page


class History:
    """Answers for the nights before the date last given to `move_to`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # Named for its schema: another release starts an index of its own.
        file = store.cache / "history-1.sqlite"
        try:
            self._index = _connect(file)
        except sqlite3.DatabaseError:
            file.unlink()
            self._index = _connect(file)

    def move_to(self, day: date) -> None:
        """Going forward reads only the nights in between; going back reads them all again."""
        earlier = [night for night in self._store.nights() if night.date < day]
        indexed = self._index.execute("SELECT night, stamp FROM nights ORDER BY night").fetchall()
        if indexed != [_identity(night) for night in earlier[: len(indexed)]]:
            self._index.executescript(
                "BEGIN; DELETE FROM nights; DELETE FROM inspections; DELETE FROM with_tools; COMMIT"
            )
            indexed = []
        for night in earlier[len(indexed) :]:
            with self._index:
                self._index.execute("INSERT INTO nights VALUES (?, ?)", _identity(night))
                self._index.executemany("REPLACE INTO inspections VALUES (?, ?, ?)", self._read(night))

    def last_good(self, url: str) -> Inspection | None:
        """The latest record of `url` in which every frame was inspected."""
        row = self._index.execute("SELECT night, offset FROM inspections WHERE url = ?", [url]).fetchone()
        if row is None:
            return None
        night = self._store.night(date.fromisoformat(row[0]))
        return Inspection(night.date, night.folder.page_at(row[1]))

    def previous(self, url: str) -> Page | None:
        inspection = self.last_good(url)
        return inspection.page if inspection else None

    def has_nights(self) -> bool:
        return self._index.execute("SELECT 1 FROM nights").fetchone() is not None

    def knows_tools_anywhere(self) -> bool:
        return self._index.execute("SELECT 1 FROM with_tools").fetchone() is not None

    def knows_tools_on(self, site: str) -> bool:
        """Whether a page of the site showed tools, and no full inspection since found them gone."""
        return self._index.execute("SELECT 1 FROM with_tools WHERE site = ?", [site]).fetchone() is not None

    def close(self) -> None:
        self._index.close()

    def _read(self, night: Night) -> Iterator[tuple[str, str, int]]:
        for page in night.folder.page_heads():
            if page.tools:
                site = site_of(page.seed or page.url)
                self._index.execute("REPLACE INTO with_tools VALUES (?, ?)", [page.url, site])
            elif page.status == "ok":
                self._index.execute("DELETE FROM with_tools WHERE url = ?", [page.url])
            if page.status == "ok":
                yield page.url, night.date.isoformat(), page.offset


def _identity(night: Night) -> tuple[str, str]:
    return night.date.isoformat(), stamp(night.folder.pages_file)


def _connect(file: Path) -> sqlite3.Connection:
    index = sqlite3.connect(file, check_same_thread=False)
    try:
        if index.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError(f"{file} is damaged")
        index.executescript(_SCHEMA)
    except sqlite3.DatabaseError:
        index.close()
        raise
    return index
