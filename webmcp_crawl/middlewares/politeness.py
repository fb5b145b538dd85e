"""Holds back a page that its site does not want requested, before it takes up a browser."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webmcp_crawl.browser.response import PageResponse, VisitResult, pending_of
from webmcp_crawl.network.politeness import NotRequested, Politeness
from webmcp_crawl.shutdown import Shutdown
from webmcp_crawl.signals import shutdown_requested
from webmcp_crawl.targets.target import PendingPage


class PolitenessMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._politeness: Politeness = crawler.settings["WEBMCP_POLITENESS"]
        self._shutdown: Shutdown = crawler.settings["WEBMCP_SHUTDOWN"]
        crawler.signals.connect(self._drop_delays, shutdown_requested)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Response | None:
        if (pending := pending_of(request)) is None:
            return None
        if not self._shutdown.requested and (refusal := await self._wait_for_turn(pending)):
            return PageResponse.of(request, VisitResult(pending.unvisited(*refusal)))
        return PageResponse.of(request, VisitResult(None)) if self._shutdown.requested else None

    async def _wait_for_turn(self, pending: PendingPage) -> NotRequested | None:
        if refusal := await self._politeness.refusal(pending.address, pending.listed):
            return refusal
        return await self._politeness.wait_out_pause(pending.address, lambda: self._shutdown.requested)

    def _drop_delays(self) -> None:
        """The pages that are still queued will not be loaded, so they need not be spaced out."""
        if self._crawler.engine:
            for slot in self._crawler.engine.downloader.slots.values():
                slot.delay = 0
