"""What a page's documents request: what is still loading, and which of it mentions WebMCP."""

import base64
import contextlib
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import regex

from webmcp_crawl.capture import limits
from webmcp_crawl.capture.documents import Document, Documents
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.capture.sessions import Json, ProtocolError, Session, Sessions
from webmcp_crawl.code import signs
from webmcp_crawl.text.origins import origin_of, same_site

DATA = ("XHR", "Fetch")
# The other types never end, as a video does not, or nothing waits for them, as for a beacon.
_FOLLOWED = ("Document", "Script", *DATA, "Image", "Font", "Stylesheet")
# An address that is asked for more often than this is being polled.
_MOST_REPEATS = 8
# A body of fewer bytes is copied out and searched here, which costs less than asking about it several times.
_SMALL = 32_000


@dataclass(slots=True, eq=False)
class Resource:
    """One request. `type` is the browser's word for it, such as `Script`."""

    id: str
    session: Session
    frame_id: str
    loader_id: str
    # Where it was asked for, and where it came from after any redirect.
    requested: str
    url: str
    type: str
    # The HTML parser asked for it, and no script did.
    in_markup: bool
    # The module, or the document of an inline module, that has an `import` statement for it.
    importer: str | None
    # Modules are always requested with CORS, and classic scripts only if their element says so.
    cors: bool
    repeated: bool
    status: int | None = None
    mime_type: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    error: str | None = None
    # Its code names the API.
    names_api: bool = False
    # It is a script, and what came is a web page.
    came_as_html: bool = False
    # The bytes that it took to transfer.
    size: float = 0
    _text: str | None = None

    @property
    def is_markup(self) -> bool:
        return self.type != "Script" and "html" in self.mime_type

    @property
    def is_code(self) -> bool:
        """Whether it is a script or markup, also where the page fetched one as data."""
        return self.type == "Script" or self.is_markup or "script" in self.mime_type

    async def text(self) -> str:
        """The body as the browser kept it; nothing is requested again. Raises ProtocolError."""
        if self._text is not None:
            return self._text
        answer = await self.session.send("Network.getResponseBody", requestId=self.id)
        body: str = answer["body"]
        text = base64.b64decode(body).decode(errors="replace") if answer["base64Encoded"] else body
        if len(text) < 8 * _SMALL:
            self._text = text
        return text

    async def contains(self, pattern: str, *, case: bool) -> bool:
        """The browser searches a large body, so megabytes of script need not be copied out of it."""
        if 0 < self.size < _SMALL:
            text = await self.text()
            return regex.search(pattern, text if case else text.lower()) is not None
        query = {"requestId": self.id, "query": pattern, "isRegex": True, "caseSensitive": case}
        return bool((await self.session.send("Network.searchInResponseBody", **query))["result"])


class Resources:
    def __init__(self, sessions: Sessions, documents: Documents, gaps: Gaps) -> None:
        self._sessions, self._documents, self._gaps = sessions, documents, gaps
        self._open: dict[str, Resource] = {}
        self._code: list[Resource] = []
        self._requests: Counter[str] = Counter()
        self._searched_for_loading: set[Resource] = set()
        self._loads_code = False
        self.searching = 0
        # Where the page's own code has asked for data.
        self.data_origins: set[str] = set()
        # When a request that is no poll last began or ended.
        self.active_at = 0.0
        # When the last new script came that is the site's own or mentions WebMCP; and any other's.
        self.own_code_at = self.other_code_at = 0.0
        self.on_change: Callable[[], None] = lambda: None
        sessions.require("Network.enable", maxPostDataSize=1)
        sessions.on("Network.requestWillBeSent", self._requested)
        sessions.on("Network.responseReceived", self._answered)
        sessions.on("Network.loadingFinished", self._ended)
        sessions.on("Network.loadingFailed", self._ended)

    def document_of(self, resource: Resource) -> Document | None:
        """The document that asked for it, if that is still shown."""
        document = self._documents.shown(resource.frame_id)
        return document if document and document.loader_id in (None, resource.loader_id) else None

    def loading(self) -> list[Resource]:
        """Without documents, whose loads the frames report."""
        return [each for each in self._open.values() if each.type != "Document" and self.document_of(each)]

    def code(self) -> list[Resource]:
        """The scripts and markup of the documents that are shown, failed scripts included."""
        return [each for each in self._code if self.document_of(each)]

    async def can_load_code(self) -> bool:
        """Whether any code of the page has a way to bring in more."""
        for resource in reversed(self.code()):
            if self._loads_code:
                break
            if resource not in self._searched_for_loading and not resource.error:
                self._searched_for_loading.add(resource)
                try:
                    self._loads_code = await resource.contains(signs.LOADS_CODE, case=True)
                except ProtocolError:
                    self._loads_code = True
        return self._loads_code

    def forget_left_documents(self) -> None:
        """A tab that someone uses goes through any number of documents."""
        self._code = self.code()
        self._open = {
            key: each for key, each in self._open.items() if each.type == "Document" or self.document_of(each)
        }
        self._requests.clear()
        self._searched_for_loading.clear()

    def _requested(self, session: Session, event: Json) -> None:
        # A worker's script has no loader, and its end is reported to the worker alone.
        if event.get("type") not in _FOLLOWED or not event["loaderId"] or event["requestId"] in self._open:
            return
        request, initiator = event["request"], event["initiator"]
        address = request["url"][:2000].partition("?")[0]
        self._requests[address] += 1
        if event["type"] in DATA and self._requests[address] == 1:
            self.data_origins.add(origin_of(address))
        resource = self._open[event["requestId"]] = Resource(
            id=event["requestId"],
            session=session,
            frame_id=event.get("frameId", ""),
            loader_id=event["loaderId"],
            requested=request["url"],
            url=request["url"],
            type=event["type"],
            in_markup=initiator["type"] == "parser",
            importer=initiator.get("url") if initiator["type"] == "script" else None,
            cors="Origin" in request["headers"],
            repeated=self._requests[address] > _MOST_REPEATS,
        )
        self._note_activity(resource)

    def _answered(self, _: Session, event: Json) -> None:
        if resource := self._open.get(event["requestId"]):
            response = event["response"]
            resource.status, resource.mime_type = response["status"], response["mimeType"]
            if resource.is_code:
                resource.url = response["url"] if response["url"].startswith("http") else resource.url
                resource.headers = {name.lower(): value for name, value in response["headers"].items()}

    def _ended(self, session: Session, event: Json) -> None:
        if (resource := self._open.pop(event["requestId"], None)) is None:
            return
        # A cross-site frame's document is requested in its parent's process, and arrives in its own.
        resource.session, resource.size = session, event.get("encodedDataLength", 0)
        if "errorText" in event:
            blocked = event.get("blockedReason") or event.get("corsErrorStatus", {}).get("corsError")
            resource.error = f"blocked by the browser: {blocked}" if blocked else event["errorText"]
        self._note_activity(resource)
        if resource.is_code and (resource.type == "Script" or not (resource.error or resource.repeated)):
            if len(self._code) >= limits.SCRIPTS:
                self._gaps.add("limit", f"more than {limits.SCRIPTS:,} scripts")
                return
            self._code.append(resource)
            if not resource.error:
                self.searching += 1
                self._sessions.spawn(self._search(resource))

    def _note_activity(self, resource: Resource) -> None:
        if not resource.repeated:
            self.active_at = time.monotonic()
            self.on_change()

    async def _search(self, resource: Resource) -> None:
        arrived, mentions = time.monotonic(), True  # What cannot be searched may hold a sign.
        try:
            with contextlib.suppress(ProtocolError):
                mentions = await resource.contains(signs.MENTION, case=False)
                maybe_html = resource.type == "Script" and "html" in resource.mime_type
                if mentions or maybe_html:
                    text = await resource.text()
                    resource.came_as_html = maybe_html and text.lstrip().startswith("<")
                    resource.names_api = signs.names_api(text, markup=resource.is_markup)
            if document := self.document_of(resource):
                document.mentions_api |= mentions
                self._note_arrival(resource, document, mentions, arrived)
        finally:
            self.searching -= 1
            self.on_change()

    def _note_arrival(self, resource: Resource, document: Document, mentions: bool, at: float) -> None:
        first = self._requests[resource.url[:2000].partition("?")[0]] <= 1
        if first and (mentions or same_site(resource.url, (self._documents.top or document).url)):
            self.own_code_at = at
        elif first:
            self.other_code_at = at
