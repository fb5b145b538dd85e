"""What earlier nights know of each page: an index on disk, which can always be rebuilt from them."""

from collections.abc import Iterator
from datetime import date

from webmcp_crawl.records.page import Page
from webmcp_crawl.survey.diff.sightings import Sighting
from webmcp_crawl.survey.store import Night, Store, open_index, stamp
from webmcp_crawl.text.origins import site_of

# `inspections` has each URL's last `ok` record. `partial_visits` has the `partial` ones since: the last
# that saw each tool, and the last of all under an empty name.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS nights (night TEXT PRIMARY KEY, stamp TEXT);
CREATE TABLE IF NOT EXISTS inspections (url TEXT PRIMARY KEY, night TEXT, offset INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS partial_visits (
    url TEXT, tool TEXT, night TEXT, offset INTEGER, PRIMARY KEY (url, tool)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS with_tools (url TEXT PRIMARY KEY, site TEXT) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS with_tools_by_site ON with_tools (site);
"""
_TABLES = ("nights", "inspections", "partial_visits", "with_tools")
# A page that is always partial and names its tools anew each night would otherwise add one a night.
_MOST_PARTIAL_VISITS = 30


class History:
    """Answers for the nights before the date last given to `move_to`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._index = open_index(store.cache / "history-2.sqlite", _SCHEMA)

    def move_to(self, day: date) -> None:
        """Going forward reads only the nights in between; going back reads them all again."""
        earlier = [night for night in self._store.nights() if night.date < day]
        indexed = self._index.execute("SELECT night, stamp FROM nights ORDER BY night").fetchall()
        if indexed != [_identity(night) for night in earlier[: len(indexed)]]:
            with self._index:
                for table in _TABLES:
                    self._index.execute(f"DELETE FROM {table}")
            indexed = []
        for night in earlier[len(indexed) :]:
            with self._index:
                self._index.execute("INSERT INTO nights VALUES (?, ?)", _identity(night))
                self._index.executemany("REPLACE INTO inspections VALUES (?, ?, ?)", self._read(night))

    def last_good(self, url: str) -> Sighting | None:
        """The latest record of `url` in which every frame was inspected."""
        row = self._index.execute("SELECT night, offset FROM inspections WHERE url = ?", [url]).fetchone()
        return self._sighting(*row) if row else None

    def previous(self, url: str) -> Page | None:
        sighting = self.last_good(url)
        return sighting.page if sighting else None

    def sightings(self, url: str) -> list[Sighting]:
        """The last good inspection, if there was one, and then the partial visits that add to it."""
        query = "SELECT DISTINCT night, offset FROM partial_visits WHERE url = ? ORDER BY night DESC LIMIT ?"
        partial = self._index.execute(query, [url, _MOST_PARTIAL_VISITS]).fetchall()
        good = self.last_good(url)
        return ([good] if good else []) + [self._sighting(*row) for row in reversed(partial)]

    def has_nights(self) -> bool:
        return self._index.execute("SELECT 1 FROM nights").fetchone() is not None

    def knows_tools_anywhere(self) -> bool:
        return self._index.execute("SELECT 1 FROM with_tools").fetchone() is not None

    def knows_tools_at(self, url: str) -> bool:
        return self._index.execute("SELECT 1 FROM with_tools WHERE url = ?", [url]).fetchone() is not None

    def knows_tools_on(self, site: str) -> bool:
        """Whether a page of the site showed tools, and no full inspection since found them gone."""
        return self._index.execute("SELECT 1 FROM with_tools WHERE site = ?", [site]).fetchone() is not None

    def close(self) -> None:
        self._index.close()

    def _sighting(self, night: str, offset: int) -> Sighting:
        return Sighting.read(self._store.night(date.fromisoformat(night)).folder, offset, night)

    def _read(self, night: Night) -> Iterator[tuple[str, str, int]]:
        """Index a night's tools and partial visits, and yield its good inspections."""
        day = night.date.isoformat()
        for page in night.folder.page_heads():
            if page.defined:
                site = site_of(page.seed or page.url)
                self._index.execute("REPLACE INTO with_tools VALUES (?, ?)", [page.url, site])
            elif page.status == "ok":
                self._index.execute("DELETE FROM with_tools WHERE url = ?", [page.url])
            if page.status == "ok":
                self._index.execute("DELETE FROM partial_visits WHERE url = ?", [page.url])
                yield page.url, day, page.offset
            elif page.status == "partial":
                names = ["", *(f"{tool.get('origin')} {tool['name']}" for tool in page.defined)]
                rows = ((page.url, name, day, page.offset) for name in names)
                self._index.executemany("REPLACE INTO partial_visits VALUES (?, ?, ?, ?)", rows)


def _identity(night: Night) -> tuple[str, str]:
    return night.date.isoformat(), stamp(night.folder.pages_file)
