"""The spider: one record for each URL of a list, whatever happens to it."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from webmcp_crawl.config.load import load_config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.writer import RunWriter
from webmcp_crawl.spiders import sitemaps
from webmcp_crawl.spiders.downloads import Downloads, slot_of
from webmcp_crawl.spiders.frontier import Frontier, Stop
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.spiders.manners import LONGEST_WAIT, Manners
from webmcp_crawl.spiders.visit import Terms, Visit
from webmcp_crawl.targets.lists import Targets
from webmcp_crawl.targets.target import Target
from webmcp_crawl.text.origins import host_of

_NO_ANSWER = ("dns", "connection", "certificate", "timeout")
_PASSING_FAULTS = (
    "ERR_CONNECTION_RESET",
    "ERR_CONNECTION_CLOSED",
    "ERR_NETWORK_CHANGED",
    "HTTP 502",
    "HTTP 504",
)


class SitesSpider(Spider):
    """`scrapy crawl sites -a list=FILE [-a out=DIR] [-a config=FILE] [-a SETTING=VALUE]`."""

    name = "sites"
    manners: Manners
    downloads: Downloads
    judge: Callable[[Page], list[Finding]]

    def __init__(self, job: Job | None = None, **arguments: str) -> None:
        super().__init__()
        try:
            self.job = job or _job_from_arguments(arguments)
        except UsageError as error:
            print(f"error: {error}", file=sys.stderr)
            raise SystemExit(2) from None
        self.frontier = Frontier(self.job)
        # Set once the browser has passed its self-check; until then no run folder exists.
        self.writer: RunWriter | None = None
        self.stopping: Literal["interrupted", "out-of-time"] | None = None
        self.failure: UsageError | None = None
        # URLs that were taken on, those of them not listed by the job, and those that have a record.
        self.taken = self.discovered = self.recorded = 0
        self.list_read = False
        self._open = 0
        self._room = asyncio.Event()

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.downloads = Downloads(crawler, spider.job.login)
        spider.manners = Manners(crawler, spider.job, spider.downloads)
        return spider

    def stop(self, why: Literal["interrupted", "out-of-time"], failure: UsageError | None = None) -> None:
        """Begin no more pages."""
        self.stopping = "interrupted" if self.stopping == "interrupted" else why
        self.failure = self.failure or failure
        self._room.set()
        if self.crawler.engine:
            for slot in self.crawler.engine.downloader.slots.values():
                slot.delay = 0

    def closed(self, reason: str) -> None:
        self.frontier.close()

    async def start(self) -> AsyncIterator[Request | Page]:
        if self.writer is None:
            return
        window = self.settings.getint("WEBMCP_WINDOW")
        try:
            async for item in self._items(self.writer):
                if self.stopping == "interrupted":
                    return
                self.taken += 1
                # Scrapy would read the whole list into its queue at once.
                while self._open >= window and not self.stopping:
                    self._room.clear()
                    await self._room.wait()
                if not self.stopping:  # Out of time, the rest is only counted.
                    yield self._take_on(item) if isinstance(item, Stop) else item
            self.list_read = True
        except UsageError as error:
            self.stop("interrupted", error)

    async def _items(self, writer: RunWriter) -> AsyncIterator[Stop | Page]:
        for owed in self.frontier.restore(writer.folder.pages()) if writer.resumed else ():
            self.discovered += 1
            yield owed
        for number, target in enumerate(self.job.targets):
            if stop := self.frontier.listed(target):
                yield stop
            elif number % 500 == 0:
                await asyncio.sleep(0)  # Passing over another shard's rows must not stall the open pages.
        for root in self.job.sitemaps:
            async for found in sitemaps.walk(root, self.downloads, self.job.config.replace_origin):
                if isinstance(found, str):
                    if stop := self.frontier.listed(Target(found), root):
                        self.discovered += 1
                        yield stop
                elif found.url == root and not self.taken + self.frontier.recorded_before:
                    raise UsageError(f"Cannot read the sitemap {root}: {found.reason}. Check its URL.")
                elif self.frontier.listed(Target(found.url), root):
                    self.discovered += 1
                    yield _unread(found, root)

    def _take_on(self, stop: Stop) -> Request:
        self._open += 1
        return self._request(stop)

    def _request(self, stop: Stop) -> Request:
        config, login = self.job.config, self.job.login
        terms = Terms(config.timeout, self.manners, login, lambda: self.stopping is not None, config=config)
        context: dict[str, Any] = {"user_agent": self.settings["USER_AGENT"], "accept_downloads": False}
        if state := login.state_for(stop.address, stop.listed):
            context["storage_state"] = state
        meta = {
            "playwright": True,
            "playwright_context_kwargs": context,
            "visit": Visit(stop, terms, want_links=stop.depth < config.depth),
            "listed": stop.listed,
            "download_slot": slot_of(stop.address),
            "dont_retry": True,
        }
        return Request(stop.address, self._visited, errback=self._broke, meta=meta, dont_filter=True)

    def _visited(self, response: Response) -> Iterator[Request | Page]:
        yield from self._conclude(response.meta["visit"])

    def _broke(self, failure: Failure) -> Iterator[Request | Page]:
        visit: Visit = failure.request.meta["visit"]  # type: ignore[attr-defined]
        if isinstance(failure.value, UsageError):
            self.stop("interrupted", failure.value)
        visit.lost(f"{type(failure.value).__name__}: {failure.getErrorMessage()[:300]}")
        yield from self._conclude(visit)

    def _conclude(self, visit: Visit) -> Iterator[Request | Page]:
        page, again = visit.page, _next_try(visit)
        if again and not self.stopping:
            yield self._request(again)
            return
        self._open -= 1
        self._room.set()
        # A page that the stop cut short gets no record, so that a resume visits it.
        if page is None or (self.stopping and (again or visit.cut_off)):
            return
        links = (
            list(self.frontier.links(visit.stop, page, visit.links))
            if page.status in ("ok", "partial")
            else []
        )
        self.taken += len(links)
        self.discovered += len(links)
        yield replace(page, links=tuple(link.url for link in links))
        if not self.stopping:
            yield from map(self._take_on, links)


def _next_try(visit: Visit) -> Stop | None:
    stop, page = visit.stop, visit.page
    if page is None:
        return stop  # Its site asked for a pause while it waited.
    if page.status == "failed" and page.cause in _NO_ANSWER and page.http_status is None:
        while (
            page.cause == "dns"
            and stop.fallbacks
            and host_of(stop.fallbacks[0]) == host_of(visit.stop.address)
        ):
            stop = replace(stop, fallbacks=stop.fallbacks[1:])
        if stop.fallbacks:
            return replace(stop.fallback(), faults=(*stop.faults, (page.cause or "", page.reason or "")))
    passing = page.status == "failed" and any(fault in (page.reason or "") for fault in _PASSING_FAULTS)
    invited = visit.retry_after is not None and visit.retry_after <= LONGEST_WAIT
    return replace(stop, retried=True) if (passing or invited) and not stop.retried else None


def _unread(sitemap: sitemaps.Unread, root: str) -> Page:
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
