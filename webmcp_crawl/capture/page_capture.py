"""All collectors on one Playwright page."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Self

from playwright.async_api import Page as Tab

from webmcp_crawl.capture.calls import Call, CallResult, Calls
from webmcp_crawl.capture.channel import Channel
from webmcp_crawl.capture.content import Content, read_content
from webmcp_crawl.capture.documents import Document, Documents
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.capture.handoffs import Handoffs
from webmcp_crawl.capture.listings import Listings
from webmcp_crawl.capture.origin_trial import read_origin_trial, trial_in_header
from webmcp_crawl.capture.reach import reach
from webmcp_crawl.capture.registrations import Registrations
from webmcp_crawl.capture.resources import Resource, Resources
from webmcp_crawl.capture.responses import Responses, Steering, recover
from webmcp_crawl.capture.sessions import Json, Line, ProtocolError, Sessions
from webmcp_crawl.capture.startup import Startup
from webmcp_crawl.capture.status import STILL_LOADING, Shown, VisitFacts, with_status
from webmcp_crawl.capture.timeline import Timeline
from webmcp_crawl.capture.waiting import Waiting
from webmcp_crawl.capture.waking import Waking
from webmcp_crawl.records.page import Event, FormIssue, Page
from webmcp_crawl.records.tool import Tool

# Someone waits for a live command, so a page without tools is watched for less time than a crawl gives it.
_LIVE_WAIT = 2.0


class PageCapture:
    """Attach before navigating; then settle, and take a snapshot as often as needed.

    With a `steering` that crawls, the page is the crawler's own: it is woken by the pointer and by scrolling,
    and held to the limits on navigations and messages. Otherwise it may be a tab that someone is using, and
    is only watched.
    """

    def __init__(self, on_event: Callable[[Event], None] | None, steering: Steering | None) -> None:
        self._gaps = gaps = Gaps()
        self._sessions = sessions = Sessions(gaps)
        self._documents = documents = Documents(sessions, gaps)
        self._channel = channel = Channel(sessions, documents, gaps)
        self._timeline = timeline = Timeline(gaps, on_event)
        self._registrations = Registrations(sessions, documents, channel, timeline, gaps)
        self.handoffs = Handoffs(sessions, channel)
        self._listings = Listings(channel, timeline, gaps)
        self._calls = Calls(sessions, documents, channel, timeline)
        self._resources = resources = Resources(sessions, documents, gaps)
        self._startup = Startup(sessions, documents, channel, resources, timeline)
        self._waiting = Waiting(sessions, documents, channel, resources, timeline, gaps, self._heard)
        self._responses = Responses(sessions, steering)
        documents.on_commit, documents.on_leave = self._committed, self._left
        self._crawling = sessions.budgeted = documents.wake_lazy_frames = bool(steering and steering.crawls)
        self._waiting.waking = Waking() if self._crawling else None
        self._unfinished: str | None = None
        self._form_issues: tuple[FormIssue, ...] = ()
        # Patterns for the scripts that are known to be absent.
        self.optional_scripts: Sequence[str] = ()
        self.content = Content()
        # What the status of the latest snapshot rests on.
        self.facts = VisitFacts()

    @classmethod
    async def attach(
        cls,
        page: Tab,
        on_event: Callable[[Event], None] | None = None,
        steering: Steering | None = None,
        line: Line | None = None,
    ) -> Self:
        capture = cls(on_event, steering)
        await capture._sessions.open(page, line)
        return capture

    @property
    def on_call(self) -> Callable[[Call], None] | None:
        """Gets each finished call of a tool, whoever made it."""
        return self._calls.on_call

    @on_call.setter
    def on_call(self, listener: Callable[[Call], None] | None) -> None:
        self._calls.on_call = listener

    @property
    def top(self) -> Document | None:
        """The top document, once one has arrived."""
        top = self._documents.top
        return top if top and top.committed else None

    @property
    def has_sign(self) -> bool:
        return self._waiting.has_sign

    @property
    def data_origins(self) -> frozenset[str]:
        """The origins that the page has asked for data so far."""
        return frozenset(self._resources.data_origins)

    def tools(self) -> tuple[Tool, ...]:
        return self._timeline.tools()

    def code(self) -> dict[Document, tuple[Resource, ...]]:
        """The markup and scripts of each document that is shown, the top one first."""
        code: dict[Document, list[Resource]] = {each: [] for each in self._documents.active()}
        for resource in self._resources.code():
            if (document := self._resources.document_of(resource)) in code:
                code[document].append(resource)
        return {each: tuple(code[each]) for each in sorted(code, key=lambda each: each.parent is not None)}

    @property
    def noisy(self) -> bool:
        """Whether the page has sent enough to slow down others that share its browser."""
        return self._sessions.noisy

    @property
    def is_over(self) -> bool:
        """Whether the page has crashed, was closed, or went past a limit that ends the capture."""
        return self._gaps.over.is_set()

    def expect_navigations(self) -> None:
        """The page is about to be driven, which the limits on a visit's documents and messages would end."""
        self._sessions.budgeted = False

    async def navigate(self, url: str) -> str | None:
        """Start loading `url`. Returns the browser's error, such as `net::ERR_NAME_NOT_RESOLVED`, if any."""
        self._timeline.restart_clock()
        error: str | None = (await self._sessions.root.send("Page.navigate", url=url)).get("errorText")
        if not error and self.top is None:
            self._documents.loading.setdefault(self._sessions.root.target, time.monotonic())
        return error

    async def settle(
        self, seconds: float, wait: float | None = None, all_seen: Callable[[], Awaitable[bool]] | None = None
    ) -> None:
        """Wait until the page has shown its tools, for `seconds` at most.

        `wait` is for how long after its load a page with a sign of WebMCP is watched, unless `all_seen` says
        that its code has no more. Without `wait`, as in the live commands, a page that has tools is done as
        soon as it is idle.
        """

        def watch_for() -> float:
            return (0.0 if self._timeline.any_active else _LIVE_WAIT) if wait is None else wait

        self._unfinished = await self._waiting.run(seconds, watch_for, all_seen)

    async def snapshot(self, url: str, *, links: bool = False, seconds: float = 3.0) -> Page:
        """What has been seen so far, not yet normalized. Its status is `ok` or `partial`."""
        if not self._gaps.over.is_set():
            try:
                await asyncio.wait_for(self._read(links), seconds)
            except TimeoutError:
                return self._record(url, unresponsive=True)
        return self._record(url)

    def seen(self, url: str) -> Page:
        """A snapshot that asks the page nothing, for one that has failed or gone."""
        return self._record(url)

    async def invoke(self, version: int, arguments: Any, seconds: float) -> CallResult:
        """Call the tool at that index of a snapshot's `tools`, as an agent would."""
        return await self._calls.invoke(version, arguments, seconds)

    def stop(self) -> None:
        """Stop listening to a page that is about to be closed."""
        self._gaps.over.set()
        self._sessions.stop()

    async def detach(self) -> None:
        await self._sessions.detach()

    def _heard(self, document: Document, work: Json, asked_at: float) -> None:
        self._channel.check_count(document, work["sent"])
        self._registrations.reconcile(document, asked_at, calls_pending=work["undecided"] > 0)

    def _committed(self, document: Document) -> None:
        self._responses.describe(document)
        if document.parent is None:
            self._resources.forget_left_documents()

    def _left(self, document: Document) -> None:
        self._registrations.flush(document)
        self._timeline.leave(document)

    async def _read(self, links: bool) -> None:
        if not self._crawling:
            # A crawl has just settled, which asks every frame. This lets a shim be listed once more.
            asked = (self._waiting.ask(each) for each in self._documents.active() if each.control)
            await asyncio.gather(*asked)
        missed = (recover(each) for each in self._documents.active() if each.response_missed)
        await asyncio.gather(*missed, return_exceptions=True)
        self._form_issues, _ = await asyncio.gather(
            self._registrations.forms.issues(), self._read_content(links)
        )

    async def _read_content(self, links: bool) -> None:
        with contextlib.suppress(ProtocolError):
            if top := self.top:
                self.content = await read_content(top, links=links)
                top.origin_trial = await read_origin_trial(top)

    def _record(self, url: str, *, unresponsive: bool = False) -> Page:
        self._registrations.flush()
        if self._crawling:
            self._listings.flush()
        top, documents, loading = self.top, self._documents.recorded(), self._documents.loading
        if self._unfinished and self._crawling and not (top and top.problem):
            for document in documents:
                if document.active and document.frame_id in loading:
                    document.problem = document.problem or STILL_LOADING
        frames = tuple(document.record() for document in documents)
        tools, events = self._timeline.tools(), tuple(self._timeline.events)
        self.facts = VisitFacts(
            shown=_shown(top, self.content) if top else None,
            has_tools=bool(tools),
            frames=frames,
            gaps=tuple((cause, reason) for reason, cause in self._gaps.reasons.items()),
            # A live page goes on after a wait that ran out.
            unfinished=self._unfinished if self._crawling or loading else None,
            far_timer=self._crawling and self._waiting.housekeeping_timer,
            unresponsive=unresponsive,
            startup=self._startup.facts(self.optional_scripts),
        )
        page = Page(
            url=url,
            final_url=top.url if top else None,
            http_status=top.http_status if top else None,
            status="partial",
            origin_trial=(top.origin_trial or trial_in_header(top)) if top else None,
            frames=frames,
            failed_scripts=self.facts.startup.failed,
            tools=tools,
            events=events,
            reach=reach(frames, tools, events),
            form_issues=self._form_issues,
            tampering=tuple(self._gaps.tampering),
            unloaded_frames=tuple(d.url for d in self._documents.all if d.unreachable and d.parent),
        )
        return with_status(page, self.facts)


def _shown(top: Document, content: Content) -> Shown:
    return Shown(
        url=top.url,
        http_status=top.http_status,
        mime_type=top.mime_type,
        is_error_page=top.unreachable,
        content=content,
    )
