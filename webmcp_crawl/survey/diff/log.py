"""Any number of changes, kept on disk, to be read back in order or in groups."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import orjson

from webmcp_crawl.records import codec
from webmcp_crawl.records.disk import replace_lines, scratch_database
from webmcp_crawl.records.folder import read_records
from webmcp_crawl.records.lines import RecordLines
from webmcp_crawl.survey.diff.change import FIRST_WITH_TOOLS, ChangeType, PageChange
from webmcp_crawl.survey.diff.display import ShownChange, describe

# Changes with equal `edits` form a group. `shown` also covers the unchanged words around the edits.
_SCHEMA = """CREATE TABLE changes (
    type TEXT, rank INTEGER, page TEXT, since TEXT, edits BLOB, shown BLOB, record BLOB
)"""


class ChangedPage(NamedTuple):
    url: str
    since: str | None


@dataclass(frozen=True, slots=True)
class ChangeGroup:
    """One change as it happened on many pages, such as a shop platform's new release."""

    # All of it is true of each page.
    shown: ShownChange
    count: int
    page_count: int
    # As many as were asked for.
    pages: tuple[ChangedPage, ...]

    @property
    def more_pages(self) -> int:
        return self.page_count - len(self.pages)


class ChangeLog:
    def __init__(self, changes: Iterable[PageChange]) -> None:
        self.counts: Counter[ChangeType] = Counter()
        self._rows = scratch_database(_SCHEMA)
        self._rows.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)", map(self._row, changes))
        self._rows.execute("CREATE INDEX alike ON changes (type, edits, page)")

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(read_records(PageChange, RecordLines(path)))

    def save(self, path: Path) -> None:
        replace_lines(path, (record for kind in ChangeType for record in self.records(kind)))

    def records(self, kind: ChangeType) -> Iterator[bytes]:
        """Each change as JSON: the worst first, then by page, whatever order the crawl took."""
        query = "SELECT record FROM changes WHERE type = ? ORDER BY rank DESC, page, record"
        return (record for (record,) in self._rows.execute(query, [kind]))

    def groups(self, kind: ChangeType, limit: int | None, pages: int | None = 3) -> Iterator[ChangeGroup]:
        """The worst first, then the most widespread. None is no limit, on groups or on the pages of each."""
        # With one min() in a query, SQLite takes the bare columns from the row that it picks.
        query = """SELECT edits, record, count(DISTINCT shown), count(*) AS n, count(DISTINCT page),
            min(page) AS first FROM changes WHERE type = ? GROUP BY edits
            ORDER BY rank DESC, n DESC, first, edits LIMIT ?"""
        members = """SELECT page, min(since) FROM changes WHERE type = ? AND edits = ?
            GROUP BY page ORDER BY page LIMIT ?"""
        for edits, record, wordings, count, page_count, _ in self._rows.execute(query, [kind, limit or -1]):
            shown = describe(codec.loads(PageChange, record))
            named = tuple(map(ChangedPage._make, self._rows.execute(members, [kind, edits, pages or -1])))
            yield ChangeGroup(shown if wordings == 1 else shown.without_context(), count, page_count, named)

    def close(self) -> None:
        self._rows.close()

    def _row(self, change: PageChange) -> tuple[object, ...]:
        self.counts[change.type] += 1
        rank = change.severity.rank if change.severity else int(change.cause == FIRST_WITH_TOOLS)
        unknown = change.type is ChangeType.UNKNOWN
        digests = _digests_of_unknown(change.cause, change.reason) if unknown else _digests(change)
        return change.type, rank, change.page, change.since, *digests, orjson.dumps(change.as_json())


def _digests(change: PageChange) -> tuple[bytes, bytes]:
    """The columns `edits` and `shown`."""
    shown = describe(change)
    # Texts that differ only past the point where they are cut are not the same change either.
    edited = [word for field in change.fields or () for word in field.words if word.op != "same"]
    return _digest(shown.without_context(), change.tool, change.tools, change.description, edited), _digest(
        shown
    )


@lru_cache(maxsize=256)
def _digests_of_unknown(cause: str | None, reason: str | None) -> tuple[bytes, bytes]:
    """Most of a large list's changes are unknown for one of a few reasons."""
    return _digests(PageChange(type=ChangeType.UNKNOWN, page="", cause=cause, reason=reason))


def _digest(*values: object) -> bytes:
    return hashlib.blake2b(orjson.dumps(values), digest_size=12).digest()
