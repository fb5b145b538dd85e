"""Joins the browser's account of each native registration with the in-page collector's.

The browser's `toolsAdded` comes first, from inside the call. The collector's `offer` follows at once, and if
the call fails, a `failed` later. Where the two disagree, the browser's word stands.
"""

import json
import time
from typing import NamedTuple

from webmcp_crawl.capture import limits
from webmcp_crawl.capture.channel import Channel, Report, stack_of
from webmcp_crawl.capture.documents import Document, Documents
from webmcp_crawl.capture.drafts import Drafts, caller, rejection
from webmcp_crawl.capture.forms import Forms
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.capture.sessions import Json, Session, Sessions
from webmcp_crawl.capture.shims import Shims
from webmcp_crawl.capture.timeline import Timeline
from webmcp_crawl.text.masking import shorten


class _Added(NamedTuple):
    document: Document
    tool: Json
    at: float


def _agree(tool: Json, offer: Json) -> bool:
    description, schema = offer.get("description", ""), offer.get("schema")
    if tool["name"] != offer.get("name"):
        return False
    if len(description) <= limits.TEXT and description != tool.get("description"):
        return False
    if "inputSchema" not in tool or (schema and len(schema) > limits.TEXT):
        return True
    # JavaScript has only floats, and the browser prints large ones in its own way.
    reported = json.loads(json.dumps(tool["inputSchema"]), parse_int=float)
    return bool(json.loads(schema or "null", parse_int=float) == reported)


class Registrations:
    def __init__(
        self, sessions: Sessions, documents: Documents, channel: Channel, timeline: Timeline, gaps: Gaps
    ) -> None:
        self._documents, self._timeline, self._gaps = documents, timeline, gaps
        self._drafts = Drafts(gaps)
        self._shims = Shims(channel, timeline, self._drafts)
        self.forms = Forms(sessions, documents, timeline)
        # What only the browser has told yet. By session: a frame can borrow another's registerTool.
        self._added: dict[Session, _Added] = {}
        # What only the collector has told, and when: mostly calls that are about to be rejected.
        self._offered: dict[tuple[Document, int], tuple[Report, float]] = {}
        sessions.require("WebMCP.enable")
        sessions.on("WebMCP.toolsAdded", self._browser_added)
        sessions.on("WebMCP.toolsRemoved", self._browser_removed)
        channel.on("offer", self._offer)
        channel.on("failed", self._failed)
        channel.on("aborted", self._aborted)

    def reconcile(self, document: Document, asked_at: float, *, calls_pending: bool) -> None:
        """A frame has answered a question, so whatever was half told before it was asked will stay so."""
        if (added := self._added.get(document.session)) and added.at < asked_at:
            self._give_up_on_offer(document.session)
        for key, (offer, at) in list(self._offered.items()):
            if offer.document is document and at < asked_at and not calls_pending:
                del self._offered[key]
                name = shorten(offer.facts.get("name", ""), 200)
                self._gaps.tampered(f"the in-page collector reported the tool {name} and the browser did not")

    def flush(self, document: Document | None = None) -> None:
        """Record what is still waiting for its other half, without blaming the page for the wait."""
        for session, added in list(self._added.items()):
            if document in (None, added.document):
                del self._added[session]
                self._record(added.document, added.tool, None)
        self._shims.flush(document)

    def _browser_added(self, session: Session, event: Json) -> None:
        for tool in event["tools"]:
            self._give_up_on_offer(session)
            document = self._documents.of_frame(session, tool["frameId"])
            if "backendNodeId" in tool:
                self.forms.register(
                    document, self._drafts.from_browser(document, tool, (), None), tool["backendNodeId"]
                )
            elif not tool.get("stackTrace") and (offer := self._take_earlier_offer(document, tool)):
                self._record(document, tool, offer.facts)
            else:
                self._added[session] = _Added(document, tool, time.monotonic())

    def _take_earlier_offer(self, document: Document, tool: Json) -> Report | None:
        """For a browser that registers after the call has returned, and so reports no stack."""
        for key, (offer, _) in self._offered.items():
            if offer.document is document and _agree(tool, offer.facts):
                return self._offered.pop(key)[0]
        return None

    def _give_up_on_offer(self, session: Session) -> None:
        if added := self._added.pop(session, None):
            name = added.tool["name"]
            self._gaps.tampered(f"the browser reported the tool {name} and the in-page collector did not")
            self._record(added.document, added.tool, None)

    def _browser_removed(self, session: Session, event: Json) -> None:
        self._give_up_on_offer(session)
        for tool in event["tools"]:
            self._timeline.remove((self._documents.of_frame(session, tool["frameId"]), tool["name"], True))

    def _offer(self, report: Report) -> None:
        added = self._added.pop(report.document.session, None)
        if added is None:
            self._offered[report.document, report.facts["id"]] = (report, time.monotonic())
        elif _agree(added.tool, report.facts):
            self._record(added.document, added.tool, report.facts)
        else:
            name = added.tool["name"]
            self._gaps.tampered(f"the in-page collector and the browser describe {name} differently")
            self._record(added.document, added.tool, None)

    def _failed(self, report: Report) -> None:
        offered = self._offered.pop((report.document, report.facts["id"]), None)
        if offered and (details := rejection(offered[0], report.facts["error"])):
            self._timeline.add("rejected", report.document, **details)

    def _aborted(self, report: Report) -> None:
        name, source = report.facts.get("name", ""), caller(report.document, report.stack)
        self._timeline.credit_removal(report.document, name, source)

    def _record(self, document: Document, reported: Json, offer: Json | None) -> None:
        tool = self._drafts.from_browser(document, reported, stack_of(reported.get("stackTrace")), offer)
        if not self._shims.merge(document, tool):
            self._timeline.register((document, tool.name, True), tool)
