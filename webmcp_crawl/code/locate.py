"""Pointing a page's tools and events into the checkout."""

import asyncio
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from webmcp_crawl.code.checkout import Checkout, Place
from webmcp_crawl.code.definitions import with_places
from webmcp_crawl.code.scripts import Fetch, Script, Scripts
from webmcp_crawl.code.trace import Trace, trace
from webmcp_crawl.code.written import Written
from webmcp_crawl.records.page import Event, Page
from webmcp_crawl.records.tool import Source, Tool
from webmcp_crawl.text.origins import same_site

_MAX_SCRIPTS = 32
_MAX_FRAMES = 16
# A page with thousands of tools must not hold up the crawl. Those left over keep their served position.
_CPU_SECONDS_A_PAGE = 20


class Locator:
    """Fills `Source.file`, `file_line` and `file_column`. Make one for a run: it keeps what it has read."""

    def __init__(self, root: Path) -> None:
        self._checkout = Checkout(root)
        self._written = Written(self._checkout)
        self._scripts = Scripts()
        self._lock = threading.Lock()

    async def locate(self, page: Page, fetch: Fetch) -> Page:
        urls = list(dict.fromkeys(source.url for source in _positions(page)))[:_MAX_SCRIPTS]
        if not urls:
            return page
        scripts = {url: await self._scripts.get(url, fetch) for url in urls}
        return await asyncio.to_thread(self._locate, page, scripts)

    def _locate(self, page: Page, scripts: Mapping[str, Script]) -> Page:
        with self._lock:
            search = _Search(self._checkout, self._written, scripts, page.final_url or page.url)
            tools = tuple(map(search.tool, page.tools))
            events = tuple(search.event(event, tools) for event in page.events)
            return replace(
                page, tools=tools, unreached=tuple(map(search.tool, page.unreached)), events=events
            )


def _frames(tool: Tool) -> list[Source]:
    return list(dict.fromkeys([tool.source, *tool.stack[:_MAX_FRAMES]])) if tool.source else []


def _positions(page: Page) -> Iterator[Source]:
    """The most telling first, in case a page has more scripts than are fetched."""
    yield from (tool.source for tool in page.defined if tool.source)
    yield from (event.source for event in page.events if event.source)
    yield from (frame for tool in page.tools for frame in _frames(tool))


def _at(source: Source, place: Place | None) -> Source:
    return (
        replace(source, file=place.file, file_line=place.line, file_column=place.column) if place else source
    )


class _Search:
    """The work on one page."""

    def __init__(
        self, checkout: Checkout, written: Written, scripts: Mapping[str, Script], page_url: str
    ) -> None:
        self._checkout, self._scripts, self._page_url = checkout, scripts, page_url
        self._written = written
        self._traces: dict[Source, Trace] = {}
        self._deadline = time.thread_time() + _CPU_SECONDS_A_PAGE

    def tool(self, tool: Tool) -> Tool:
        if tool.source is None or time.thread_time() > self._deadline:
            return tool
        place, found = self._written.find(tool, [self._trace(frame) for frame in _frames(tool)])
        tool = replace(tool, source=_at(tool.source, place))
        return with_places(tool, found.texts) if found else tool

    def event(self, event: Event, tools: tuple[Tool, ...]) -> Event:
        if event.source is None or time.thread_time() > self._deadline:
            return event
        if event.type == "rejected":
            attempt = Tool(name=event.tool or "", description=event.description or "", source=event.source)
            return replace(event, source=self.tool(attempt).source)
        if event.type in ("registered", "changed") and event.version in range(len(tools)):
            written = tools[event.version or 0].source
            if written and replace(written, file=None, file_line=None, file_column=None) == event.source:
                return replace(event, source=written)
        return replace(event, source=_at(event.source, self._trace(event.source).place))

    def _trace(self, source: Source) -> Trace:
        if source not in self._traces:
            script, own_site = self._scripts.get(source.url, Script()), same_site(source.url, self._page_url)
            self._traces[source] = trace(self._checkout, source, script, own_site=own_site)
        return self._traces[source]
