"""A tab's changes as a stream of entries, each judged as it happens."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from webmcp_crawl.capture.calls import Call
from webmcp_crawl.drive.calling import clipped, findings_of, result_hits
from webmcp_crawl.drive.review import Review
from webmcp_crawl.drive.tab import Tab
from webmcp_crawl.network.redaction import redact
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.page import Event, Page
from webmcp_crawl.records.version import FORMAT
from webmcp_crawl.rules.changes import differences

# A polyfill's own list can change with no event, and only a snapshot looks at it.
_POLL_SECONDS = 1.0
# Tools come in bursts, and a change is a removal followed by a registration.
_BURST_SECONDS = 0.05
_LONGEST_RESULT = 200_000
_DEFINITION = (
    *("name", "title", "description", "input_schema", "input_schema_raw", "output_schema"),
    *("output_schema_raw", "annotations", "annotation_texts", "api"),
)


@dataclass(frozen=True, slots=True)
class WatchEvent:
    """An event of the page, or one of `navigated`, `returned`, `finding` and `ended`."""

    ms: int
    type: str
    details: dict[str, Any] = field(default_factory=dict)
    finding: Finding | None = None

    def record(self) -> dict[str, Any]:
        finding = dataclasses.asdict(self.finding) if self.finding else {}
        return {"format": FORMAT, "ms": self.ms, "type": self.type, **self.details, **finding}


class WatchLog:
    """Collects a tab's events. It must be made before the tab navigates, or the first ones are lost."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._started = time.monotonic()
        self._pending: list[tuple[int, Event | Call]] = []
        self._changed = asyncio.Event()
        self._documents: set[str] = set()
        self._registered: set[int | None] = set()
        self._reported: set[str] = set()
        tab.on_event = tab.capture.on_call = self._heard

    @property
    def ms(self) -> int:
        return round((time.monotonic() - self._started) * 1000)

    async def wait(self) -> None:
        """Until there may be something new."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), _POLL_SECONDS)
            await asyncio.sleep(_BURST_SECONDS)

    async def read(self, *, loading: bool = False) -> tuple[Review, list[WatchEvent]]:
        """The page now, and what has happened since the last reading."""
        if any(isinstance(each, Call) for _, each in self._pending):
            await self._tab.learn_cookies()
        review = await self._tab.review()
        pending, self._pending = self._pending, []
        self._changed.clear()
        entries = list(self._navigations(review.page, pending[0][0] if pending else self.ms))
        for ms, happened in pending:
            if isinstance(happened, Call):
                entries += self._returned(ms, happened, review)
            elif not self._is_repeat(happened):
                entries.append(
                    WatchEvent(ms, happened.type, _describe(happened, review.page, self._tab.secrets))
                )
        return review, entries + self.unreported(review, loading=loading or review.page.cause == "closed")

    def unreported(self, review: Review, *, loading: bool = False) -> list[WatchEvent]:
        """While a page is `loading`, it is only to be expected that part of it has not been seen."""
        due = [each for each in review.findings if not (loading and each.rule == "not-inspected")]
        new = [each for each in due if each.fingerprint not in self._reported]
        self._reported.update(each.fingerprint for each in new)
        return [WatchEvent(self.ms, "finding", finding=each) for each in new]

    def _heard(self, happened: Event | Call) -> None:
        self._pending.append((self.ms, happened))
        self._changed.set()

    def _navigations(self, page: Page, ms: int) -> Iterator[WatchEvent]:
        for frame in page.frames:
            if frame.parent is None and frame.id not in self._documents:
                self._documents.add(frame.id)
                yield WatchEvent(
                    ms, "navigated", {"frame": frame.id, "url": self._tab.redactor.text(frame.url)}
                )

    def _is_repeat(self, event: Event) -> bool:
        """A polyfill's tool is announced again when it reaches the browser."""
        repeat = event.type == "registered" and event.version in self._registered
        if event.type in ("registered", "changed"):
            self._registered.discard(event.previous)
            self._registered.add(event.version)
        elif event.type == "removed":
            self._registered.discard(event.version)
        return repeat

    def _returned(self, ms: int, call: Call, review: Review) -> Iterator[WatchEvent]:
        result = clipped(call.result, _LONGEST_RESULT)
        details = {
            "frame": call.frame,
            "tool": call.tool,
            "version": call.version,
            "arguments": call.arguments,
            "status": result.status,
            "result": result.output,
            "error": result.error,
            "duration_ms": call.duration_ms,
        }
        yield WatchEvent(ms, "returned", self._tab.redactor.data(details))
        if call.version is not None:
            for finding in findings_of(self._tab, review, call.version, result_hits(result)):
                yield WatchEvent(ms, "finding", finding=finding)


def _describe(raw: Event, page: Page, secrets: Sequence[str]) -> dict[str, Any]:
    (event,) = normalize_page(redact(Page(url=page.url, status="ok", events=(raw,)), secrets)).events
    details = {key: value for key, value in dataclasses.asdict(event).items() if value is not None}
    del details["ms"], details["type"]
    if frame := page.frame(event.frame):
        details["origin"] = frame.origin
    if event.version is not None and event.type in ("registered", "changed"):
        tool = page.tools[event.version]
        details["definition"] = {key: getattr(tool, key) for key in _DEFINITION}
        if event.previous is not None:
            changes = differences(page.tools[event.previous], tool)
            details["diff"] = [{"path": c.path, "before": c.before, "after": c.after} for c in changes]
    return details
