"""A page's record, with what was done to the page and what came of it."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from webmcp_crawl.drive.redaction import Redactor
from webmcp_crawl.drive.stored_calls import stored_call
from webmcp_crawl.normalize import normalize_record
from webmcp_crawl.records.call import DrivenCall, SentRequest
from webmcp_crawl.records.page import Event, EventType, Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.changes import definition
from webmcp_crawl.rules.traits.parties import ancestry
from webmcp_crawl.text.origins import origin_of

_MOST_HELD = 1_000
_LONGEST_EVENT = 500


class Ledger:
    """Each load registers the same tools in new documents. Only those that showed something new are kept."""

    def __init__(self, page: Page, redactor: Redactor) -> None:
        """`page` is the record of the visit before anything was done."""
        self._page, self._redactor = page, redactor
        self._began = time.monotonic() - (page.duration_ms or 0) / 1000
        self._top = next((frame.id for frame in reversed(page.frames) if frame.parent is None), "")
        self._events: list[Event] = []
        self._held = 0
        # Until `record`, a version is an index in the capture's tools.
        self._calls: list[DrivenCall] = []
        self._reached_by: dict[tuple[object, ...], tuple[str, ...]] = {}
        self._known = len(page.tools)
        # The frames whose code was read, which may define unreached tools.
        self.read_frames: set[str] = set()

    def reached(self, seen: Page, steps: Sequence[str]) -> None:
        """The tools that are new in this snapshot came of these steps. Each keeps its shortest way."""
        for tool in seen.tools[self._known :]:
            key = tool.origin, tool.name, tool.description
            self._reached_by[key] = min(self._reached_by.get(key, tuple(steps)), tuple(steps), key=len)
        self._known = len(seen.tools)

    def acted(self, step: str) -> None:
        self._note("acted", step)

    def held(self, request: SentRequest) -> None:
        self._held += 1
        if self._held <= _MOST_HELD:
            self._note("held", f"{request.method} {request.url}")

    def called(self, call: DrivenCall) -> None:
        self._calls.append(stored_call(call, self._redactor))

    def record(self, seen: Page) -> Page:
        """`seen` is the capture's last snapshot."""
        page = self._page
        tools, versions = self._distinct(seen)
        events = [_renumbered(event, versions) for event in seen.events]
        events[len(page.events) :] = (e for e in events[len(page.events) :] if not _is_repeat(e, tools))
        shown = self._frames_with_news(seen, events) | {tool.frame for tool in tools} | self.read_frames
        kept = {frame.id for each in shown for frame in ancestry(seen, each)}
        earlier = {frame.id for frame in page.frames}
        later = [event for event in events[len(page.events) :] if event.frame in kept]
        return replace(
            page,
            frames=(*page.frames, *(frame for frame in seen.frames if frame.id in kept - earlier)),
            duration_ms=self._now(),
            tools=tuple(tools),
            events=(*page.events, *sorted([*self._events, *later], key=lambda event: event.ms)),
            calls=tuple(replace(call, version=versions[call.version]) for call in self._calls),
            reach=tuple(dict.fromkeys((*page.reach, *seen.reach))),
            tampering=seen.tampering,
        )

    def _distinct(self, seen: Page) -> tuple[list[Tool], list[int]]:
        """The tools to record, and for each of the capture's versions its index among them."""
        tools, versions = list(self._page.tools), list(range(len(self._page.tools)))
        known = {identity(tool): version for version, tool in enumerate(tools)}
        replaced = {event.previous for event in seen.events if event.type == "changed"}
        for version, tool in list(enumerate(seen.tools))[len(tools) :]:
            versions.append(known.setdefault(identity(tool), len(tools)))
            if versions[-1] == len(tools):
                # That the search has moved on since does not take a tool out of the state that has it.
                active = tool.active or version not in replaced
                steps = self._reached_by.get((tool.origin, tool.name, tool.description), ())
                tools.append(replace(tool, active=active, reached_by=steps))
        return tools, versions

    def _frames_with_news(self, seen: Page, events: Iterable[Event]) -> set[str | None]:
        first: dict[Event, str] = {}
        for event in events:
            if event.type not in ("called", "removed"):
                frame = seen.frame(event.frame)
                fact = replace(event, ms=0, frame=frame.origin if frame else "", source=None)
                first.setdefault(fact, event.frame)
        return {*first.values(), *(frame.id for frame in self._page.frames)}

    def _note(self, kind: EventType, description: str) -> None:
        text = self._redactor.shorten(description, _LONGEST_EVENT)
        self._events.append(Event(ms=self._now(), type=kind, frame=self._top, description=text))

    def _now(self) -> int:
        return round((time.monotonic() - self._began) * 1000)


def identity(tool: Tool) -> tuple[object, ...]:
    """The same definition from another site's script is another tool."""
    return tool.origin, tool.source and origin_of(tool.source.url), definition(normalize_record(tool))


def _is_repeat(event: Event, tools: Sequence[Tool]) -> bool:
    """A step that is taken twice may register its tool twice, which the browser refuses."""
    script = event.source and event.source.url
    return event.type == "rejected" and any(
        (tool.name, tool.description, tool.source and tool.source.url)
        == (event.tool, event.description, script)
        for tool in tools
    )


def _renumbered(event: Event, versions: Sequence[int]) -> Event:
    version, previous = (None if each is None else versions[each] for each in (event.version, event.previous))
    return replace(event, version=version, previous=previous)
