"""Reading the code of one visit's page: while it is watched, and to the end after it has closed."""

import asyncio
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import urljoin

from webmcp_crawl.capture import limits
from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.framing import frame_ancestors
from webmcp_crawl.capture.handoffs import Handoffs
from webmcp_crawl.capture.loaded_code import loaded_code
from webmcp_crawl.capture.page_capture import PageCapture
from webmcp_crawl.capture.reach import with_transports
from webmcp_crawl.capture.resources import Resource
from webmcp_crawl.code.definitions import Definitions
from webmcp_crawl.code.gathering import CodeReader, DocumentCode, NoScript
from webmcp_crawl.code.registered import Hop, RegisteredHandlers
from webmcp_crawl.code.transport import allowed_origins, speaks_protocol
from webmcp_crawl.code.unreached import unreached
from webmcp_crawl.network.scripts import NotFetched, ScriptDownloads
from webmcp_crawl.records.handler import SELF, Handler
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.records.transport import Transport
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import origin_of

_COPY_SECONDS = 5.0
_MOST_UNREAD = 20


class _DocumentRead:
    def __init__(self, resources: Sequence[Resource], copy: asyncio.Task[DocumentCode]) -> None:
        self.resources, self.copy = resources, copy
        # With and without the further scripts.
        self.definitions: dict[tuple[str, ...], asyncio.Task[Definitions]] = {}
        self.registered: RegisteredHandlers | None = None
        self.handlers: dict[tuple[str, str, tuple[Hop, ...]], Handler] = {}


class PageCode:
    def __init__(
        self, reader: CodeReader, downloads: ScriptDownloads, listed: str, further: tuple[str, ...]
    ) -> None:
        """`further` are scripts to read with this page's, whether or not it names them."""
        self._reader, self._downloads, self._listed, self._further = reader, downloads, listed, further
        self._readings: dict[Document, _DocumentRead] = {}
        self._wanted: dict[str, Document] = {}
        self._routine: frozenset[str] = frozenset()
        self._handoffs: Handoffs | None = None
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
                self._wanted[document.id] = document
                self._reading(document, resources)
        # Later copies are made after tools were called, whose requests are not the page's routine.
        self._routine = self._routine if self._handoffs else capture.data_origins
        self._handoffs = capture.handoffs
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(capture.handoffs.locate(), _COPY_SECONDS)
        await asyncio.gather(*(self._readings[document].copy for document in self._wanted.values()))

    async def add_to(self, page: Page) -> Page:
        """The record with more tools, handlers and transports from the code. It needs no browser."""
        if page.status not in ("ok", "partial") and page.cause != "login":
            return page
        found: list[Tool] = []
        unread: list[str] = []
        transports: list[Transport] = []
        for document in self._wanted.values():
            defined = await self._all_defined(document)
            if page.frame(document.id) and speaks_protocol(defined.modules):
                transports.append(await self._transport(document, defined))
            if document.parent is None:
                self.routes = tuple(_route_urls(defined, document.url))
            known = [*_attempted(page, document), *(t for t in found if t.origin == document.origin)]
            for tool in unreached([*defined.tools, *defined.unnamed], known):
                found.append(
                    self._in_page(replace(tool, frame=document.id, origin=document.origin, active=False))
                )
            unread += (f"{shorten(each.url, 300)} {each.reason}" for each in defined.unread)
        kept, unread = _within_limits(found), list(dict.fromkeys(unread))
        if len(kept) < len(found):
            unread.insert(
                0, f"{len(found) - len(kept):,} more tools in the code are past the limits of a page"
            )
        if len(unread) > _MOST_UNREAD:
            unread[_MOST_UNREAD:] = [f"{len(unread) - _MOST_UNREAD:,} more scripts were not read"]
        tools = tuple([await self._with_handler(tool) for tool in page.tools])
        page = replace(page, tools=tools, code_searched=True, unreached=kept, unread_code=tuple(unread))
        # What --probe has confirmed stands.
        confirmed = {each.frame: each for each in page.transports if each.listed is not None}
        return with_transports(page, [confirmed.get(each.frame, each) for each in transports])

    async def _all_defined(self, document: Document) -> Definitions:
        further = self._further if document.parent is None else ()
        return await self._definitions(self._readings[document], further)

    async def _with_handler(self, tool: Tool) -> Tool:
        if tool.api == "declarative":
            return tool
        # A blank frame has no code of its own.
        alike = (each for each in self._wanted.values() if each.origin == tool.origin)
        document = self._wanted.get(tool.frame or "") or next(alike, None)
        if document is None or self._handoffs is None:
            return replace(tool, handler=tool.handler or Handler(unfollowed=("its code was not read",)))
        hops, known = self._handoffs.hops(tool), self._readings[document].handlers
        key = tool.name, tool.description, hops
        if key not in known:
            defined = await self._all_defined(document)
            known[key] = await self._reader.off_the_loop(
                lambda: self._registered(document, defined).of(tool, hops)
            )
        return self._in_page(replace(tool, handler=known[key]))

    def _in_page(self, tool: Tool) -> Tool:
        """The tool with what the visit tells of the origins in its code."""
        if tool.handler is None:
            return tool
        sends = (
            replace(each, origin=SELF)
            if each.origin == tool.origin
            else replace(each, routine=each.origin in self._routine)
            for each in tool.handler.sends
        )
        return replace(tool, handler=replace(tool.handler, sends=tuple(dict.fromkeys(sends))))

    def _registered(self, document: Document, defined: Definitions) -> RegisteredHandlers:
        reading = self._readings[document]
        reading.registered = reading.registered or RegisteredHandlers(defined, document.polyfills)
        return reading.registered

    async def _transport(self, document: Document, defined: Definitions) -> Transport:
        own = (each.headers for each in self._readings[document].resources if each.type == "Document")
        headers = next(own, None) if document.response_missed else document.headers
        setting = partial(allowed_origins, defined.modules, document.polyfill_options)
        return Transport(
            frame=document.id,
            allowed_origins=await self._reader.off_the_loop(setting) if document.polyfills else None,
            frame_ancestors=frame_ancestors(headers) if headers else None,
        )

    def cancel(self) -> None:
        for reading in self._readings.values():
            for task in (reading.copy, *reading.definitions.values()):
                task.cancel()

    def _reading(self, document: Document, resources: Sequence[Resource]) -> _DocumentRead:
        earlier = self._readings.get(document)
        if earlier is None or earlier.resources != resources:
            for task in earlier.definitions.values() if earlier else ():
                task.cancel()
            copy = asyncio.ensure_future(loaded_code(document, resources, _COPY_SECONDS))
            self._readings[document] = _DocumentRead(resources, copy)
        return self._readings[document]

    def _definitions(
        self, reading: _DocumentRead, further: tuple[str, ...] = ()
    ) -> asyncio.Task[Definitions]:
        if further not in reading.definitions:
            reading.definitions[further] = asyncio.ensure_future(self._read(reading, further))
        return reading.definitions[further]

    async def _read(self, reading: _DocumentRead, further: tuple[str, ...]) -> Definitions:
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
