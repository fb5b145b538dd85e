"""One URL in one browser page, from navigation to its record."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from playwright.async_api import Page as Tab

from webmcp_crawl.capture.page_capture import PageCapture
from webmcp_crawl.capture.responses import Answer, Steering
from webmcp_crawl.capture.sessions import ProtocolError
from webmcp_crawl.config.model import Config
from webmcp_crawl.network.credentials import Login
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.page import Page
from webmcp_crawl.spiders import walls
from webmcp_crawl.spiders.frontier import Stop
from webmcp_crawl.spiders.manners import Manners
from webmcp_crawl.spiders.walls import Verdict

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
        self._verdict: Verdict | None = None
        self._requested = stop.address
        self._late_questions: list[asyncio.Future[None]] = []
        self._began = time.monotonic(), now()

    def wanted(self) -> bool:
        return not self._terms.stopping() and not self._terms.manners.paused(self.stop.address)

    def starved(self) -> bool:
        """Whether it ran out of time without having sent much itself."""
        return bool(self.page and self.page.cause == "timeout" and self._capture and not self._capture.noisy)

    def refuse(self, verdict: Verdict) -> None:
        self._finish(Page(url=self.stop.url, status="failed"), verdict)

    def unreachable(self, cause: str, reason: str) -> None:
        self.refuse(Verdict("failed", cause, reason))

    def lost(self, reason: str) -> None:
        seen = self.page or (self._capture.seen(self.stop.url) if self._capture else None)
        seen = seen or Page(url=self.stop.url, status="failed")
        self._finish(seen, Verdict("partial" if seen.tools else "failed", "crash", reason))
        self.cut_off = True

    async def prepare(self, page: Tab) -> None:
        self._capture = await PageCapture.attach(page, steering=self)

    async def run(self, failure_of: FailureOf) -> None:
        assert self._capture
        capture, seconds = self._capture, self._terms.seconds
        self.page = self._answer = self._verdict = None
        self.cut_off, self._began = False, (time.monotonic(), now())
        deadline = self._began[0] + seconds
        # Reading the page at the end needs a moment of the deadline too.
        reserve = min(1.0, seconds / 10)
        error = None
        try:
            with contextlib.suppress(TimeoutError, ProtocolError):
                error = await asyncio.wait_for(capture.navigate(self.stop.address), seconds - reserve)
                if not error:
                    await capture.settle(deadline - reserve - time.monotonic())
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
        self._finish(page, self._judge(page, error, failure_of))

    def headers_for(self, url: str) -> Mapping[str, str]:
        return self._terms.login.headers_for(url, self.stop.listed)

    async def may_request(self, url: str) -> bool:
        self._requested = url
        if url != self.stop.address and (verdict := await self._terms.manners.refusal(url, self.stop.listed)):
            self._verdict = verdict._replace(reason=f"redirected to {url[:300]}: {verdict.reason}")
            return False
        return True

    def may_show(self, answer: Answer) -> bool:
        verdict = None if answer.error else walls.judge_answer(answer)
        # A page that starts a download stays where it is.
        if not (verdict and verdict.cause == "not-html" and self._capture and self._capture.top):
            self._answer, self._verdict = answer, verdict
        if (seconds := walls.retry_after(answer, time.time())) is not None:
            self.retry_after = seconds
            self._terms.manners.pause(answer.url, seconds)
            self._terms.manners.pause(self.stop.address, seconds)
        return verdict is None

    def shown_unasked(self, url: str) -> None:
        async def ask() -> None:
            if not await self.may_request(url) and self._capture:
                self._capture.stop()

        self._answer = None
        self._late_questions.append(asyncio.ensure_future(ask()))

    def _judge(self, page: Page, error: str | None, failure_of: FailureOf) -> Verdict | None:
        assert self._capture
        top, answer = self._capture.top, self._answer
        if self._verdict:
            return self._verdict
        if error or (top and top.unreachable):
            if failure := failure_of(self._requested):
                return Verdict("skipped" if failure[0] == "refused-address" else "failed", *failure)
            if error == "net::ERR_ABORTED" and answer and answer.status == 200:
                return Verdict("skipped", "not-html", "not a page but a download")
            code = error or (answer.error if answer else None) or "no response"
            return walls.judge_status(answer.status if answer else None) or walls.judge_error(code)
        if top is None:
            if page.cause not in (None, "timeout"):
                return Verdict("failed", page.cause or "", page.reason or "")
            return Verdict("failed", "timeout", f"no document arrived within {self._terms.seconds:g} s")
        if answer is None and (refusal := walls.judge_answer(Answer(top.url, top.http_status, {}))):
            return refusal
        if top.mime_type not in walls.HTML_TYPES:
            return Verdict("skipped", "not-html", f"not HTML but {top.mime_type}")
        wall = walls.judge_content(
            self._capture.content, self.stop.address, top.url, has_tools=bool(page.tools)
        )
        return wall or walls.judge_status(top.http_status)

    def _finish(self, page: Page, verdict: Verdict | None) -> None:
        if (
            verdict
            and verdict.status == "failed"
            and self.stop.faults
            and not (self._answer and self._answer.status)
        ):
            # That `www.` does not exist says less than what was wrong with the address that was listed.
            faults = [*self.stop.faults, verdict[1:]]
            cause, reason = next((fault for fault in faults if fault[0] != "dns"), faults[0])
            verdict = Verdict("failed", cause, f"{reason}; also tried with www. and over http")
        if verdict:
            page = replace(page, status=verdict.status, cause=verdict.cause, reason=verdict.reason)
            if self._answer and self._answer.status and verdict.status != "partial":
                page = replace(page, final_url=self._answer.url, http_status=self._answer.status)
        self.page = replace(
            page,
            visited_at=self._began[1],
            duration_ms=round((time.monotonic() - self._began[0]) * 1000),
            seed=self.stop.seed,
            depth=self.stop.depth,
        )
