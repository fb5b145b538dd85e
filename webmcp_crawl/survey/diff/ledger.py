"""Any number of changes, kept on disk, to be read back in order or in groups."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from webmcp_crawl.records import codec
from webmcp_crawl.records.disk import replace_lines, scratch_database
from webmcp_crawl.survey.diff.change import Change, FieldChange, Kind
from webmcp_crawl.survey.diff.words import abridged
from webmcp_crawl.text.origins import same_site

_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Group:
    """One change as it happened on many pages, such as a shop platform's new release."""

    # Its word diffs are abridged.
    example: Change
    count: int
    page_count: int
    # The first few.
    pages: tuple[str, ...]


class Ledger:
    def __init__(self, changes: Iterable[Change]) -> None:
        self.counts: Counter[Kind] = Counter()
        self._rows = scratch_database(
            "CREATE TABLE changes (type TEXT, rank INTEGER, page TEXT, likeness BLOB, record BLOB)"
        )
        self._rows.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", map(self._row, changes))
        self._rows.execute("CREATE INDEX alike ON changes (type, likeness, page)")

    def save(self, path: Path) -> None:
        replace_lines(path, (record for kind in Kind for record in self.records(kind)))

    def records(self, kind: Kind) -> Iterator[bytes]:
        """Each change as JSON: the worst first, then by page, whatever order the crawl took."""
        query = "SELECT record FROM changes WHERE type = ? ORDER BY rank DESC, page, record"
        return (record for (record,) in self._rows.execute(query, [kind]))

    def groups(self, kind: Kind, limit: int | None) -> Iterator[Group]:
        """The worst first, then the most widespread."""
        # With one min() in a query, SQLite takes the bare columns from the row that it picks.
        query = """SELECT likeness, record, count(*) AS n, count(DISTINCT page), min(page) AS first
            FROM changes WHERE type = ? GROUP BY likeness
            ORDER BY rank DESC, n DESC, first, likeness LIMIT ?"""
        examples = "SELECT DISTINCT page FROM changes WHERE type = ? AND likeness = ? ORDER BY page LIMIT ?"
        for likeness, record, count, page_count, _ in self._rows.execute(query, [kind, limit or -1]):
            pages = tuple(page for (page,) in self._rows.execute(examples, [kind, likeness, _EXAMPLES]))
            yield Group(_for_display(codec.loads(Change, record)), count, page_count, pages)

    def close(self) -> None:
        self._rows.close()

    def _row(self, change: Change) -> tuple[str, int, str, bytes, bytes]:
        self.counts[change.type] += 1
        rank = change.severity.rank if change.severity else 0
        return change.type, rank, change.page, _likeness(change), orjson.dumps(change.as_json())


def _for_display(change: Change) -> Change:
    fields = (
        FieldChange(path=field.path, words=tuple(abridged(field.words))) for field in change.fields or ()
    )
    return replace(change, fields=tuple(fields))


def _likeness(change: Change) -> bytes:
    """Equal for changes that differ only in the site that they happened on."""
    origins = (change.origin, change.to_origin)
    foreign = [origin if origin and not same_site(origin, change.page) else None for origin in origins]
    edits = [
        (field.path, [span for span in field.words if span.op != "same"]) for field in change.fields or ()
    ]
    finding = (change.rule, change.severity, change.path, change.evidence)
    essence = (change.tool, change.tools, foreign, edits, change.delivered, finding, change.cause)
    return hashlib.blake2b(orjson.dumps(essence), digest_size=12).digest()
