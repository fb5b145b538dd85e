"""Pairing the pages of two runs, in flat memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from webmcp_crawl.records.disk import scratch_database
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.page import Page
from webmcp_crawl.survey.diff.change import PageChange
from webmcp_crawl.survey.diff.pages import OPENED, Comparison, not_inspected, unknown
from webmcp_crawl.survey.diff.sightings import Sighting

_SCHEMA = (
    "CREATE TABLE old (url TEXT PRIMARY KEY, address TEXT, offset INT); CREATE INDEX at ON old (address)"
)


def diff_runs(old: RunFolder, new: RunFolder, comparison: Comparison) -> Iterator[PageChange]:
    """Pages pair by URL. Those left over pair across origin aliases and loopback ports."""
    with closing(scratch_database(f"{_SCHEMA}; CREATE TABLE unpaired (offset INT)")) as index:
        index.executemany(
            "REPLACE INTO old VALUES (?, ?, ?)",
            ((page.url, comparison.stable(page.url), page.offset) for page in old.page_heads()),
        )
        for head in new.page_heads():
            if (earlier := _take(index, "url", head.url)) is None:
                index.execute("INSERT INTO unpaired VALUES (?)", [head.offset])
            else:
                yield from _compare(Sighting.read(old, earlier), Sighting.read(new, head.offset), comparison)
        for (offset,) in index.execute("SELECT offset FROM unpaired"):
            url = new.page_at(offset).url
            if (earlier := _take(index, "address", comparison.stable(url))) is None:
                yield unknown(url, "not-in-old", "The old run has no record of it.")
            else:
                yield from _compare(Sighting.read(old, earlier), Sighting.read(new, offset), comparison)
        for (url,) in index.execute("SELECT url FROM old"):
            yield unknown(url, "not-in-new", "The new run has no record of it.")


def _compare(old: Sighting, new: Sighting, comparison: Comparison) -> Iterator[PageChange]:
    def when(run: str, this: Page, other: Page) -> str:
        """The few screened pages that matter must not be lost among all the others."""
        return f"in the {run} run" + (", with tools in the other" if this.screened and other.defined else "")

    if not new.page.inspected:
        yield not_inspected(new.page, when("new", new.page, old.page))
    elif not old.page.inspected:
        yield replace(not_inspected(old.page, when("old", old.page, new.page)), page=new.page.url)
    if old.page.status in OPENED and new.page.status in OPENED:
        # The old run did not look where a first sighting is, so between two runs that is no difference.
        yield from (change for change in comparison.changes([old], new) if not change.first_seen)


def _take(index: sqlite3.Connection, column: str, value: str) -> int | None:
    """Remove the one old page that matches, and give its offset. Of several, nothing says which is meant."""
    rows = index.execute(f"SELECT url, offset FROM old WHERE {column} = ? LIMIT 2", [value]).fetchall()
    if len(rows) != 1:
        return None
    index.execute("DELETE FROM old WHERE url = ?", [rows[0][0]])
    return int(rows[0][1])
