"""All collectors on one Playwright page."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from playwright.async_api import Page as Tab

from webmcp_crawl.capture.calls import Call, CallResult, Calls
from webmcp_crawl.capture.channel import Channel
from webmcp_crawl.capture.documents import Document, Documents
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.capture.listings import Listings
from webmcp_crawl.capture.origin_trial import origin_trial
from webmcp_crawl.capture.reach import reach
from webmcp_crawl.capture.registrations import Registrations
from webmcp_crawl.capture.responses import Responses, Steering, recover
from webmcp_crawl.capture.scripts import script
from webmcp_crawl.capture.sessions import Json, ProtocolError, Sessions
from webmcp_crawl.capture.settling import Settling
from webmcp_crawl.capture.timeline import Timeline
from webmcp_crawl.records.page import Event, FormIssue, Page


@dataclass(frozen=True, slots=True)
class Content:
    """What the top document shows. `text` is None for a large page."""

    title: str = ""
    text: str | None = None
    embeds: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    asks_password: bool = False
    trial_tokens: tuple[str, ...] = ()
    links: tuple[str, ...] = ()


class PageCapture:
    """Attach before navigating; then settle, and take a snapshot as often as needed.

    With `steering`, the page is the crawler's own: it is scrolled to wake lazy frames, and held to the limits
    on navigations and messages. Without, it may be a tab that someone is using, and is only watched.
    """

    def __init__(self, on_event: Callable[[Event], None] | None, steering: Steering | None) -> None:
        self._gaps = gaps = Gaps()
        self._sessions = sessions = Sessions(gaps)
        self._documents = documents = Documents(sessions, gaps)
        self._channel = channel = Channel(sessions, documents, gaps)
        self._timeline = timeline = Timeline(gaps, on_event)
        self._registrations = Registrations(sessions, documents, channel, timeline, gaps)
        self._listings = Listings(channel, timeline, gaps)
        self._calls = Calls(sessions, documents, channel, timeline)
        self._settling = Settling(sessions, documents, gaps, self._heard, lambda: bool(timeline.owners))
        documents.on_commit = Responses(sessions, steering).describe
        documents.on_leave = self._left
        self._crawling = steering is not None
        sessions.budgeted = documents.wake_lazy_frames = self._settling.reveal = self._crawling
        self._unfinished: list[str] = []
        self._form_issues: tuple[FormIssue, ...] = ()
        self.content = Content()

    @classmethod
    async def attach(
        cls, page: Tab, on_event: Callable[[Event], None] | None = None, steering: Steering | None = None
    ) -> Self:
        capture = cls(on_event, steering)
        await capture._sessions.open(page)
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
    def noisy(self) -> bool:
        """Whether the page has sent enough to slow down others that share its browser."""
        return self._sessions.noisy

    async def navigate(self, url: str) -> str | None:
        """Start loading `url`. Returns the browser's error, such as `net::ERR_NAME_NOT_RESOLVED`, if any."""
        self._timeline.restart_clock()
        error: str | None = (await self._sessions.root.send("Page.navigate", url=url)).get("errorText")
        if not error and self.top is None:
            self._documents.loading.setdefault(self._sessions.root.target, time.monotonic())
        return error

    async def settle(self, seconds: float) -> None:
        """Wait until the page has nothing pending that could register a tool, for `seconds` at most."""
        self._unfinished = await self._settling.run(seconds)

    async def snapshot(self, url: str, *, links: bool = False, seconds: float = 3.0) -> Page:
        """What has been seen so far, not yet normalized. Its status is `ok` or `partial`."""
        missed: dict[str, str] = {}
        if not self._gaps.over.is_set():
            try:
                await asyncio.wait_for(self._read(links), seconds)
            except TimeoutError:
                missed["the page stopped responding"] = "timeout"
        return self._record(url, missed)

    def seen(self, url: str) -> Page:
        """A snapshot that asks the page nothing, for one that has failed or gone."""
        return self._record(url, {})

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

    def _left(self, document: Document) -> None:
        self._registrations.flush(document)
        self._timeline.leave(document)

    async def _read(self, links: bool) -> None:
        if not self._crawling:
            # A crawl has just settled, which asks every frame. This lets a shim be listed once more.
            asked = (self._settling.ask(each, [], 0) for each in self._documents.active() if each.control)
            await asyncio.gather(*asked)
        missed = (recover(each) for each in self._documents.active() if each.response_missed)
        await asyncio.gather(*missed, return_exceptions=True)
        self._form_issues, _ = await asyncio.gather(
            self._registrations.forms.issues(), self._read_content(links)
        )

    async def _read_content(self, links: bool) -> None:
        with contextlib.suppress(ProtocolError):
            if self.top and (facts := await self.top.read(script("capture/read_document"), links)):
                self.content = Content(
                    title=facts["title"],
                    text=facts["text"],
                    embeds=tuple(facts["embeds"]),
                    ids=tuple(facts["ids"]),
                    asks_password=facts["asksPassword"],
                    trial_tokens=tuple(facts["trialTokens"]),
                    links=tuple(facts["links"]),
                )

    def _record(self, url: str, missed: dict[str, str]) -> Page:
        self._registrations.flush()
        if self._crawling:
            self._listings.flush()
        top, documents = self.top, self._documents.recorded()
        reasons = dict(self._gaps.reasons)
        # A live page goes on loading after a wait that ran out.
        hung = top and top.problem
        if self._unfinished and not hung and (self._crawling or self._documents.loading):
            reasons[f"the deadline passed while {self._unfinished[0]}"] = "timeout"
            for document in documents:
                if self._crawling and document.active and document.frame_id in self._documents.loading:
                    document.problem = document.problem or "it was still loading"
        for document in documents:
            if document.problem and not (self._unfinished and document.problem == "it was still loading"):
                which = f"the frame {document.url[:200]}" if document.parent else "the page"
                cause = "crash" if "crashed" in document.problem else "timeout"
                reasons.setdefault(f"{which} was not fully inspected: {document.problem}", cause)
        reasons = reasons or missed
        frames = tuple(document.record() for document in documents)
        tools, events = self._timeline.tools(), tuple(self._timeline.events)
        tokens = [*top.headers.get("origin-trial", "").split(","), *self.content.trial_tokens] if top else []
        return Page(
            url=url,
            final_url=top.url if top else None,
            http_status=top.http_status if top else None,
            status="partial" if reasons else "ok",
            reason="; ".join(list(reasons)[:4]) or None,
            cause=next(iter(reasons.values()), None),
            origin_trial=origin_trial(tokens, top.origin, time.time()) if top else None,
            frames=frames,
            tools=tools,
            events=events,
            reach=reach(frames, tools, events),
            form_issues=self._form_issues,
            tampering=tuple(self._gaps.tampering),
            unloaded_frames=tuple(d.url for d in self._documents.all if d.unreachable and d.parent),
        )
