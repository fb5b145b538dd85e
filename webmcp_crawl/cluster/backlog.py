"""The pages that a cluster has yet to visit, on disk, handed out a whole site at a time."""

from collections.abc import Iterable
from dataclasses import dataclass

from webmcp_crawl.records import codec
from webmcp_crawl.records.disk import scratch_database
from webmcp_crawl.records.page import Page
from webmcp_crawl.targets.target import Target
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.origins import site_of

_SCHEMA = """
CREATE TABLE recorded (url TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE targets (site TEXT, url TEXT, fallbacks TEXT, recorded_as TEXT);
CREATE TABLE trails (site TEXT, page BLOB);
CREATE TABLE queue (site TEXT);
CREATE INDEX targets_by_site ON targets (site);
CREATE INDEX trails_by_site ON trails (site);
"""


@dataclass(frozen=True, slots=True)
class Batch:
    """Whole sites, so that one crawler alone paces the requests to each."""

    sites: tuple[str, ...]
    failures: int = 0


class Backlog:
    def __init__(self, *, follows_links: bool) -> None:
        self._rows = scratch_database(_SCHEMA)
        self._follows_links = follows_links

    def add(self, targets: Iterable[Target]) -> None:
        """Sites keep the order of their first target. A record will hold its URL with any secret masked."""
        rows = ((_site(t.url), t.url, " ".join(t.fallbacks), mask(t.url)) for t in targets)
        self._rows.executemany("INSERT INTO targets VALUES (?, ?, ?, ?)", rows)
        self._rows.execute("INSERT INTO queue SELECT site FROM targets GROUP BY site ORDER BY min(rowid)")

    def has_record(self, url: str) -> bool:
        return self._rows.execute("SELECT 1 FROM recorded WHERE url = ?", [url]).fetchone() is not None

    def record(self, page: Page) -> None:
        self._rows.execute("INSERT OR IGNORE INTO recorded VALUES (?)", [page.url])
        if self._follows_links:
            step = Page(url=page.url, status=page.status, seed=page.seed, depth=page.depth, links=page.links)
            site = _site(page.seed or page.url)
            self._rows.execute("INSERT INTO trails VALUES (?, ?)", [site, codec.dumps(step)])

    def has_more(self) -> bool:
        return self._first() is not None

    def next_batch(self, pages: int) -> Batch | None:
        """The next sites with work to do, until they have this many pages between them."""
        sites: list[str] = []
        while (pages > 0 or not sites) and (site := self._first()) is not None:
            self._drop_first()
            sites.append(site)
            pages -= len(self.waiting(site))
        return Batch(tuple(sites)) if sites else None

    def waiting(self, site: str) -> list[Page]:
        """A blank failed record for each URL of the site that was listed or linked, and has no record."""
        query = "SELECT recorded_as FROM targets WHERE site = ? ORDER BY rowid"
        blanks = {url: Page(url=url, status="failed") for (url,) in self._rows.execute(query, [site])}
        for page in self.trail(site):
            for link in page.links:
                blank = Page(url=link, status="failed", seed=page.seed or page.url, depth=page.depth + 1)
                blanks.setdefault(link, blank)
        return [blank for url, blank in blanks.items() if not self.has_record(url)]

    def targets(self, site: str) -> list[Target]:
        """Those with no record."""
        query = (
            "SELECT url, fallbacks FROM targets WHERE site = ? AND recorded_as NOT IN recorded ORDER BY rowid"
        )
        return [Target(url, tuple(fallbacks.split())) for url, fallbacks in self._rows.execute(query, [site])]

    def trail(self, site: str) -> list[Page]:
        """The site's recorded pages, cut down to what a crawler needs to go on along their links."""
        rows = self._rows.execute("SELECT page FROM trails WHERE site = ? ORDER BY rowid", [site])
        return [codec.loads(Page, page) for (page,) in rows]

    def left(self) -> int:
        """How many listed URLs have no record."""
        query = "SELECT count(*) FROM targets WHERE recorded_as NOT IN recorded"
        return int(self._rows.execute(query).fetchone()[0])

    def close(self) -> None:
        self._rows.close()

    def _first(self) -> str | None:
        """The first site in the queue, once those that an earlier run finished are passed over."""
        while row := self._rows.execute("SELECT site FROM queue ORDER BY rowid LIMIT 1").fetchone():
            if self.waiting(row[0]):
                return str(row[0])
            self._drop_first()
        return None

    def _drop_first(self) -> None:
        self._rows.execute("DELETE FROM queue WHERE rowid = (SELECT min(rowid) FROM queue)")


def _site(url: str) -> str:
    """As shards draw it: under a suffix such as github.io, `www.` is a bare domain's fallback."""
    return site_of(url).removeprefix("www.")
