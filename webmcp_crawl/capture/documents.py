"""Which document each frame shows."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from webmcp_crawl.capture import limits
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.capture.sessions import Json, ProtocolError, Session, Sessions
from webmcp_crawl.records.page import Frame, OriginTrial
from webmcp_crawl.text.masking import shorten
from webmcp_crawl.text.origins import OPAQUE, origin_of


@dataclass(slots=True, eq=False)
class Document:
    """One document in one frame, as far as it is known yet."""

    id: str
    session: Session
    frame_id: str
    parent: "Document | None"
    # The browser's name for the load that brought it, which its requests carry too.
    loader_id: str | None = None
    url: str = "about:blank"
    origin: str = OPAQUE
    mime_type: str = "text/html"
    # False for the empty document that a frame starts with.
    committed: bool = False
    # The browser's error page for this URL.
    unreachable: bool = False
    active: bool = True
    # It registered or listed something.
    eventful: bool = False
    problem: str | None = None
    loaded_at: float = 0.0
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    response_missed: bool = False
    attributes: dict[str, str] = field(default_factory=dict)
    # Its markup or one of its scripts mentions WebMCP.
    mentions_api: bool = False
    origin_trial: OriginTrial | None = None
    # From the in-page collector.
    control: str | None = None
    hello: Json = field(default_factory=dict)
    reports: int = 0
    uses_api: bool = False
    polyfills: list[str] = field(default_factory=list)
    # What `@mcp-b/global` would have read as its options when a `modelContext` was last installed.
    polyfill_options: object = None
    _world: int | None = None

    def record(self) -> Frame:
        return Frame(
            id=self.id,
            parent=self.parent.id if self.parent else None,
            url=self.url,
            origin=self.origin,
            inspected=self.problem is None,
            reason=self.problem,
            active=self.active,
            allow=self.attributes.get("allow"),
            sandbox=self.attributes.get("sandbox"),
            permissions_policy=self.headers.get("permissions-policy") or self._applied_policy(),
            tools_allowed=self.hello.get("allowed"),
            secure_context=self.hello.get("secure"),
            origin_isolated=self.hello.get("isolated"),
            uses_api=self.uses_api,
            polyfills=tuple(self.polyfills),
        )

    @property
    def http_status(self) -> int | None:
        return self.status or (self.hello.get("status") if self.response_missed else None) or None

    def _applied_policy(self) -> str | None:
        """The `tools` directive of a header that was not seen, where it names more than the default."""
        allowlist = self.hello.get("allowlist") if self.response_missed else None
        if not allowlist or allowlist == [self.origin]:
            return None
        members = ("self" if origin == self.origin else f'"{origin}"' for origin in allowlist)
        return "tools=*" if "*" in allowlist else f"tools=({' '.join(members)})"

    async def command(self, method: str, *arguments: object) -> Any:
        """Call a method of the in-page collector."""
        declaration = f"function (a, b, c) {{ return this.{method}(a, b, c); }}"
        return await self._call(declaration, arguments, objectId=self.control)

    async def read(self, function: str, *arguments: object, node: int | None = None) -> Any:
        """Run a function, on a node if given, in a world whose built-ins the page cannot have touched."""
        if self._world is None:
            world = await self.session.send("Page.createIsolatedWorld", frameId=self.frame_id)
            self._world = world["executionContextId"]
        if node is None:
            return await self._call(function, arguments, executionContextId=self._world)
        found = await self.session.send("DOM.resolveNode", backendNodeId=node, executionContextId=self._world)
        return await self._call(function, arguments, objectId=found["object"].get("objectId"))

    async def listeners(self) -> list[str]:
        """The type of each event listener on the window and the document."""

        async def on(name: str) -> list[Json]:
            call = {"functionDeclaration": f"() => {name}", "objectId": self.control}
            target = (await self.session.send("Runtime.callFunctionOn", **call))["result"]["objectId"]
            return list(
                (await self.session.send("DOMDebugger.getEventListeners", objectId=target))["listeners"]
            )

        found = await asyncio.gather(on("window"), on("document"))
        return [listener["type"] for listeners in found for listener in listeners]

    async def _call(self, function: str, arguments: tuple[object, ...], **receiver: object) -> Any:
        answer = await self.session.send(
            "Runtime.callFunctionOn",
            functionDeclaration=function,
            arguments=[{"value": argument} for argument in arguments],
            returnByValue=True,
            awaitPromise=True,
            **receiver,
        )
        if failure := answer.get("exceptionDetails"):
            raise ScriptError(shorten(failure.get("exception", {}).get("description", ""), 200))
        return answer["result"].get("value")


class ScriptError(ProtocolError):
    """The collector's own script threw."""


class Documents:
    """Follows frames as they appear, navigate, move between processes and go."""

    def __init__(self, sessions: Sessions, gaps: Gaps) -> None:
        self._sessions, self._gaps = sessions, gaps
        self.all: list[Document] = []
        self.top: Document | None = None
        # Frames that are loading, and since when; frames that will navigate, and when.
        self.loading: dict[str, float] = {}
        self.scheduled: dict[str, float] = {}
        # The loading frames whose next document has not arrived.
        self.navigating: set[str] = set()
        # Counts every change of these, so that waiting can tell that none happened.
        self.changes = 0
        self.on_change: Callable[[], None] = lambda: None
        self.on_commit: Callable[[Document], None] = lambda _: None
        self.on_leave: Callable[[Document], None] = lambda _: None
        self.wake_lazy_frames = False
        self._shown: dict[str, Document] = {}
        # An old document's last words can arrive on its session after the new one's first on another.
        self._by_session: dict[tuple[Session, str], Document] = {}
        self._contexts: dict[tuple[Session, int], str] = {}
        self._top_documents = 0
        sessions.require("Page.enable")
        sessions.on("Page.frameAttached", self._attached)
        sessions.on("Page.frameNavigated", self._navigated)
        sessions.on("Page.frameDetached", self._detached)
        sessions.on("Page.frameStartedLoading", self._started)
        sessions.on("Page.frameStoppedLoading", self._stopped)
        sessions.on("Page.frameScheduledNavigation", self._scheduled)
        sessions.on("Runtime.executionContextCreated", self._context_created)
        sessions.on("Inspector.targetCrashed", self._crashed)

    def of_frame(self, session: Session, frame_id: str) -> Document:
        """The frame's document. A frame that nobody announced gets one, so that nothing is dropped."""
        known = self._by_session.get((session, frame_id))
        return known or self._add(
            session, frame_id, None if frame_id == self._sessions.root.target else self.top
        )

    def of_context(self, session: Session, context: int) -> Document | None:
        frame_id = self._contexts.get((session, context))
        return self.of_frame(session, frame_id) if frame_id else None

    def active(self) -> list[Document]:
        return [document for document in self._shown.values() if not document.unreachable]

    def just_loading(self, document: Document) -> bool:
        """Whether the document is loading, or was a moment ago: work that it queued may still be running."""
        return document.frame_id in self.loading or time.monotonic() - document.loaded_at < 1

    def shown(self, frame_id: str) -> Document | None:
        return self._shown.get(frame_id)

    def recorded(self) -> list[Document]:
        """All but error pages, and the empty documents that frames only passed through."""
        kept = {
            document
            for document in self.all
            if document.eventful
            or document.problem
            or (not document.unreachable and (document.committed or (document.active and document.parent)))
        }
        for document in reversed(self.all):
            if document in kept and document.parent:
                kept.add(document.parent)
        return [document for document in self.all if document in kept]

    def _add(self, session: Session, frame_id: str, parent: Document | None) -> Document:
        earlier = self._shown.get(frame_id)
        if earlier:
            self._leave(earlier)
        # A frame's empty first document usually leaves no record, so the next one takes its number.
        unused = (
            earlier is not None and not (earlier.committed or earlier.eventful) and self._childless(earlier)
        )
        name = earlier.id if earlier and unused else f"f{len(self.all)}"
        document = Document(name, session, frame_id, parent, origin=parent.origin if parent else OPAQUE)
        if earlier and unused:
            document.attributes = earlier.attributes
            self.all[self.all.index(earlier)] = document
        else:
            self.all.append(document)
        self._shown[frame_id] = self._by_session[session, frame_id] = document
        if parent is None:
            self.top = document
        if len(self._shown if not self._sessions.budgeted else self.all) > limits.FRAMES:
            self._gaps.end("limit", f"more than {limits.FRAMES} frames")
        self._changed()
        return document

    def _childless(self, document: Document) -> bool:
        return not any(other.parent is document for other in self.all)

    def _leave(self, document: Document) -> None:
        for child in [other for other in self._shown.values() if other.parent is document]:
            self._leave(child)
            self.loading.pop(child.frame_id, None)
        document.active = False
        self._shown.pop(document.frame_id, None)
        self.scheduled.pop(document.frame_id, None)
        self.on_leave(document)

    def _changed(self) -> None:
        self.changes += 1
        self.on_change()

    def _attached(self, session: Session, event: Json) -> None:
        if event["frameId"] not in self._shown:
            document = self._add(session, event["frameId"], self._shown.get(event["parentFrameId"], self.top))
            self._sessions.spawn(self._read_element(document))

    def _navigated(self, session: Session, event: Json) -> None:
        frame = event["frame"]
        parent = self._shown.get(frame["parentId"], self.top) if "parentId" in frame else None
        earlier = self._shown.get(frame["id"])
        document = self._add(session, frame["id"], parent)
        document.committed, document.loader_id = True, frame["loaderId"]
        self.navigating.discard(frame["id"])
        document.unreachable = "unreachableUrl" in frame
        document.url = shorten(frame.get("unreachableUrl") or frame["url"], 4000)
        document.mime_type = frame["mimeType"]
        if not document.url.startswith("about:"):
            document.origin = origin_of(frame["securityOrigin"])
        if (
            earlier
            and earlier.session is session
            and not earlier.committed
            and earlier.origin == document.origin
        ):
            # A first navigation within the origin keeps the window, and with it the running collector.
            document.control, document.hello, document.reports = (
                earlier.control,
                earlier.hello,
                earlier.reports,
            )
        if parent is None:
            self._top_documents += 1
            if self._sessions.budgeted and self._top_documents > limits.TOP_DOCUMENTS:
                self._gaps.end("redirect-loop", f"the page navigated more than {limits.TOP_DOCUMENTS} times")
        elif not document.attributes or (earlier and earlier.committed):
            self._sessions.spawn(self._read_element(document))
        self.on_commit(document)

    def _detached(self, _: Session, event: Json) -> None:
        document = self._shown.get(event["frameId"])
        # `swap` moves the frame to another process, whose session announces the next document.
        if document and event.get("reason") != "swap":
            self._leave(document)
            self.loading.pop(event["frameId"], None)
            self._changed()

    def _started(self, _: Session, event: Json) -> None:
        self.loading.setdefault(event["frameId"], time.monotonic())
        self.navigating.add(event["frameId"])
        self.scheduled.pop(event["frameId"], None)
        self._changed()

    def _stopped(self, _: Session, event: Json) -> None:
        self.loading.pop(event["frameId"], None)
        self.navigating.discard(event["frameId"])
        if document := self._shown.get(event["frameId"]):
            document.loaded_at = document.loaded_at or time.monotonic()
        self._changed()

    def _scheduled(self, _: Session, event: Json) -> None:
        document = self._shown.get(event["frameId"])
        # A page that refreshes itself now and then has nothing new to show.
        if document and event["reason"] in ("metaTagRefresh", "httpHeaderRefresh"):
            if event["url"] != document.url or event["delay"] < 1:
                self.scheduled[event["frameId"]] = time.monotonic() + event["delay"]
            self._changed()

    def _context_created(self, session: Session, event: Json) -> None:
        context = event["context"]
        if context.get("auxData", {}).get("isDefault"):
            frame_id = self._contexts[session, context["id"]] = context["auxData"]["frameId"]
            document = self.of_frame(session, frame_id)
            document.origin = origin_of(context["origin"])
            document.control, document.reports = None, 0

    def _crashed(self, session: Session, _: Json) -> None:
        for document in self.active():
            if document.session is session:
                document.problem = "its renderer crashed or ran out of memory"
                self.loading.pop(document.frame_id, None)
        session.close()
        if session.parent is None:
            self._gaps.end("crash", "the page's renderer crashed or ran out of memory")
        self._changed()

    async def _read_element(self, document: Document) -> None:
        if document.parent is None:
            return
        session = document.parent.session
        owner = await session.send("DOM.getFrameOwner", frameId=document.frame_id)
        node = await session.send("DOM.describeNode", backendNodeId=owner["backendNodeId"])
        flat = node["node"].get("attributes", [])
        pairs = zip(flat[::2], flat[1::2], strict=True)
        wanted = {
            name: shorten(value, 4000)
            for name, value in pairs
            if name in ("allow", "sandbox", "loading", "src")
        }
        document.attributes.clear()
        document.attributes.update(wanted or {"src": ""})
        if self.wake_lazy_frames and wanted.get("loading", "").lower() == "lazy":
            await document.parent.read("function () { this.loading = 'eager'; }", node=owner["backendNodeId"])
            self._changed()
