"""Declarative tools: the form behind each, and the browser's audits of forms."""

import asyncio
import json
from dataclasses import replace

from webmcp_crawl.capture.documents import Document, Documents
from webmcp_crawl.capture.drafts import STRING
from webmcp_crawl.capture.scripts import script
from webmcp_crawl.capture.sessions import Json, ProtocolError, Session, Sessions
from webmcp_crawl.capture.timeline import Slot, Timeline
from webmcp_crawl.code.forms import autosubmit_texts
from webmcp_crawl.records.page import FormIssue
from webmcp_crawl.records.tool import Form, FormField, Tool

_MAX_ISSUES = 200


def _only_grew(earlier: Tool, tool: Tool) -> bool:
    """Whether the new version has every word of the old, so that replacing it hides nothing."""
    as_registered = replace(earlier, input_schema=None, title=None, form=None, annotation_texts={})
    # A page may finish its form with a script. The rules judge `autosubmit` on the version that stays.
    hints = {
        name: on
        for name, on in tool.annotations.items()
        if name in earlier.annotations or name != "autosubmit"
    }
    if as_registered != replace(tool, input_schema=None, annotations=hints):
        return False
    old, new = (set(STRING.findall(json.dumps(version.input_schema))) for version in (earlier, tool))
    return old <= new


class Forms:
    def __init__(self, sessions: Sessions, documents: Documents, timeline: Timeline) -> None:
        self._sessions, self._documents, self._timeline = sessions, documents, timeline
        self._reading: set[asyncio.Task[None]] = set()
        # The latest version of each form, and its node.
        self._shown: dict[Slot, tuple[int, int]] = {}
        self._audited: set[Session] = set()
        self._faults: dict[tuple[Session, int, str], None] = {}
        sessions.on("Audits.issueAdded", self._issue)

    def register(self, document: Document, tool: Tool, node: int) -> None:
        slot = (document, tool.name, True)
        version = self._timeline.latest(slot)
        # The browser registers a form while it is still parsing it, and again as its fields arrive.
        parsing = self._documents.just_loading(document)
        if version is not None and parsing and _only_grew(self._timeline.tool(version), tool):
            self._timeline.supersede(slot, version, tool)
        else:
            version = self._timeline.register(slot, tool)
        if version is not None:
            self._shown[slot] = version, node
            self._start_reading(document, version, node)

    def _start_reading(self, document: Document, version: int, node: int) -> None:
        task = self._sessions.spawn(self._read(document, version, node))
        self._reading.add(task)
        task.add_done_callback(self._reading.discard)

    async def issues(self) -> tuple[FormIssue, ...]:
        """Finish reading the forms, and return the faults that they still have."""
        # A button that comes or changes later does not make the browser register the form again.
        for slot, (version, node) in self._shown.items():
            if self._timeline.active(slot) == version:
                self._start_reading(slot[0], version, node)
        if self._reading:
            await asyncio.wait(self._reading)
        # Enabled late: it replays what it found, and real pages raise a stream of other issues meanwhile.
        fresh = [session for session in self._sessions.all() if session not in self._audited]
        self._audited.update(fresh)
        await asyncio.gather(*(session.send("Audits.enable") for session in fresh), return_exceptions=True)
        found = await asyncio.gather(*(self._describe(*fault) for fault in list(self._faults)))
        return tuple(dict.fromkeys(issue for issue in found if issue))

    async def _read(self, document: Document, version: int, node: int) -> None:
        if facts := await document.read(script("capture/read_form"), node=node):
            fields = tuple(FormField(**field) for field in facts["fields"])
            form = Form(action=facts["action"], method=facts["method"], submitter_read=True, fields=fields)
            texts = autosubmit_texts(facts.get("autosubmit"))
            self._timeline.amend(version, form=form, title=facts.get("title") or None, annotation_texts=texts)

    def _issue(self, session: Session, event: Json) -> None:
        details = event["issue"]["details"].get("genericIssueDetails", {})
        kind, node = details.get("errorType", ""), details.get("violatingNodeId")
        if kind.startswith("FormModelContext") and node and len(self._faults) < _MAX_ISSUES:
            self._faults[session, node, kind] = None

    async def _describe(self, session: Session, node: int, kind: str) -> FormIssue | None:
        # The issue does not name its frame, so each frame of the process is asked whether it has the node.
        for document in self._documents.active():
            if document.session is not session:
                continue
            try:
                if not await document.read(
                    "function () { return this.ownerDocument === document; }", node=node
                ):
                    continue
                facts = await document.read(script("capture/read_form"), node=node)
            except ProtocolError:
                continue
            # A script that sets the attributes one by one raises an issue that is gone a line later.
            mended = {
                "FormModelContextMissingToolName": "name",
                "FormModelContextMissingToolDescription": "described",
            }
            if facts and not facts.get(mended.get(kind)):
                return FormIssue(kind=kind, frame=document.id, tool=facts.get("name"), field=facts["control"])
        return None
