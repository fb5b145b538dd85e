"""Walking a sitemap and the sitemaps that it names."""

from collections import deque
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass

from webmcp_crawl.network.downloads import Downloads
from webmcp_crawl.targets.app_routes import listed_as, moved
from webmcp_crawl.targets.sitemaps import parse_sitemap
from webmcp_crawl.targets.target import Target
from webmcp_crawl.text.masking import shorten

# An index may name 50,000; one that names itself under ever new URLs must still end.
_MOST_SITEMAPS = 5_000


@dataclass(frozen=True, slots=True)
class UnreadSitemap:
    """A sitemap whose pages are unknown."""

    url: str
    reason: str
    refused: bool = False


async def walk(
    root: str, downloads: Downloads, origins: Mapping[str, str]
) -> AsyncIterator[str | UnreadSitemap]:
    """The URLs of the pages, and each sitemap that could not be read. `origins` are replaced in both."""
    waiting, known = deque([root]), {root}
    for _ in range(_MOST_SITEMAPS):
        if not waiting:
            return
        url = waiting.popleft()
        try:
            response = await downloads.get(url, listed_as(url, root, origins), seconds=60, retries=1)
            if response.status != 200:
                raise ValueError(f"HTTP {response.status}")
            named = parse_sitemap(response.body, response.url)
        except Exception as error:
            refused = getattr(error, "cause", None) == "refused-address"
            yield UnreadSitemap(url, shorten(str(error), 300) or type(error).__name__, refused)
            continue
        pages, sitemaps = ([moved(Target(each), origins).url for each in urls] for urls in named)
        waiting.extend(sitemap for sitemap in sitemaps if sitemap not in known)
        known.update(sitemaps)
        for page in pages:
            yield page
    if waiting:
        yield UnreadSitemap(
            waiting[0], f"it and {len(waiting) - 1:,} more are past the limit of {_MOST_SITEMAPS:,} sitemaps"
        )
