"""One URL in one browser page, from navigation to its record."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from playwright.async_api import Page as Tab
from scrapy.crawler import Crawler

from webmcp_crawl.browser.page_code import PageCode
from webmcp_crawl.browser.sharing import pipe_of
from webmcp_crawl.capture import walls
from webmcp_crawl.capture.page_capture import PageCapture
from webmcp_crawl.capture.responses import Answer, Steering
from webmcp_crawl.capture.sessions import ProtocolError
from webmcp_crawl.capture.status import Navigation, VisitFacts, with_status
from webmcp_crawl.capture.walls import Shortfall
from webmcp_crawl.config.model import Config
from webmcp_crawl.drive.barrier import WriteBarrier
from webmcp_crawl.drive.driven_page import CodeLeads, OpenPage
from webmcp_crawl.drive.driver import Driver
from webmcp_crawl.drive.journey import Journey
from webmcp_crawl.drive.safety import is_risky_address
from webmcp_crawl.drive.scope import is_within
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.network.politeness import Politeness
from webmcp_crawl.records.call import Exploration
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.page import Page
from webmcp_crawl.shutdown import Shutdown
from webmcp_crawl.targets.target import PendingPage
from webmcp_crawl.text.masking import shorten

FailureOf = Callable[[str], tuple[str, str] | None]


class Visit(Steering):
    """One try at a URL. Afterwards `page` is its record, or None if it did not run."""

    def __init__(
        self, pending: PendingPage, crawler: Crawler, login: Login, code: PageCode, driver: Driver
    ) -> None:
        self._pending, self._login, self._code = pending, login, code
        self._driver, self._code_tells = driver, False
        self._tab: Tab | None = None
        self._journey_failure: str | None = None
        # Where the page was when the scan began to act on it.
        self._driven_from: str | None = None
        self._config: Config = crawler.settings["WEBMCP_JOB"].config
        self._politeness: Politeness = crawler.settings["WEBMCP_POLITENESS"]
        self._shutdown: Shutdown = crawler.settings["WEBMCP_SHUTDOWN"]
        self.adds_headers = bool(login.headers)
        self.page: Page | None = None
        self.links: tuple[str, ...] = ()
        self.retry_after: float | None = None
        self._capture: PageCapture | None = None
        self._facts = VisitFacts()
        self._answer: Answer | None = None
        self._refusal: Shortfall | None = None
        self._requested = pending.address
        self._late_questions: list[asyncio.Future[None]] = []
        self._began = time.monotonic(), now()

    @property
    def headers(self) -> Mapping[str, str]:
        """The top document's response headers, with their names in lower case."""
        return self._answer.headers if self._answer else {}

    def wanted(self) -> bool:
        return not self._shutdown.requested and not self._politeness.paused(self._pending.address)

    def starved(self) -> bool:
        """Whether it ran out of time without having sent much itself."""
        return bool(self.page and self.page.cause == "timeout" and self._capture and not self._capture.noisy)

    def unreachable(self, cause: str, reason: str) -> None:
        self._refusal = Shortfall("failed", cause, reason)
        self._finish(Page(url=self._pending.url, status="failed"))

    def lost(self, reason: str) -> None:
        """The browser failed under the page. What was captured until then is kept."""
        seen = self.page or (self._capture.seen(self._pending.url) if self._capture else None)
        self._finish(seen or Page(url=self._pending.url, status="failed"), crash=reason)

    async def prepare(self, page: Tab) -> None:
        self._capture = await PageCapture.attach(page, steering=self, line=pipe_of(page))
        self._capture.optional_scripts = self._config.optional_scripts
        self._tab = page
        if self._driver.journey:
            await self._driver.journey.prepare(page)

    async def run(self, failure_of: FailureOf, barrier: WriteBarrier | None) -> None:
        """With a `barrier`, the page is driven once it has been inspected as it loaded."""
        assert self._capture and self._tab
        try:
            await self._inspect(self._capture, failure_of)
            if barrier and self.page and self.page.status in ("ok", "partial"):
                await self._drive(OpenPage(self._tab, self._capture, barrier, self._read_code), self.page)
        finally:
            self._capture.stop()

    async def _drive(self, opened: OpenPage, page: Page) -> None:
        if not is_within(opened.tab.url, self._pending.listed):
            whole = ("the whole page, which is not on the listed site",)
            self.page = replace(page, exploration=Exploration(ended="exhausted", left_alone=whole))
            return
        self._driven_from = opened.tab.url
        opened.capture.expect_navigations()
        page = await self._driver.drive(opened, page)
        # What a collector missed meanwhile counts. That a step left the page busy does not.
        self._facts = replace(self._facts, gaps=opened.capture.facts.gaps)
        self.page = with_status(page, self._facts)
        if page.tools and not opened.capture.is_over:
            self.page = await self._driver.try_transports(opened, await self._code.add_to(self.page))

    async def _inspect(self, capture: PageCapture, failure_of: FailureOf) -> None:
        seconds = self._config.timeout
        self._began = time.monotonic(), now()
        deadline = self._began[0] + seconds
        # Reading the page at the end needs a moment of the deadline too.
        reserve = min(1.0, seconds / 10)
        error, before_journey = None, None
        with contextlib.suppress(TimeoutError, ProtocolError):
            error = await asyncio.wait_for(capture.navigate(self._pending.address), seconds - reserve)
            if not error:
                await self._settle(deadline - reserve - time.monotonic())
            if not error and self._tab and (journey := self._due_journey):
                before_journey = len(capture.tools())
                capture.expect_navigations()
                settle = partial(self._settle, seconds)
                self._journey_failure = await journey.take(self._tab, self._pending.address, seconds, settle)
                deadline = time.monotonic() + seconds
        if self._late_questions:
            await asyncio.wait(self._late_questions, timeout=max(0, deadline - time.monotonic()))
        if error or capture.top is None:
            page = capture.seen(self._pending.url)
        else:
            left = max(reserve, deadline - time.monotonic())
            page = await capture.snapshot(
                self._pending.url, links=self._pending.depth < self._config.depth, seconds=left
            )
            await self._code.copy(capture)
        if before_journey is not None and (journey := self._driver.journey):
            # A recording often begins by loading the page again, which registers the same tools.
            known = {(tool.origin, tool.name) for tool in page.tools[:before_journey]}
            later = (
                tool if (tool.origin, tool.name) in known else replace(tool, reached_by=(journey.step,))
                for tool in page.tools[before_journey:]
            )
            page = replace(page, tools=(*page.tools[:before_journey], *later))
        self.links = capture.content.links
        self._finish(page, error=error, no_route=failure_of(self._requested))

    async def _settle(self, seconds: float) -> None:
        assert self._capture
        await self._capture.settle(seconds, self._config.wait, partial(self._code.all_seen, self._capture))

    async def _read_code(self, seen: Page) -> CodeLeads:
        assert self._capture
        await self._code.copy(self._capture, always=True)
        page = await self._code.add_to(seen)
        # Code that has named tools to look for is taken at its word. So is code that accounts for all it has.
        self._code_tells = (
            self._code_tells or bool(page.unreached) or await self._code.all_seen(self._capture)
        )
        incomplete = bool(page.unread_code) or not self._code_tells
        return CodeLeads(page.unreached, self._code.routes, incomplete)

    @property
    def _due_journey(self) -> Journey | None:
        journey = self._driver.journey
        return journey if journey and journey.due else None

    async def with_code(self, page: Page) -> Page:
        """The record with what only the code shows, which is read to the end after the page has closed."""
        page = await self._code.add_to(page)
        return with_status(page, replace(self._facts, far_timer=False)) if page.unreached else page

    def headers_for(self, url: str) -> Mapping[str, str]:
        return self._login.headers_for(url, self._pending.listed)

    async def may_request(self, url: str) -> bool:
        listed = self._pending.listed
        if self._driven_from:
            safe = is_within(url, listed) and not is_risky_address(url)
            is_start = url == self._driven_from.partition("#")[0]
            return is_start or (safe and not await self._politeness.refusal(url, listed))
        self._requested = url
        # A journey goes where the user sends it, and a sign-in host's robots.txt forbids everything.
        asked_for = url == self._pending.address or self._due_journey
        if not asked_for and (refusal := await self._politeness.refusal(url, listed)):
            reason = f"redirected to {shorten(url, 300)}: {refusal.reason}"
            self._refusal = Shortfall(refusal.status, refusal.cause, reason)
            return False
        return True

    def may_show(self, answer: Answer) -> bool:
        wall = None if answer.error else walls.judge_answer(answer)
        # A page that starts a download stays where it is.
        download = bool(wall and wall.cause == "not-html")
        if not self._driven_from and not (download and self._capture and self._capture.top):
            self._answer, self._refusal = answer, None
        if (seconds := walls.retry_after(answer, time.time())) is not None:
            self.retry_after = seconds
            self._politeness.pause(answer.url, seconds)
            self._politeness.pause(self._pending.address, seconds)
        # A page that answers 401 may hold the form that the journey fills in.
        return wall is None or bool(self._due_journey and not download)

    def shown_unasked(self, url: str) -> None:
        async def ask() -> None:
            if not await self.may_request(url) and self._capture:
                self._capture.stop()

        if not self._driven_from:
            self._answer = None
            self._late_questions.append(asyncio.ensure_future(ask()))

    def _finish(
        self,
        page: Page,
        *,
        error: str | None = None,
        no_route: tuple[str, str] | None = None,
        crash: str | None = None,
    ) -> None:
        navigation = Navigation(
            url=self._pending.address,
            seconds=self._config.timeout,
            refusal=self._refusal,
            answer=self._answer,
            error=error,
            no_route=no_route,
            earlier_faults=self._pending.faults,
            journey_failure=self._journey_failure,
            crash=crash,
        )
        facts = self._capture.facts if self._capture else VisitFacts()
        self._facts = replace(facts, navigation=navigation, has_tools=bool(page.tools))
        self.page = replace(
            with_status(page, self._facts),
            visited_at=self._began[1],
            duration_ms=round((time.monotonic() - self._began[0]) * 1000),
            seed=self._pending.seed,
            depth=self._pending.depth,
        )
