"""The crawler's own requests: robots.txt, sitemaps, scripts and source maps."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webmcp_crawl.text.origins import host_of, is_loopback, site_of

LOOPBACK_SLOT = "loopback"
# Files have a slot apart from the site's pages, because a page that is open may be waiting for one.
FILES_SLOT = "files:{}"
# Scripts have no delay. `Politeness.script_turns` limits how many come from one host at a time.
SCRIPTS_SLOT = "scripts"


def slot_of(url: str) -> str:
    """Scrapy spaces out the requests of one slot. Loopback's has no delay."""
    return LOOPBACK_SLOT if is_loopback(host_of(url)) else site_of(url)


class Downloads:
    """Any part of a crawl may make one. It does not ask robots.txt: `Politeness.refusal` does."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    async def get(
        self, url: str, listed: str, *, seconds: float, retries: int = 0, slot: str = ""
    ) -> Response:
        """Fetch through the guard, with no more reach than the listed URL that led here."""
        meta = {
            "listed": listed,
            "download_slot": slot or FILES_SLOT.format(slot_of(url)),
            "download_timeout": seconds,
            "max_retry_times": retries,
        }
        assert self._crawler.engine
        return await self._crawler.engine.download_async(Request(url, meta=meta))

    async def file(self, url: str, listed: str) -> tuple[bytes, dict[str, str]] | None:
        """The body and the headers of a successful response, or None. The names are in lower case."""
        try:
            response = await self.get(url, listed, seconds=20)
        except Exception:
            return None
        headers = {
            name.decode("latin-1").lower(): b", ".join(values).decode(errors="replace")
            for name, values in response.headers.items()
        }
        return (response.body, headers) if response.status == 200 else None
