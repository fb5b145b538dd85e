"""The order of a night: sites known to have tools come before a time budget can run out."""

from collections.abc import Iterable, Iterator

from webmcp_crawl.records.disk import scratch_database
from webmcp_crawl.survey.history import History
from webmcp_crawl.targets.target import Target
from webmcp_crawl.text.origins import site_of


class KnownFirst:
    """The targets, sorted on disk beforehand: a search for the next known site would stall open pages."""

    def __init__(self, targets: Iterable[Target], history: History) -> None:
        self._rows = scratch_database("CREATE TABLE targets (known INT, url TEXT, fallbacks TEXT)")
        self._count = self._rows.executemany(
            "INSERT INTO targets VALUES (?, ?, ?)",
            ((history.knows_tools_on(site_of(t.url)), t.url, "\n".join(t.fallbacks)) for t in targets),
        ).rowcount
        self._rows.execute("CREATE INDEX in_order ON targets (known DESC)")

    def __iter__(self) -> Iterator[Target]:
        query = "SELECT url, fallbacks FROM targets ORDER BY known DESC, rowid"
        return (Target(url, tuple(fallbacks.split())) for url, fallbacks in self._rows.execute(query))

    def count(self) -> int:
        return self._count
