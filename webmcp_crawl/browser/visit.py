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
from webmcp_crawl.capture import walls
from webmcp_crawl.capture.page_capture import PageCapture
from webmcp_crawl.capture.responses import Answer, Steering
from webmcp_crawl.capture.sessions import ProtocolError
from webmcp_crawl.capture.status import Navigation, VisitFacts, with_status
from webmcp_crawl.capture.walls import Shortfall
from webmcp_crawl.config.model import Config
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.network.politeness import Politeness
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.page import Page
from webmcp_crawl.shutdown import Shutdown
from webmcp_crawl.targets.target import PendingPage
from webmcp_crawl.text.masking import shorten

FailureOf = Callable[[str], tuple[str, str] | None]


class Visit(Steering):
    """One try at a URL. Afterwards `page` is its record, or None if it did not run."""

    def __init__(self, pending: PendingPage, crawler: Crawler, login: Login, code: PageCode) -> None:
        self._pending, self._login, self._code = pending, login, code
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
        self._capture = await PageCapture.attach(page, steering=self)
        self._capture.optional_scripts = self._config.optional_scripts

    async def run(self, failure_of: FailureOf) -> None:
        assert self._capture
        capture, seconds = self._capture, self._config.timeout
        self._began = time.monotonic(), now()
        deadline = self._began[0] + seconds
        # Reading the page at the end needs a moment of the deadline too.
        reserve = min(1.0, seconds / 10)
        error = None
        try:
            with contextlib.suppress(TimeoutError, ProtocolError):
                error = await asyncio.wait_for(capture.navigate(self._pending.address), seconds - reserve)
                if not error:
                    left = deadline - reserve - time.monotonic()
                    await capture.settle(left, self._config.wait, partial(self._code.all_seen, capture))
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
        finally:
            capture.stop()
        self.links = capture.content.links
        self._finish(page, error=error, no_route=failure_of(self._requested))

    async def with_code(self, page: Page) -> Page:
        """The record with what only the code shows, which is read to the end after the page has closed."""
        page = await self._code.add_to(page)
        return with_status(page, replace(self._facts, far_timer=False)) if page.unreached else page

    def headers_for(self, url: str) -> Mapping[str, str]:
        return self._login.headers_for(url, self._pending.listed)

    async def may_request(self, url: str) -> bool:
        self._requested = url
        if url != self._pending.address and (
            refusal := await self._politeness.refusal(url, self._pending.listed)
        ):
            reason = f"redirected to {shorten(url, 300)}: {refusal.reason}"
            self._refusal = Shortfall(refusal.status, refusal.cause, reason)
            return False
        return True

    def may_show(self, answer: Answer) -> bool:
        wall = None if answer.error else walls.judge_answer(answer)
        # A page that starts a download stays where it is.
        if not (wall and wall.cause == "not-html" and self._capture and self._capture.top):
            self._answer, self._refusal = answer, None
        if (seconds := walls.retry_after(answer, time.time())) is not None:
            self.retry_after = seconds
            self._politeness.pause(answer.url, seconds)
            self._politeness.pause(self._pending.address, seconds)
        return wall is None

    def shown_unasked(self, url: str) -> None:
        async def ask() -> None:
            if not await self.may_request(url) and self._capture:
                self._capture.stop()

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
