"""The spider: one record for each URL of a list, whatever happens to it."""

import asyncio
import sys
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from webmcp_crawl.browser.response import PageResponse, VisitResult, meta_for
from webmcp_crawl.config.load import load_config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.items import PageItem
from webmcp_crawl.network.downloads import Downloads
from webmcp_crawl.records.folder import RunFolder, now
from webmcp_crawl.records.page import Page
from webmcp_crawl.shutdown import Shutdown
from webmcp_crawl.signals import DISCOVERED, LIST_READ, RECORDED_BEFORE, TAKEN, run_opened, shutdown_requested
from webmcp_crawl.spiders import sitemaps
from webmcp_crawl.spiders.frontier import Frontier
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.spiders.screening import ScreenedPages, Work
from webmcp_crawl.targets.app_routes import may_act
from webmcp_crawl.targets.lists import Targets
from webmcp_crawl.targets.target import PendingPage, Target
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import origin_of


class SitesSpider(Spider):
    """`scrapy crawl sites -a list=FILE [-a out=DIR] [-a config=FILE] [-a SETTING=VALUE]`."""

    name = "sites"

    def __init__(self, job: Job | None = None, **arguments: str) -> None:
        super().__init__()
        try:
            self.job = job or _job_from_arguments(arguments)
        except UsageError as error:
            print(f"error: {error}", file=sys.stderr)
            raise SystemExit(2) from None
        self._frontier = Frontier(self.job)
        # The records of the run so far. This stays None if the run folder could not be opened.
        self._earlier: Iterator[Page] | None = None
        self._in_flight = 0
        self._room = asyncio.Event()

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._run_opened, run_opened)
        crawler.signals.connect(spider._wake, shutdown_requested)
        return spider

    @property
    def _shutdown(self) -> Shutdown:
        shutdown: Shutdown = self.settings["WEBMCP_SHUTDOWN"]
        return shutdown

    def _run_opened(self, folder: RunFolder, resumed: bool) -> None:
        self._earlier = iter(folder.pages() if resumed else ())

    def _wake(self) -> None:
        self._room.set()

    def closed(self, reason: str) -> None:
        self._frontier.close()

    async def start(self) -> AsyncIterator[Request | PageItem]:
        if self._earlier is None:
            return
        work = self._admitted(self._earlier)
        if self.job.config.screen:
            async for item in ScreenedPages(self.crawler, self._render, self._conclude).items(work):
                yield item
        else:
            async for each in work:
                yield self._for_scrapy(each)

    async def _admitted(self, earlier: Iterator[Page]) -> AsyncIterator[Work]:
        window, stats = self.settings.getint("WEBMCP_WINDOW"), self.crawler.stats
        try:
            async for work in self._work(earlier):
                if self._shutdown.why == "interrupted":
                    return
                stats.inc_value(TAKEN)
                # Scrapy would read the whole list into its queue at once.
                while self._in_flight >= window and not self._shutdown.requested:
                    self._room.clear()
                    await self._room.wait()
                # Once the time is up, the rest of the list is only counted.
                if not self._shutdown.requested:
                    self._in_flight += isinstance(work, PendingPage)
                    yield work
            stats.set_value(LIST_READ, True)
        except UsageError as error:
            self._shutdown.fail(error)

    async def _work(self, earlier: Iterator[Page]) -> AsyncIterator[Work]:
        """The links that an earlier run left unvisited, then the list, then the sitemaps."""
        stats, frontier = self.crawler.stats, self._frontier
        owed = frontier.restore(earlier)
        stats.set_value(RECORDED_BEFORE, frontier.recorded_before)
        for link in owed:
            stats.inc_value(DISCOVERED)
            yield link
        for number, target in enumerate(self.job.targets):
            if pending := frontier.listed(target):
                yield pending
            elif number % 500 == 0:
                await asyncio.sleep(0)  # Passing over another shard's rows must not stall the open pages.
        for root in self.job.sitemaps:
            async for found in sitemaps.walk(root, Downloads(self.crawler), self.job.config.replace_origin):
                if isinstance(found, str):
                    if pending := frontier.listed(Target(found), root):
                        stats.inc_value(DISCOVERED)
                        yield pending
                elif found.url == root and not stats.get_value(TAKEN) and not frontier.recorded_before:
                    raise UsageError(f"Cannot read the sitemap {root}: {found.reason}. Check its URL.")
                elif frontier.listed(Target(found.url), root):
                    stats.inc_value(DISCOVERED)
                    yield PageItem(_unread(found, root), origin_of(root))

    def _for_scrapy(self, work: Work) -> Request | PageItem:
        return self._request(work) if isinstance(work, PendingPage) else work

    def _request(self, pending: PendingPage) -> Request:
        return Request(pending.address, errback=self._failed, meta=meta_for(pending), dont_filter=True)

    def parse(self, response: Response, **_: Any) -> Iterator[Request | PageItem]:
        pending: PendingPage = response.meta["page"]
        return map(self._for_scrapy, self._conclude(pending, _result(pending, response)))

    def _failed(self, failure: Failure) -> Iterator[Request | PageItem]:
        pending: PendingPage = failure.request.meta["page"]  # type: ignore[attr-defined]
        return map(self._for_scrapy, self._conclude(pending, self._result_of_error(pending, failure.value)))

    async def _render(self, pending: PendingPage) -> VisitResult:
        """For a page that the screen passes on."""
        assert self.crawler.engine
        try:
            return _result(pending, await self.crawler.engine.download_async(self._request(pending)))
        except Exception as error:
            return self._result_of_error(pending, error)

    def _result_of_error(self, pending: PendingPage, error: BaseException | None) -> VisitResult:
        if isinstance(error, UsageError):
            self._shutdown.fail(error)
        reason = shorten(f"{type(error).__name__}: {error}", 300)
        if isinstance(error, IgnoreRequest):
            return VisitResult(pending.unvisited("skipped", "middleware", reason))
        return VisitResult(pending.unvisited("failed", "crash", reason), browser_fault=True)

    def _conclude(self, pending: PendingPage, result: VisitResult) -> Iterator[Work]:
        self._in_flight -= 1
        self._room.set()
        page = result.page
        # A page that the shutdown cut short gets no record, so that a resume visits it.
        if page is None or (self._shutdown.requested and result.browser_fault):
            return
        links: list[PendingPage] = []
        if (page.status in ("ok", "partial") or page.screened) and pending.depth < self.job.config.depth:
            routes = [url for url in result.routes if not may_act(url)]
            links += self._frontier.links(pending, page, (*result.links, *routes))
            left_out = (url for url in result.routes if may_act(url) and not self._frontier.has_taken(url))
            page = replace(page, routes_left_out=tuple(left_out))
        self.crawler.stats.inc_value(TAKEN, len(links))
        self.crawler.stats.inc_value(DISCOVERED, len(links))
        page = replace(page, links=tuple(link.url for link in links)) if links else page
        yield PageItem(page, origin_of(pending.listed))
        if not self._shutdown.requested:
            self._in_flight += len(links)
            yield from links


def _result(pending: PendingPage, response: Response) -> VisitResult:
    if isinstance(response, PageResponse):
        return response.result
    reason = "a middleware answered in place of the browser"
    return VisitResult(pending.unvisited("skipped", "middleware", reason))


def _unread(sitemap: sitemaps.UnreadSitemap, root: str) -> Page:
    return Page(
        url=sitemap.url,
        status="skipped" if sitemap.refused else "failed",
        cause="refused-address" if sitemap.refused else "sitemap",
        reason=f"the sitemap could not be read, so its pages are unknown: {sitemap.reason}",
        visited_at=now(),
        seed=root,
    )


def _job_from_arguments(arguments: dict[str, str]) -> Job:
    listed, out, file = (arguments.pop(name, None) for name in ("list", "out", "config"))
    if listed is None:
        raise UsageError("Name the site list: scrapy crawl sites -a list=FILE")
    config = load_config(Path(file) if file else None, **arguments)
    targets = Targets((), listed, config.column)
    targets.check()
    return Job.for_list(targets, config, out=Path(out) if out else None)
