"""One URL in one browser page, from navigation to its record."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from playwright.async_api import Page as Tab

from webmcp_crawl.capture import walls
from webmcp_crawl.capture.page_capture import PageCapture
from webmcp_crawl.capture.responses import Answer, Steering
from webmcp_crawl.capture.sessions import ProtocolError
from webmcp_crawl.capture.status import Navigation, VisitFacts, with_status
from webmcp_crawl.capture.walls import Shortfall
from webmcp_crawl.config.model import Config
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.page import Page
from webmcp_crawl.spiders.frontier import Stop
from webmcp_crawl.spiders.manners import Manners
from webmcp_crawl.text.masking import shorten

FailureOf = Callable[[str], tuple[str, str] | None]


@dataclass(frozen=True, slots=True)
class Terms:
    """What all visits of a crawl share."""

    seconds: float
    manners: Manners
    login: Login
    stopping: Callable[[], bool]
    config: Config = field(default_factory=Config)


class Visit(Steering):
    """The download handler lends it a page; afterwards `page` is its record, or None if it did not run."""

    def __init__(self, stop: Stop, terms: Terms, *, want_links: bool) -> None:
        self.stop, self._terms, self._want_links = stop, terms, want_links
        self.adds_headers = bool(terms.login.headers)
        self.page: Page | None = None
        self.links: tuple[str, ...] = ()
        # The record is of a load whose browser was lost under it.
        self.cut_off = False
        self.retry_after: float | None = None
        self._capture: PageCapture | None = None
        self._answer: Answer | None = None
        self._refusal: Shortfall | None = None
        self._requested = stop.address
        self._late_questions: list[asyncio.Future[None]] = []
        self._began = time.monotonic(), now()

    def wanted(self) -> bool:
        return not self._terms.stopping() and not self._terms.manners.paused(self.stop.address)

    def starved(self) -> bool:
        """Whether it ran out of time without having sent much itself."""
        return bool(self.page and self.page.cause == "timeout" and self._capture and not self._capture.noisy)

    def refuse(self, refusal: Shortfall) -> None:
        self._refusal = refusal
        self._finish(Page(url=self.stop.url, status="failed"))

    def unreachable(self, cause: str, reason: str) -> None:
        self.refuse(Shortfall("failed", cause, reason))

    def lost(self, reason: str) -> None:
        seen = self._capture.seen(self.stop.url) if self._capture else None
        # An earlier try may have got further than this one.
        best = max(filter(None, (self.page, seen)), key=lambda page: len(page.tools), default=None)
        self._finish(best or Page(url=self.stop.url, status="failed"), crash=reason)
        self.cut_off = True

    async def prepare(self, page: Tab) -> None:
        self._capture = await PageCapture.attach(page, steering=self)
        self._capture.optional_scripts = self._terms.config.optional_scripts

    async def run(self, failure_of: FailureOf) -> None:
        assert self._capture
        capture, seconds = self._capture, self._terms.seconds
        self.page = self._answer = self._refusal = None
        self.cut_off, self._began = False, (time.monotonic(), now())
        deadline = self._began[0] + seconds
        # Reading the page at the end needs a moment of the deadline too.
        reserve = min(1.0, seconds / 10)
        error = None
        try:
            with contextlib.suppress(TimeoutError, ProtocolError):
                error = await asyncio.wait_for(capture.navigate(self.stop.address), seconds - reserve)
                if not error:
                    await capture.settle(deadline - reserve - time.monotonic(), self._terms.config.wait)
            if self._late_questions:
                await asyncio.wait(self._late_questions, timeout=max(0, deadline - time.monotonic()))
            if error or capture.top is None:
                page = capture.seen(self.stop.url)
            else:
                left = max(reserve, deadline - time.monotonic())
                page = await capture.snapshot(self.stop.url, links=self._want_links, seconds=left)
        finally:
            capture.stop()
        self.links = capture.content.links
        self._finish(page, error=error, no_route=failure_of(self._requested))

    def headers_for(self, url: str) -> Mapping[str, str]:
        return self._terms.login.headers_for(url, self.stop.listed)

    async def may_request(self, url: str) -> bool:
        self._requested = url
        if url != self.stop.address and (refusal := await self._terms.manners.refusal(url, self.stop.listed)):
            self._refusal = refusal._replace(reason=f"redirected to {shorten(url, 300)}: {refusal.reason}")
            return False
        return True

    def may_show(self, answer: Answer) -> bool:
        wall = None if answer.error else walls.judge_answer(answer)
        # A page that starts a download stays where it is.
        if not (wall and wall.cause == "not-html" and self._capture and self._capture.top):
            self._answer, self._refusal = answer, None
        if (seconds := walls.retry_after(answer, time.time())) is not None:
            self.retry_after = seconds
            self._terms.manners.pause(answer.url, seconds)
            self._terms.manners.pause(self.stop.address, seconds)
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
            url=self.stop.address,
            seconds=self._terms.seconds,
            refusal=self._refusal,
            answer=self._answer,
            error=error,
            no_route=no_route,
            earlier_faults=self.stop.faults,
            crash=crash,
        )
        facts = self._capture.facts if self._capture else VisitFacts()
        self.page = replace(
            with_status(page, replace(facts, navigation=navigation, has_tools=bool(page.tools))),
            visited_at=self._began[1],
            duration_ms=round((time.monotonic() - self._began[0]) * 1000),
            seed=self.stop.seed,
            depth=self.stop.depth,
        )
