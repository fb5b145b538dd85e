"""An index of every page's states and findings, as runs of nights. A new night only extends it."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple, Self

import orjson

from webmcp_crawl.records import codec
from webmcp_crawl.records.disk import scratch_database
from webmcp_crawl.records.screening import SCREENED
from webmcp_crawl.survey.store import Night, Store, judged_by, open_index, stamp
from webmcp_crawl.text.origins import site_of

_FILE = "sites-1.sqlite"
# Nights are numbered from 0, oldest first. A row of `spans` says that `state` held from `first` to `last`.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS nights (number INTEGER PRIMARY KEY, stamp TEXT);
CREATE TABLE IF NOT EXISTS spans (
    url TEXT, state BLOB, first INT, last INT, site TEXT, notable INT, offset INT, detail BLOB,
    PRIMARY KEY (url, state, first)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS spans_by_site ON spans (site);
CREATE INDEX IF NOT EXISTS notable_sites ON spans (site) WHERE notable;
CREATE TEMP TABLE tonight (
    url TEXT, state BLOB, notable INT, offset INT, detail BLOB, PRIMARY KEY (url, state) ON CONFLICT IGNORE
) WITHOUT ROWID;
"""
# These say where a tool was registered. They change with every visit or build, and the tool does not.
_INCIDENTAL = ("frame", "source", "stack", "field_lines", "field_files", "handler", "reached_by")
_CAUGHT = "The screen saw no sign of them, and the audit caught them."


class NightSpan(NamedTuple):
    """Consecutive nights on which a page was in one state, or had one finding."""

    url: str
    first: int
    last: int
    # For a state, where the page's record is in the first night's file. None for a finding.
    offset: int | None
    # As JSON: the finding; or the status, the cause, the reason and a digest of the tools.
    detail: bytes


class SiteIndex:
    def __init__(self, store: Store, database: sqlite3.Connection, only: str | None = None) -> None:
        self.nights, self._database, self._only = store.nights(), database, only
        # For each night, what its stored findings were judged by.
        self.judges = [judged_by(night.folder.run()) for night in self.nights]
        database.create_function("site_of", 1, site_of)
        stamps = [
            f"{n.date} {stamp(n.folder.pages_file, n.folder.findings_file, n.folder.run_file)}"
            for n in self.nights
        ]
        indexed = dict(database.execute("SELECT number, stamp FROM nights"))
        kept = next((number for number, one in enumerate(stamps) if indexed.get(number) != one), len(stamps))
        if kept < len(indexed):
            with database:
                database.execute("DELETE FROM nights WHERE number >= ?", [kept])
                database.execute("DELETE FROM spans WHERE first >= ?", [kept])
                database.execute("UPDATE spans SET last = ?1 - 1 WHERE last >= ?1", [kept])
        for number in range(kept, len(stamps)):
            with database:
                database.execute("INSERT INTO nights VALUES (?, ?)", [number, stamps[number]])
                self._add(number)

    @classmethod
    def of_store(cls, store: Store) -> Self:
        """The index in the cache, brought up to date. The caller must be the store's writer."""
        return cls(store, open_index(store.cache / _FILE, _SCHEMA))

    @classmethod
    def of_site(cls, store: Store, site: str) -> Self:
        """One site's part, read from the cache as far as that goes. Nothing in the store is written."""
        database = scratch_database(_SCHEMA)
        address = f"{(store.cache / _FILE).absolute().as_uri()}?mode=ro"
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(address, uri=True)) as cache,
        ):
            cache.execute("BEGIN")
            spans = cache.execute("SELECT * FROM spans WHERE site = ?", [site]).fetchall()
            nights = cache.execute("SELECT * FROM nights").fetchall()
            database.executemany("INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?)", spans)
            database.executemany("INSERT INTO nights VALUES (?, ?)", nights)
        return cls(store, database, site)

    def notable_sites(self) -> set[str]:
        """The sites that ever had a tool or a finding, other than that they were not inspected."""
        return {site for (site,) in self._database.execute("SELECT DISTINCT site FROM spans WHERE notable")}

    def spans(self, site: str) -> list[NightSpan]:
        query = (
            "SELECT url, first, last, offset, detail FROM spans WHERE site = ? ORDER BY url, first, detail"
        )
        return list(map(NightSpan._make, self._database.execute(query, [site])))

    def close(self) -> None:
        self._database.close()

    def _add(self, number: int) -> None:
        self._database.execute("DELETE FROM tonight")
        rows = (
            row for row in _states(self.nights[number]) if not self._only or site_of(row[0]) == self._only
        )
        self._database.executemany("INSERT INTO tonight VALUES (?, ?, ?, ?, ?)", rows)
        self._database.execute(
            """UPDATE spans SET last = ?1
            WHERE (url, state) IN (SELECT url, state FROM tonight) AND last = ?1 - 1""",
            [number],
        )
        self._database.execute(
            """INSERT INTO spans SELECT url, state, ?1, ?1, site_of(url), notable, offset, detail FROM tonight
            WHERE NOT EXISTS (
                SELECT 1 FROM spans WHERE url = tonight.url AND state = tonight.state AND last = ?1
            )""",
            [number],
        )


def _states(night: Night) -> Iterator[tuple[str, bytes, bool, int | None, bytes]]:
    for page in night.folder.page_heads():
        tools = [
            {key: value for key, value in tool.items() if key not in _INCIDENTAL} for tool in page.defined
        ]
        caught = tools and (page.record.get("rendered") or {}).get("why") == "audit"
        state = (
            SCREENED if page.screened else page.status,
            page.record.get("cause"),
            page.record.get("reason") or (_CAUGHT if caught else None),
            tools and _digest(tools).hex(),
        )
        yield page.url, _digest(state), bool(tools), page.offset, orjson.dumps(state)
    for finding in night.folder.findings() if night.folder.findings_file.is_file() else ():
        if finding.rule != "not-inspected":
            said = finding.severity, finding.message, finding.evidence, finding.suppression
            yield finding.page, _digest((finding.fingerprint, said)), True, None, codec.dumps(finding)


def _digest(value: object) -> bytes:
    return hashlib.blake2b(orjson.dumps(value, option=orjson.OPT_SORT_KEYS), digest_size=12).digest()
