"""The spider's pages under `--screen`: each is a task of its own, and only a few become Scrapy requests."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable

from scrapy.crawler import Crawler

from webmcp_crawl.browser.response import VisitResult
from webmcp_crawl.errors import UsageError
from webmcp_crawl.items import PageItem
from webmcp_crawl.screen.screen import PageScreen, Render
from webmcp_crawl.shutdown import Shutdown
from webmcp_crawl.signals import shutdown_requested
from webmcp_crawl.targets.target import PendingPage
from webmcp_crawl.text.masking import shorten

Work = PendingPage | PageItem
Conclude = Callable[[PendingPage, VisitResult], Iterable[Work]]


class ScreenedPages:
    def __init__(self, crawler: Crawler, render: Render, conclude: Conclude) -> None:
        self._screen, self._conclude = PageScreen(crawler, render), conclude
        self._shutdown: Shutdown = crawler.settings["WEBMCP_SHUTDOWN"]
        # A page's links are all taken on at once, however many pages are in flight.
        self._room = asyncio.Semaphore(crawler.settings.getint("WEBMCP_WINDOW"))
        self._tasks: set[asyncio.Task[None]] = set()
        self._items: deque[PageItem] = deque()
        crawler.signals.connect(self._abandon, shutdown_requested)

    async def items(self, work: AsyncIterator[Work]) -> AsyncIterator[PageItem]:
        """At most one page is begun for each turn of the event loop, so a busy process has few in flight."""
        try:
            async for each in work:
                self._take(each)
                if not self._items:
                    await asyncio.sleep(0)
                while self._items:
                    yield self._items.popleft()
            while self._tasks or self._items:
                if self._items:
                    yield self._items.popleft()
                else:
                    await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._screen.close()

    def _take(self, work: Work) -> None:
        if isinstance(work, PageItem):
            self._items.append(work)
        else:
            self._tasks.add(task := asyncio.ensure_future(self._visit(work)))
            task.add_done_callback(self._tasks.discard)

    async def _visit(self, pending: PendingPage) -> None:
        try:
            async with self._room:
                result = await self._screen.visit(pending)
            for work in self._conclude(pending, result):
                self._take(work)
        except UsageError as error:
            self._shutdown.fail(error)
        except Exception as error:
            cause = shorten(f"{type(error).__name__}: {error}", 300)
            self._shutdown.fail(UsageError(f"A page could not be screened ({cause}). Please report this."))

    def _abandon(self) -> None:
        """When the time is up, the pages that are begun may still end."""
        if self._shutdown.why == "interrupted":
            for task in self._tasks:
                task.cancel()
