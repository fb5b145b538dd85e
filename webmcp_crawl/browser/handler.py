"""The scrapy-playwright download handler, tuned for crawling strangers.

The stock handler routes every subresource through Python and serializes the page. This one gives each page
a context and a guard of its own, hands it to the request's `visit`, and returns an empty response.
"""

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Coroutine
from typing import Any, ClassVar, Protocol, Self
from weakref import WeakKeyDictionary

from playwright.async_api import Page
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

from webmcp_crawl.browser.launch import Launch
from webmcp_crawl.browser.provider import Running
from webmcp_crawl.errors import UsageError
from webmcp_crawl.network.guard import Guard
from webmcp_crawl.network.routes import NoRoute, Routes
from webmcp_crawl.network.tls import TrustedRoots
from webmcp_crawl.text.origins import host_of

# A page that takes the browser down each time must not do so for ever.
_ATTEMPTS = 3
_SETUP_SECONDS = 30.0
_STALL_SECONDS = 1.0
_DRAIN_SECONDS = 3.0


class Visit(Protocol):
    """What a request's `meta["visit"]` does with its page."""

    def wanted(self) -> bool: ...

    async def prepare(self, page: Page) -> None: ...

    async def run(self, failure_of: Callable[[str], tuple[str, str] | None]) -> None: ...

    def starved(self) -> bool: ...

    def unreachable(self, cause: str, reason: str) -> None: ...

    def lost(self, reason: str) -> None: ...


class RenderingHandler(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    _shared: ClassVar[WeakKeyDictionary[Crawler, Any]] = WeakKeyDictionary()

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._routes: Routes = settings["WEBMCP_ROUTES"]
        launch: Launch = settings["PLAYWRIGHT_LAUNCH_OPTIONS"]["launch"]
        # Whoever tells the browser to accept any certificate means the sitemap and robots.txt too.
        if "--ignore-certificate-errors" not in launch.args:
            self._contextFactory = TrustedRoots(launch.ca_file)
        self._pages_per_browser = settings.getint("WEBMCP_PAGES_PER_BROWSER")
        pages = settings.getint("WEBMCP_PAGES_AT_ONCE")
        self._loading = asyncio.Semaphore(pages)
        # While the others load, one page more is being closed, or made ready and left blank.
        self._open = asyncio.Semaphore(pages + 1)
        self._current: Running | None = None
        self._running: set[Running] = set()
        self._names = itertools.count()
        self._closed = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """One handler, and so one browser, for both schemes."""
        if crawler not in cls._shared:
            cls._shared[crawler] = cls(crawler)
        handler: Self = cls._shared[crawler]
        return handler

    async def check(self) -> str:
        """Start the first browser, which includes the self-check. Returns its version."""
        await self._launch()
        return (await self._browser()).browser.version

    async def download_request(self, request: Request) -> Response:
        """`meta["listed"]` is the URL that the user gave, which decides what this request may reach."""
        visit: Visit | None = request.meta.get("visit")
        try:
            clearance = await self._routes.clearance(request.meta.get("listed", request.url))
        except NoRoute as failure:
            if visit is None:
                raise
            visit.unreachable(failure.cause, str(failure))
            return Response(request.url, request=request)
        if visit is None:
            return await self._download_file(request, Guard(self._routes, clearance))
        async with self._open:
            for _ in range(_ATTEMPTS):
                if not visit.wanted() or await self._render(request, visit, Guard(self._routes, clearance)):
                    break
        return Response(request.url, request=request, flags=["playwright"])

    async def abort(self) -> None:
        """End all visits now."""
        self._closed = True
        await asyncio.gather(*(running.close() for running in self._running))

    async def _download_file(self, request: Request, guard: Guard) -> Response:
        async with guard:
            # A copy, so that a redirect inherits neither the proxy nor headers that were for this host.
            sent = request.replace(meta=request.meta | {"proxy": guard.url})
            if headers_for := request.meta.get("headers_for"):
                sent.headers.update(headers_for(request.url))
            try:
                response: Response = await super().download_request(sent)
            except Exception as error:
                if failure := guard.failures.get(host_of(request.url)):
                    raise failure from None
                if "certificate verify failed" in str(error):
                    reason = "its certificate is not trusted; for a private CA, use --ca-file"
                    raise NoRoute("certificate", reason) from None
                raise
        return response

    async def _render(self, request: Request, visit: Visit, guard: Guard) -> bool:
        """Returns False if the page deserves another try: its browser failed it."""

        def failure_of(url: str) -> tuple[str, str] | None:
            failure = guard.failures.get(host_of(url))
            return (failure.cause, str(failure)) if failure else None

        name = f"page-{next(self._names)}"
        async with guard:
            options = request.meta.get("playwright_context_kwargs", {}) | {"proxy": guard.settings}
            opening = request.replace(meta={"playwright_context": name, "playwright_context_kwargs": options})
            running = await self._browser()
            running.pages_open += 1
            running.pages_served += 1
            try:
                async with asyncio.timeout(_SETUP_SECONDS):
                    await _unless(running.dead, self._prepare(opening, visit))
                async with self._loading:
                    stalled = running.stalled
                    if visit.wanted():
                        await _unless(running.dead, visit.run(failure_of))
                # Closing shows whether the browser is alive, and so whether the page's end was its own.
                await self._close_context(name, running)
                return not (visit.starved() and running.stalled - stalled > _STALL_SECONDS)
            except UsageError:
                raise
            except Exception as error:
                await running.check_pulse()
                cause = "the browser crashed" if running.dead.is_set() else f"{type(error).__name__}: {error}"
                visit.lost(cause.partition("\n")[0][:300])
                return False
            finally:
                with contextlib.suppress(Exception):
                    await self._close_context(name, running)
                running.pages_open -= 1
                await self._retire_idle()

    async def _prepare(self, request: Request, visit: Visit) -> None:
        spider: Spider = self._crawler.spider
        page: Page = await self._create_page(request=request, spider=spider)
        # The stock counters would bring each subresource into Python.
        page.remove_listener("request", self._increment_request_stats)
        page.remove_listener("response", self._increment_response_stats)
        page.on("popup", _close_popup)
        await visit.prepare(page)

    async def _close_context(self, name: str, running: Running) -> None:
        if wrapper := self.context_wrappers.pop(name, None):
            try:
                await asyncio.wait_for(_unless(running.dead, wrapper.context.close()), 10)
            except TimeoutError:
                running.kill()
        if running.dead.is_set() or not running.browser.is_connected():
            running.kill()
            raise ConnectionError("the browser has gone")

    async def _browser(self) -> Running:
        async with self.browser_launch_lock:
            current = self._current
            if current is None or current.dead.is_set() or current.pages_served >= self._pages_per_browser:
                if self._closed:
                    raise ConnectionError("the crawl is over")
                if current:
                    await _drained(current)
                    self._current = None
                    await self._retire_idle()
                # Not while a context is being made: scrapy-playwright makes it in `self.browser`.
                async with self.context_launch_lock:
                    self.browser = await self.browser_provider.launch_browser()
                current = self._current = Running(self.browser)
                current.watch()
                self._running.add(current)
                self.stats.inc_value("playwright/browser_count")
            return current

    async def _retire_idle(self) -> None:
        for running in self._running - {self._current}:
            if not running.pages_open and running in self._running:
                self._running.discard(running)
                await running.close()

    async def _launch(self) -> None:
        if not hasattr(self, "browser_provider"):
            await super()._launch()

    async def _maybe_launch_browser(self) -> None:
        """`_browser` has done it."""

    async def _close(self) -> None:
        await self.abort()
        if hasattr(self, "browser_provider"):
            await self.browser_provider.close()


async def _drained(running: Running) -> None:
    """Give a retiring browser's pages a moment to end, so that two browsers seldom run at once."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            while running.pages_open:
                await asyncio.sleep(0.02)


async def _close_popup(popup: Page) -> None:
    with contextlib.suppress(Exception):
        await popup.close()


async def _unless(dead: asyncio.Event, work: Coroutine[Any, Any, None]) -> None:
    """Do `work`, but stop waiting for a browser that has died."""
    task, death = asyncio.ensure_future(work), asyncio.ensure_future(dead.wait())
    try:
        await asyncio.wait([task, death], return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise ConnectionError("the browser has gone")
        task.result()
    finally:
        task.cancel()
        death.cancel()
