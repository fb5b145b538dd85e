"""Every version of every tool in a page, and what happened in which order."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from webmcp_crawl.capture import limits
from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.records.page import Event, EventType
from webmcp_crawl.records.tool import Source, Tool

# A document, a name, and whether the browser or a shim holds it: a page can use one name in both.
Slot = tuple[Document, str, bool]


def _identity(tool: Tool) -> str:
    """What makes a version distinct. The same text from another script is another version: a hijack."""
    script = tool.source.url if tool.source else None
    facts = [tool.frame, tool.name, tool.title, tool.description, tool.input_schema, tool.input_schema_raw]
    facts += [tool.output_schema, tool.output_schema_raw, tool.annotation_texts]
    return json.dumps(
        [*facts, tool.annotations, tool.exposed_to, tool.api, tool.provider, script], sort_keys=True
    )


class Timeline:
    def __init__(self, gaps: Gaps, on_event: Callable[[Event], None] | None) -> None:
        self._gaps, self._on_event = gaps, on_event
        self._started = time.monotonic()
        self._tools: list[Tool] = []
        self.events: list[Event] = []
        self.owners: list[Document] = []
        self._versions: dict[str, int] = {}
        self._active: dict[Slot, int] = {}
        self._latest: dict[Slot, int] = {}
        self._text = 0
        self.new_tool_at = 0.0
        self.on_new_tool: Callable[[], None] = lambda: None

    def restart_clock(self) -> None:
        self._started = time.monotonic()

    def tools(self) -> tuple[Tool, ...]:
        active = set(self._active.values())
        return tuple(replace(tool, active=index in active) for index, tool in enumerate(self._tools))

    @property
    def any_active(self) -> bool:
        return bool(self._active)

    def tool(self, version: int) -> Tool:
        return self._tools[version]

    def active(self, slot: Slot) -> int | None:
        return self._active.get(slot)

    def latest(self, slot: Slot) -> int | None:
        return self._latest.get(slot)

    def register(self, slot: Slot, tool: Tool) -> int | None:
        """Record a registration. Returns its version, or None past a limit."""
        identity = _identity(tool)
        version = self._versions.get(identity)
        if version is None:
            self._text += len(identity)
            if len(self._tools) >= limits.TOOLS:
                self._gaps.end("limit", f"more than {limits.TOOLS:,} tools")
                return None
            if self._text > limits.PAGE_TEXT:
                self._gaps.end("limit", f"more than {limits.PAGE_TEXT:,} characters of tool text")
                return None
            version = self._versions[identity] = len(self._tools)
            self._tools.append(tool)
            self.owners.append(slot[0])
            self.new_tool_at = time.monotonic()
            self.on_new_tool()
        previous = self._latest.get(slot)
        self._active[slot] = self._latest[slot] = version
        changed = previous not in (None, version)
        self.add(
            "changed" if changed else "registered",
            slot[0],
            tool=tool.name,
            version=version,
            previous=previous if changed else None,
            source=tool.source,
            provider=tool.provider,
        )
        if slot[0].active is False:
            del self._active[slot]
        return version

    def amend(self, version: int, **facts: Any) -> None:
        """Add what became known of a version after it was recorded."""
        self._tools[version] = replace(self._tools[version], **facts)

    def complete(self, version: int, tool: Tool) -> None:
        """Replace a version with one that has all of it and more."""
        self._tools[version] = tool

    def supersede(self, slot: Slot, version: int, tool: Tool) -> None:
        """Put a fuller account of the same registration in a version's place."""
        self._versions = {key: index for key, index in self._versions.items() if index != version}
        self._versions[_identity(tool)] = version
        self._tools[version] = tool
        for other in ((slot[0], slot[1], True), (slot[0], slot[1], False)):
            if self._active.get(other) == version:
                del self._active[other]
        self._active[slot] = self._latest[slot] = version
        self.events = [
            replace(event, provider=tool.provider) if event.version == version else event
            for event in self.events
            if event.version != version or event.type != "removed"
        ]
        if self._on_event:
            self._on_event(
                Event(ms=self._now(), type="registered", frame=slot[0].id, tool=tool.name, version=version)
            )

    def remove(self, slot: Slot, source: Source | None = None) -> None:
        version = self._active.pop(slot, None)
        if version is not None:
            provider = self._tools[version].provider
            self.add("removed", slot[0], tool=slot[1], version=version, source=source, provider=provider)

    def credit_removal(self, document: Document, name: str, source: Source | None) -> None:
        """Name the script behind a removal, which the browser reports without it."""
        for index in range(len(self.events) - 1, max(-1, len(self.events) - 200), -1):
            event = self.events[index]
            if (event.type, event.tool, event.frame) == ("removed", name, document.id):
                self.events[index] = replace(event, source=event.source or source)
                return

    def leave(self, document: Document) -> None:
        for slot in [slot for slot in self._active if slot[0] is document]:
            self.remove(slot)

    def add(self, kind: EventType, document: Document, **details: Any) -> None:
        document.eventful = True
        if len(self.events) >= limits.EVENTS:
            self._gaps.end("limit", f"more than {limits.EVENTS:,} events")
            return
        event = Event(ms=self._now(), type=kind, frame=document.id, **details)
        self.events.append(event)
        if self._on_event:
            self._on_event(event)

    def _now(self) -> int:
        return round((time.monotonic() - self._started) * 1000)
