"""The scrapy-playwright download handler, tuned for crawling strangers.

The stock handler routes every subresource through Python and serializes the page. This one gives each page
a context and a guard of its own, and returns what the visit captured.
"""

import asyncio
import contextlib
import itertools
from collections.abc import Coroutine, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar
from weakref import WeakKeyDictionary

from playwright.async_api import Page
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webmcp_crawl.browser.handler_base import HandlerBase
from webmcp_crawl.browser.page_code import PageCode
from webmcp_crawl.browser.provider import Running
from webmcp_crawl.browser.response import PageResponse, VisitResult, pending_of
from webmcp_crawl.browser.seats import Seats
from webmcp_crawl.browser.tries import is_last_try
from webmcp_crawl.browser.visit import Visit
from webmcp_crawl.code.gathering import CodeReader
from webmcp_crawl.config.model import Config
from webmcp_crawl.drive.barrier import WriteBarrier
from webmcp_crawl.drive.driver import Driver
from webmcp_crawl.errors import UsageError
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.network.guard import Guard
from webmcp_crawl.network.routes import NoRoute, Routes
from webmcp_crawl.network.scripts import ScriptDownloads
from webmcp_crawl.network.tls import TrustedRoots
from webmcp_crawl.signals import sandbox_missing
from webmcp_crawl.targets.target import PendingPage
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import host_of

T = TypeVar("T")
_SETUP_SECONDS = 30.0
_STALL_SECONDS = 1.0
_DRAIN_SECONDS = 3.0
# Scrapy gives every request these. The browser sends its own, and takes the User-Agent from its context.
_LEFT_TO_THE_BROWSER = ("Accept", "Accept-Encoding", "Accept-Language", "User-Agent")


class RenderingHandler(HandlerBase):
    _shared: ClassVar[WeakKeyDictionary[Crawler, Any]] = WeakKeyDictionary()

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._scan_config: Config = settings["WEBMCP_JOB"].config
        self._routes: Routes = settings["WEBMCP_ROUTES"]
        # Whoever tells the browser to accept any certificate means the sitemap and robots.txt too.
        if "--ignore-certificate-errors" not in self._scan_config.browser_args:
            self.trust_only(TrustedRoots(self._scan_config.ca_file))
        pages = settings.getint("WEBMCP_PAGES_AT_ONCE")
        self._loading = asyncio.Semaphore(pages)
        job = settings["WEBMCP_JOB"]
        several = job.drive and (
            job.sitemaps or job.config.depth or list(itertools.islice(job.targets, 1, 2))
        )
        self._driver = Driver(job.drive, job.config, several_pages=bool(several))
        # While the others load, one page more is being closed, or made ready and left blank. Driven pages
        # take turns: the barrier is the whole browser's, and later pages need the journey's session.
        self._open = Seats(1 if job.drive else pages + 1)
        self._replacing = asyncio.Lock()
        self._current: Running | None = None
        self._running: set[Running] = set()
        self._names = itertools.count()
        self._aborted = asyncio.Event()
        self._opened_a_public_site = False
        self._code_reader = CodeReader(self._scan_config.timeout)
        self._script_downloads = ScriptDownloads(crawler, self._scan_config.timeout)
        self._folder_scripts: Mapping[str, tuple[str, ...]] = settings["WEBMCP_JOB"].folder_scripts

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """One handler, and so one browser, for both schemes."""
        if crawler not in cls._shared:
            cls._shared[crawler] = cls(crawler)
        handler: Self = cls._shared[crawler]
        return handler

    async def check(self) -> str:
        """Start the first browser, which includes the self-check. Returns its version."""
        return (await self._browser()).browser.version

    async def download_request(self, request: Request) -> Response:
        """`meta["listed"]` is the URL that the user gave, which decides what this request may reach."""
        if pending := pending_of(request):
            return await self._download_page(request, pending)
        clearance = await self._routes.clearance(request.meta.get("listed", request.url))
        return await self._download_file(request, Guard(self._routes, clearance))

    async def abort(self) -> None:
        """End all visits now."""
        self._aborted.set()
        await asyncio.gather(*(running.close() for running in self._running))

    async def close(self) -> None:
        await self.abort()
        await super().close()

    async def _download_file(self, request: Request, guard: Guard) -> Response:
        async with guard:
            # The proxy is set on a copy, because a redirect would inherit it and gets a guard of its own.
            sent = request.replace(meta=request.meta | {"proxy": guard.url})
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

    async def _download_page(self, request: Request, pending: PendingPage) -> Response:
        further = self._folder_scripts.get(pending.url, ())
        code = PageCode(self._code_reader, self._script_downloads, pending.listed, further)
        try:
            return await self._visit(request, pending, code)
        finally:
            code.cancel()

    async def _visit(self, request: Request, pending: PendingPage, code: PageCode) -> Response:
        headers = request.headers.to_unicode_dict()
        login = request.meta.get("login") or Login()
        # What another middleware added may be a secret too, so it goes only where the user's headers do.
        added = {name: value for name, value in headers.items() if name.title() not in _LEFT_TO_THE_BROWSER}
        login, journey = replace(login, headers=added | login.headers), self._driver.journey
        visit = Visit(pending, self.crawler, login, code, self._driver)
        try:
            clearance = await self._routes.clearance(pending.listed)
        except NoRoute as failure:
            visit.unreachable(failure.cause, str(failure))
            return PageResponse.of(request, VisitResult(visit.page))
        seat = self._open.taken(alone=is_last_try(pending))
        async with seat, Guard(self._routes, clearance, may_hold=self._driver.plan.acts) as guard:
            if not visit.wanted():
                return PageResponse.of(request, VisitResult(None))
            if not clearance.private:
                self._check_sandbox()
            if journey:
                login = journey.login(login, pending.address, pending.listed)
            options = {
                "user_agent": headers.get("User-Agent"),
                "accept_downloads": False,
                "storage_state": login.state,
                "proxy": guard.settings,
                # A journey may go to a path, since a served folder's port is not known when it is written.
                "base_url": pending.address,
            }
            sound = await self._render(visit, options, guard)
        page = visit.page
        if page and sound:
            try:
                page = await _unless(self._aborted, visit.with_code(page))
            except ConnectionError:
                page = None
        page = journey.redact(page) if page and journey else page
        result = VisitResult(page, visit.links, code.routes, visit.retry_after, browser_fault=not sound)
        return PageResponse.of(request, result, visit.headers)

    def _check_sandbox(self) -> None:
        if not self._opened_a_public_site and (why := self.browser_provider.unsandboxed):
            self.crawler.signals.send_catch_log(sandbox_missing, why=why)
        self._opened_a_public_site = True

    async def _render(self, visit: Visit, options: dict[str, Any], guard: Guard) -> bool:
        """Returns False if the browser failed the page."""

        def failure_of(url: str) -> tuple[str, str] | None:
            failure = guard.failures.get(host_of(url))
            return (failure.cause, str(failure)) if failure else None

        name = f"page-{next(self._names)}"
        plan, read_posts = self._driver.plan, self._scan_config.read_posts
        barrier = WriteBarrier(guard, read_posts, allow_writes=plan.allow_writes) if plan.acts else None
        running = await self._browser()
        running.pages_open += 1
        running.pages_served += 1
        try:
            async with asyncio.timeout(_SETUP_SECONDS):
                if barrier:
                    await _unless(running.dead, barrier.open(running.browser))
                await _unless(running.dead, self._prepare(visit, name, options))
            async with self._loading:
                stalled = running.stalled
                if visit.wanted():
                    await _unless(running.dead, visit.run(failure_of, barrier))
            await _unless(running.dead, running.check_processes())
            # Closing shows whether the browser is alive, and so whether the page's end was its own.
            await self._close_context(name, running, barrier)
            return not (visit.starved() and running.stalled - stalled > _STALL_SECONDS)
        except UsageError:
            raise
        except Exception as error:
            await running.check_pulse()
            cause = "the browser crashed" if running.dead.is_set() else f"{type(error).__name__}: {error}"
            visit.lost(shorten(cause.partition("\n")[0], 300))
            return False
        finally:
            with contextlib.suppress(Exception):
                await self._close_context(name, running, barrier)
            if barrier:
                await barrier.close()
            running.pages_open -= 1
            await self._retire_idle()

    async def _prepare(self, visit: Visit, name: str, options: dict[str, Any]) -> None:
        page = await self.open_page(name, options)
        page.on("popup", self._close_popup)
        await visit.prepare(page)

    async def _close_popup(self, popup: Page) -> None:
        if not (self._driver.journey and self._driver.journey.due):
            with contextlib.suppress(Exception):
                await popup.close()

    async def _close_context(self, name: str, running: Running, barrier: WriteBarrier | None) -> None:
        if barrier:
            await barrier.seal()
        if context := self.take_context(name):
            try:
                await asyncio.wait_for(_unless(running.dead, context.close()), 10)
            except TimeoutError:
                running.kill()
        if running.dead.is_set() or not running.browser.is_connected():
            running.kill()
            raise ConnectionError("the browser has gone")

    async def _browser(self) -> Running:
        async with self._replacing:
            current, most = self._current, self._scan_config.pages_per_browser
            if current is None or current.dead.is_set() or current.pages_served >= most:
                if self._aborted.is_set():
                    raise ConnectionError("the crawl is over")
                if current:
                    await _drained(current)
                    self._current = None
                    await self._retire_idle()
                current = self._current = Running(await self.launch_browser())
                current.watch()
                self._running.add(current)
            return current

    async def _retire_idle(self) -> None:
        for running in self._running - {self._current}:
            if not running.pages_open and running in self._running:
                self._running.discard(running)
                await running.close()


async def _drained(running: Running) -> None:
    """Give a retiring browser's pages a moment to end, so that two browsers seldom run at once."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            while running.pages_open:
                await asyncio.sleep(0.02)


async def _unless(dead: asyncio.Event, work: Coroutine[Any, Any, T]) -> T:
    """Do `work`, but stop waiting for a browser that has died."""
    task, death = asyncio.ensure_future(work), asyncio.ensure_future(dead.wait())
    try:
        await asyncio.wait([task, death], return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise ConnectionError("the browser has gone")
        return task.result()
    finally:
        task.cancel()
        death.cancel()
