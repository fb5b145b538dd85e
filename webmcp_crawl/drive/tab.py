"""One open page under the scanner's capture."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Self

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as BrowserPage

from webmcp_crawl.capture.page_capture import PageCapture
from webmcp_crawl.capture.responses import Steering
from webmcp_crawl.drive.dialogs import Dialogs
from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.drive.review import Review
from webmcp_crawl.drive.traffic import Traffic
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.network.redaction import redact
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records.page import Event, Page
from webmcp_crawl.targets.target import Target

_CLOSE_SECONDS = 5
_RESPONSE_SECONDS = 2


class Unreachable(Exception):
    """A page did not open."""


def complaint(error: Exception) -> str:
    """An error without the name of Playwright's method and its log of attempts."""
    if isinstance(error, BrowserError):
        line = error.message.partition("\n")[0]
        return line.partition(": ")[2] or line
    return str(error) or "the page did not respond in time"


class Tab:
    capture: PageCapture
    # The browser's own name for it.
    target_id: str

    def __init__(self, page: BrowserPage, judge: Judge, redactor: Redactor) -> None:
        self.page, self.judge, self.redactor = page, judge, redactor
        self.traffic = Traffic(page, redactor)
        self.dialogs = Dialogs(self.traffic)
        self.url = page.url
        self.on_event: Callable[[Event], None] = lambda _: None
        self.before_load: Callable[[str], Awaitable[None]] | None = None
        # The user's credentials, which are taken out of the page's record.
        self.secrets: Sequence[str] = ()
        self._last: tuple[Page, Review] | None = None

    @classmethod
    async def attach(
        cls, page: BrowserPage, judge: Judge, redactor: Redactor, steering: Steering | None = None
    ) -> Self:
        tab = cls(page, judge, redactor)
        tab.capture = await PageCapture.attach(page, lambda event: tab.on_event(event), steering)
        probe = await page.context.new_cdp_session(page)
        tab.target_id = (await probe.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
        await probe.detach()
        return tab

    async def load(self, target: Target, seconds: float) -> None:
        """Return once a document has arrived; its scripts may not have run."""
        deadline, causes = time.monotonic() + seconds, []
        for url in (target.url, *target.fallbacks):
            self.url = url
            if self.before_load:
                await self.before_load(url)
            try:
                left = max(1.0, deadline - time.monotonic())
                await self.page.goto(url, wait_until="commit", timeout=round(left * 1000))
                return
            except BrowserError as error:
                causes.append(complaint(error).partition(" at ")[0].rstrip("."))
                # The browser's error page follows, and would interrupt the next attempt.
                await self.capture.settle(1)
        self.url = target.url
        raise Unreachable(f"{target.url} did not open: {causes[0]}")

    async def visit(self, target: Target, seconds: float) -> None:
        """Load the page and wait for its tools."""
        deadline = time.monotonic() + seconds
        await self.load(target, seconds)
        await self.capture.settle(max(1.0, deadline - time.monotonic()))

    async def review(self) -> Review:
        seen = redact(await self.capture.snapshot(self.url), self.secrets)
        if self._last is None or self._last[0] != seen:
            page = normalize_page(seen)
            self._last = seen, Review(page, tuple(self.judge.findings(page)))
        return self._last[1]

    async def responds(self) -> bool:
        try:
            await asyncio.wait_for(self.page.evaluate("0"), _RESPONSE_SECONDS)
        except (BrowserError, TimeoutError):
            return False
        return True

    async def learn_cookies(self) -> None:
        """Call before showing page text, so that the redactor knows this page's cookies."""
        urls = {frame.url for frame in self.page.frames} | {each.url for each in self.traffic.exchanges}
        if places := list({url.partition("?")[0] for url in urls if url.startswith("http")}):
            with contextlib.suppress(BrowserError):
                cookies = await self.page.context.cookies(places)
                self.redactor.learn((cookie.get("value", "") for cookie in cookies), kind="cookies")

    async def close(self) -> None:
        self.capture.stop()
        with contextlib.suppress(BrowserError, TimeoutError):
            await asyncio.wait_for(self.page.close(), _CLOSE_SECONDS)
