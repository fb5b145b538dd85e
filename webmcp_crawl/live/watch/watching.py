"""One watch, from opening the page to its last record."""

import asyncio
import contextlib
from dataclasses import replace

from webmcp_crawl.drive.review import Review
from webmcp_crawl.drive.tab import Tab, Unreachable
from webmcp_crawl.live.session import LiveSession
from webmcp_crawl.live.watch.timeline import WatchEvent, WatchLog
from webmcp_crawl.live.watch.views import Display
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records.folder import now
from webmcp_crawl.records.page import Page
from webmcp_crawl.targets.target import Target


class Watch:
    def __init__(self, session: LiveSession, tab: Tab, target: Target, view: Display) -> None:
        self._session, self._tab, self._target, self._view = session, tab, target, view
        self._timeline = WatchLog(tab)
        self._visited_at = now()
        self._loading: asyncio.Future[None] | None = None
        self._failure: str | None = None
        # The last look at the page while it was open.
        self._open: Page | None = None
        self._unshown: list[WatchEvent] = []

    async def follow(self, timeout: float, duration: float | None) -> None:
        """Show the page until it is closed, or for `duration` seconds from its arrival."""
        try:
            await self._tab.load(self._target, timeout)
        except Unreachable as error:
            self._failure = str(error)
            return
        # Its events are shown afterwards, when the passwords to redact in them are known.
        await self._session.take_journey(self._tab)
        self._loading = asyncio.ensure_future(self._tab.capture.settle(timeout))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(duration):
                while not self._tab.page.is_closed():
                    review, entries = await self._timeline.read(loading=not self._loading.done())
                    if review.page.cause != "closed":
                        self._open = review.page
                    self._view.show(review, entries)
                    await self._timeline.wait()

    async def finish(self) -> Review:
        """The page's record with its findings."""
        review, self._unshown = await self._timeline.read(loading=True)
        page = normalize_page(self._conclude(review.page))
        if self._loading:
            self._loading.cancel()
        return Review(page, tuple(self._tab.judge.findings(page)))

    def show_ending(self, review: Review) -> None:
        findings = self._timeline.unreported(review)
        ending = WatchEvent(
            self._timeline.ms, "ended", {"status": review.page.status, "reason": review.page.reason}
        )
        try:
            self._view.show(review, [*self._unshown, *findings, ending])
        finally:
            self._view.close()

    def _conclude(self, page: Page) -> Page:
        page = replace(page, url=self._target.url, visited_at=self._visited_at, duration_ms=self._timeline.ms)
        if self._failure or not self._loading:
            reason = self._failure or "the watch ended before the page arrived"
            return replace(page, status="failed", reason=reason, cause="network")
        if page.cause == "closed" and self._open:
            # Closing the window is how a person ends a watch, and no gap in it.
            page = replace(page, status=self._open.status, reason=self._open.reason, cause=self._open.cause)
        page = self._session.with_status(self._tab, page)
        if page.http_status and page.http_status >= 400:
            return replace(page, status="failed", reason=f"HTTP {page.http_status}", cause="http")
        if page.inspected and not self._loading.done():
            reason = "the watch ended before the page had settled"
            return replace(page, status="partial", reason=reason, cause="timeout")
        return page
