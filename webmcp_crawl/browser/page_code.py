"""Reading the code of one visit's page: while it is watched, and to the end after it has closed."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import urljoin

from webmcp_crawl.capture import limits
from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.loaded_code import loaded_code
from webmcp_crawl.capture.page_capture import PageCapture
from webmcp_crawl.capture.resources import Resource
from webmcp_crawl.code.definitions import Definitions
from webmcp_crawl.code.gathering import CodeReader, DocumentCode, NoScript
from webmcp_crawl.code.unreached import unreached
from webmcp_crawl.network.scripts import NotFetched, ScriptDownloads
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import origin_of

_COPY_SECONDS = 5.0
_MOST_UNREAD = 20


class _DocumentRead:
    def __init__(self, resources: Sequence[Resource], copy: asyncio.Task[DocumentCode]) -> None:
        self.resources, self.copy = resources, copy
        self.definitions: asyncio.Task[Definitions] | None = None


class PageCode:
    def __init__(
        self, reader: CodeReader, downloads: ScriptDownloads, listed: str, further: tuple[str, ...]
    ) -> None:
        """`further` are scripts to read with this page's, whether or not it names them."""
        self._reader, self._downloads, self._listed, self._further = reader, downloads, listed, further
        self._readings: dict[Document, _DocumentRead] = {}
        self._wanted: list[Document] = []
        # The URLs of the routes that the top document's router defines.
        self.routes: tuple[str, ...] = ()

    async def all_seen(self, capture: PageCapture) -> bool:
        """Whether the code of every frame can register nothing but the tools that it has registered."""
        for document, resources in capture.code().items():
            defined = await asyncio.shield(self._definitions(self._reading(document, resources)))
            seen = [tool for tool in capture.tools() if tool.frame == document.id]
            if not defined.accounted or _texts(defined.tools) != _texts(seen):
                return False
        return True

    async def copy(self, capture: PageCapture, *, always: bool = False) -> None:
        """Take what is left to read out of the browser. Frames that cannot have tools are left out."""
        if not (always or capture.has_sign or self._further) or (top := capture.top) is None:
            return
        for document, resources in capture.code().items():
            may_register = document.origin == top.origin or document.hello.get("allowed")
            if (resources or document is top) and (may_register or document.mentions_api):
                self._wanted.append(document)
                self._reading(document, resources)
        await asyncio.gather(*(self._readings[document].copy for document in self._wanted))

    async def add_to(self, page: Page) -> Page:
        """The record with the tools that only the code shows. The browser is no longer needed."""
        if page.status not in ("ok", "partial") and page.cause != "login":
            return page
        found: list[Tool] = []
        unread: list[str] = []
        for document in self._wanted:
            reading = self._readings[document]
            if document.parent is None and self._further:
                defined = await self._read(reading, self._further)
            else:
                defined = await self._definitions(reading)
            if document.parent is None:
                self.routes = tuple(_route_urls(defined, document.url))
            known = [*_attempted(page, document), *(t for t in found if t.origin == document.origin)]
            for tool in unreached([*defined.tools, *defined.unnamed], known):
                found.append(replace(tool, frame=document.id, origin=document.origin, active=False))
            unread += (f"{shorten(each.url, 300)} {each.reason}" for each in defined.unread)
        kept, unread = _within_limits(found), list(dict.fromkeys(unread))
        if len(kept) < len(found):
            unread.insert(
                0, f"{len(found) - len(kept):,} more tools in the code are past the limits of a page"
            )
        if len(unread) > _MOST_UNREAD:
            unread[_MOST_UNREAD:] = [f"{len(unread) - _MOST_UNREAD:,} more scripts were not read"]
        return replace(page, code_searched=True, unreached=kept, unread_code=tuple(unread))

    def cancel(self) -> None:
        for reading in self._readings.values():
            for task in filter(None, (reading.copy, reading.definitions)):
                task.cancel()

    def _reading(self, document: Document, resources: Sequence[Resource]) -> _DocumentRead:
        earlier = self._readings.get(document)
        if earlier is None or earlier.resources != resources:
            if earlier and earlier.definitions:
                earlier.definitions.cancel()
            copy = asyncio.ensure_future(loaded_code(document, resources, _COPY_SECONDS))
            self._readings[document] = _DocumentRead(resources, copy)
        return self._readings[document]

    def _definitions(self, reading: _DocumentRead) -> asyncio.Task[Definitions]:
        reading.definitions = reading.definitions or asyncio.ensure_future(self._read(reading))
        return reading.definitions

    async def _read(self, reading: _DocumentRead, further: tuple[str, ...] = ()) -> Definitions:
        code = replace(await reading.copy, further=further)
        return await self._reader.read(code, self._fetch, origin_of(self._listed))

    async def _fetch(self, url: str) -> bytes | NoScript:
        if not url.startswith(("http://", "https://")):
            return NoScript("was not kept by the browser")
        try:
            return await self._downloads.get(url, self._listed)
        except NotFetched as error:
            # Storage buckets answer 403 for a file that they do not have.
            return NoScript(str(error), absent=error.status in (403, 404, 410))


def _texts(tools: Iterable[Tool]) -> list[tuple[str, str]]:
    return sorted((tool.name, tool.description.strip()) for tool in tools)


def _attempted(page: Page, document: Document) -> list[Tool]:
    """Frames of one origin often share a script, and a tool that the browser refused has been reached too."""
    seen = [tool for tool in page.tools if tool.origin == document.origin or tool.frame == document.id]
    refused = (event for event in page.events if event.type == "rejected" and event.frame == document.id)
    return seen + [Tool(name=event.tool or "", description=event.description or "") for event in refused]


def _route_urls(defined: Definitions, url: str) -> Iterator[str]:
    for route in defined.routes:
        if defined.hash_routes:
            yield url.partition("#")[0] + ("" if route == "/" else f"#{route}")
        else:
            yield urljoin(url, defined.basename + route)


def _within_limits(tools: Sequence[Tool]) -> tuple[Tool, ...]:
    room = limits.PAGE_TEXT
    for count, tool in enumerate(tools):
        room -= len(repr(tool))
        if room < 0 or count == limits.TOOLS:
            return tuple(tools[:count])
    return tuple(tools)
