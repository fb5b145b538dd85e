"""Holding back a page's writes.

Requests are paused in the browser process, where those of every frame and worker pass. That does not say
which page made one, so a scan that drives pages opens one at a time.

Socket messages are stopped twice. A script in each frame and dedicated worker stops them with their text,
also on a socket that shares an HTTP/2 connection. The guard drops whatever gets past that script.
"""

import asyncio
import base64
import contextlib
import json
import secrets
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from playwright.async_api import Browser, CDPSession, ConsoleMessage, Frame, Page, Worker
from playwright.async_api import Error as BrowserError

from webmcp_crawl.capture.scripts import script
from webmcp_crawl.drive.reads import is_named, is_read
from webmcp_crawl.drive.traffic import added_headers
from webmcp_crawl.network.guard import Guard
from webmcp_crawl.records.call import SentRequest

_LONGEST_BODY = 200_000
_KEPT = 1000
_ANSWER_SECONDS = 5


class WriteBarrier:
    """It must be opened before the page loads, since a worker that runs already would pass it by."""

    def __init__(self, guard: Guard, read_posts: Sequence[str], *, allow_writes: bool) -> None:
        self._guard, self._read_posts, self._allow_writes = guard, read_posts, allow_writes
        self._session: CDPSession | None = None
        self._tasks: set[asyncio.Future[object]] = set()
        self._acted = self._holding = False
        self._mark = secrets.token_hex(8)
        self._routine: set[tuple[str, str]] = set()
        self._watched: list[SentRequest] | None = None
        self.on_held: Callable[[SentRequest], None] = lambda _: None

    async def open(self, browser: Browser) -> None:
        self._session = await browser.new_browser_cdp_session()
        self._session.on("Fetch.requestPaused", self._paused)
        await self._session.send("Fetch.enable")

    async def hold(self, page: Page) -> None:
        """Call this before each action. From the first until the end, no write passes unless allowed."""
        first, self._acted = not self._acted, True
        if not first or self._allow_writes:
            return
        self._holding = True
        self._guard.on_held = lambda address: self._held_message(f"{address} ")
        source = f"({script('drive/hold_messages')})({json.dumps(self._mark)})"

        async def inject(realm: Frame | Worker) -> None:
            with contextlib.suppress(BrowserError):
                await realm.evaluate(source)

        page.context.on("console", self._logged)
        page.on("worker", inject)
        await page.context.add_init_script(source)
        realms: list[Frame | Worker] = [*page.frames, *page.workers]
        # A frame or worker that is busy for good never answers.
        await asyncio.wait([self._spawn(inject(realm)) for realm in realms], timeout=_ANSWER_SECONDS)

    @contextlib.contextmanager
    def watching(self) -> Iterator[list[SentRequest]]:
        """Collect what the page requests meanwhile."""
        self._watched = []
        try:
            yield self._watched
        finally:
            self._watched = None

    async def seal(self) -> None:
        """Call this before the page is closed. Its farewell beacons may outlive it, and so the pausing."""
        if self._holding:
            await self._guard.close()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._session:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(self._session.detach(), _ANSWER_SECONDS)

    def _paused(self, event: dict[str, Any]) -> None:
        assert self._session
        given = event["request"]
        body = b"".join(base64.b64decode(part.get("bytes", "")) for part in given.get("postDataEntries", ()))
        request = SentRequest(
            method=given["method"],
            url=given["url"],
            kind=event["resourceType"].lower(),
            body=body[:_LONGEST_BODY].decode(errors="replace"),
            header_values=added_headers(given["headers"]),
        )
        request = replace(request, named_read=is_named(request, self._read_posts))
        held, which = self._holding and not is_read(request), {"requestId": event["requestId"]}
        self._note(replace(request, held=held))
        if held:
            # Any other reason would put the browser's error page in the place of a page that posts a form.
            self._spawn(self._session.send("Fetch.failRequest", which | {"errorReason": "Aborted"}))
        else:
            self._spawn(self._session.send("Fetch.continueRequest", which))

    def _logged(self, message: ConsoleMessage) -> None:
        if message.text.startswith(self._mark):
            self._held_message(message.text.removeprefix(self._mark))

    def _held_message(self, report: str) -> None:
        url, _, body = report.partition(" ")
        self._note(SentRequest(method="SEND", url=url, kind="websocket", body=body, held=True))

    def _note(self, request: SentRequest) -> None:
        endpoint = request.method, request.url.partition("?")[0]
        if self._watched is not None and len(self._watched) < _KEPT:
            self._watched.append(replace(request, routine=endpoint in self._routine))
        elif not self._acted and len(self._routine) < _KEPT:
            self._routine.add(endpoint)
        if request.held:
            self.on_held(request)

    def _spawn(self, work: Awaitable[object]) -> asyncio.Future[object]:
        async def unless_gone() -> object:
            with contextlib.suppress(BrowserError):
                return await work
            return None

        task = asyncio.ensure_future(unless_gone())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
