"""Which URLs a crawl takes on: each once, also across a resume."""

from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from scrapy.linkextractors import IGNORED_EXTENSIONS

from webmcp_crawl.records.page import Page
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.targets.app_routes import listed_as
from webmcp_crawl.targets.seen import Seen
from webmcp_crawl.targets.shards import in_shard
from webmcp_crawl.targets.target import PendingPage, Target
from webmcp_crawl.targets.urls import listed_url
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.origins import site_of

_NOT_PAGES = tuple(f".{extension}" for extension in (*IGNORED_EXTENSIONS, "json", "xml", "txt", "csv", "gz"))
# A scan behind a login must not end its own session.
_LOGOUT = ("logout", "log-out", "log_out", "logoff", "signout", "sign-out", "sign_out")


class Frontier:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._taken = Seen()
        self._per_site: Counter[str] = Counter()
        self.recorded_before = 0

    def restore(self, pages: Iterable[Page]) -> list[PendingPage]:
        """Take note of an earlier run's records. Returns the links that it had taken on and not visited."""
        owed: dict[str, PendingPage] = {}
        for page in pages:
            self._take(page.url)
            self.recorded_before += 1
            owed.pop(page.url, None)
            listed = listed_as(page.url, page.seed or page.url, self._job.config.replace_origin)
            owed |= {link: _link(link, page, listed) for link in page.links if link not in self._taken}
        return [pending for pending in owed.values() if self._take(pending.url)]

    def listed(self, target: Target, sitemap: str | None = None) -> PendingPage | None:
        """The page to visit for a listed URL; None if it is another shard's, or was taken on before."""
        if not in_shard(target.url, self._job.shard) or not self._take(target.url):
            return None
        listed = listed_as(target.url, sitemap or target.url, self._job.config.replace_origin)
        return PendingPage(
            url=target.url, address=target.url, fallbacks=target.fallbacks, listed=listed, seed=sitemap
        )

    def links(self, pending: PendingPage, page: Page, hrefs: Iterable[str]) -> Iterator[PendingPage]:
        """The same-site links to take on from a page."""
        shown = _normalized(page.final_url or "") or pending.address
        # A listed site that redirects to another domain has its pages there. A link that does so has left.
        site = site_of(pending.url if pending.depth else shown)
        for url in map(_normalized, hrefs):
            if url is None or url == shown or site_of(url) != site:
                continue
            parts = urlsplit(url.lower())
            place = parts.path + parts.query + parts.fragment
            if parts.path.endswith(_NOT_PAGES) or any(word in place for word in _LOGOUT):
                continue
            if self._per_site[site] < self._job.config.max_pages_per_site and self._take(url):
                yield _link(url, page, pending.listed)

    def has_taken(self, url: str) -> bool:
        return mask(_normalized(url) or url) in self._taken

    def close(self) -> None:
        self._taken.close()

    def _take(self, url: str) -> bool:
        # Records hold URLs with their secrets masked.
        new = self._taken.add(mask(url))
        if new and self._job.config.depth:
            self._per_site[site_of(url)] += 1
        return new


def _link(url: str, page: Page, listed: str) -> PendingPage:
    return PendingPage(url=url, address=url, listed=listed, seed=page.seed or page.url, depth=page.depth + 1)


def _normalized(href: str) -> str | None:
    """The capture has taken plain anchors off the links, so a fragment that is left is a hash route."""
    try:
        return listed_url(href).url if href.startswith(("http://", "https://")) else None
    except ValueError:
        return None
