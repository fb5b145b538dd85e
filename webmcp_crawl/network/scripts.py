"""Fetching the scripts that a page names and has not loaded."""

from scrapy.crawler import Crawler

from webmcp_crawl.network.downloads import SCRIPTS_SLOT, Downloads
from webmcp_crawl.network.politeness import Politeness
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import host_of

_TRIES = 2


class NotFetched(Exception):
    """The message goes on from the URL. `status` is the site's answer, if it gave one."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class ScriptDownloads:
    def __init__(self, crawler: Crawler, seconds: float) -> None:
        """All tries of one script share `seconds`, as a crawl cannot end while one is under way."""
        self._seconds_a_try = seconds / _TRIES
        self._downloads = Downloads(crawler)
        self._politeness: Politeness = crawler.settings["WEBMCP_POLITENESS"]

    async def get(self, url: str, listed: str) -> bytes:
        if refusal := await self._politeness.refusal(url, listed):
            raise NotFetched(f"was not fetched: {refusal.reason}")
        async with self._politeness.script_turns(host_of(url)):
            if self._politeness.paused(url):
                raise NotFetched("was not fetched: the site's Retry-After has not passed")
            try:
                response = await self._downloads.get(
                    url, listed, seconds=self._seconds_a_try, retries=_TRIES - 1, slot=SCRIPTS_SLOT
                )
            except Exception as error:
                raise NotFetched(f"could not be fetched: {shorten(str(error), 200)}") from None
        if response.status != 200:
            raise NotFetched(f"gave HTTP {response.status}", response.status)
        return response.body
