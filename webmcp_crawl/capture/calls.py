"""Calls of a page's tools: those that anyone makes, and making one. A plain scan makes none."""

import asyncio
import contextlib
import itertools
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from webmcp_crawl.capture.channel import Channel, Report
from webmcp_crawl.capture.documents import Document, Documents
from webmcp_crawl.capture.sessions import Json, ProtocolError, Session, Sessions
from webmcp_crawl.capture.timeline import Timeline
from webmcp_crawl.text.masking import shorten


@dataclass(frozen=True, slots=True)
class CallResult:
    status: Literal["completed", "error", "cancelled", "timeout"]
    output: Any = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Call:
    """A finished call."""

    frame: str
    tool: str
    version: int | None
    arguments: Any
    result: CallResult
    duration_ms: int


def _parsed(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError):
        return text


def _shim_result(facts: Json) -> CallResult:
    if "error" in facts:
        return CallResult("error", error=facts["error"])
    return CallResult("completed", _parsed(facts.get("output")))


class Calls:
    def __init__(
        self, sessions: Sessions, documents: Documents, channel: Channel, timeline: Timeline
    ) -> None:
        self._documents, self._timeline = documents, timeline
        self.on_call: Callable[[Call], None] | None = None
        self._running: dict[object, Callable[[CallResult], None]] = {}
        # The answer to a call can overtake the browser's reply with its id, so results wait here.
        self._results: dict[str, asyncio.Future[CallResult]] = {}
        self._invoking = 0
        self._ids = itertools.count(1)
        self._names: dict[object, str] = {}
        sessions.on("WebMCP.toolsAdded", self._added)
        sessions.on("WebMCP.toolInvoked", self._invoked)
        sessions.on("WebMCP.toolResponded", self._responded)
        channel.on("calling", self._calling)
        channel.on("answered", self._answered)

    async def invoke(self, version: int, arguments: Any, seconds: float) -> CallResult:
        tool, document = self._timeline.tool(version), self._timeline.owners[version]
        native = tool.provider == "native"
        if self._timeline.active((document, tool.name, native)) != version:
            return CallResult("error", error="The tool has been removed or changed.")
        try:
            call = self._invoke_native if native else self._invoke_shim
            return await call(document, tool.name, arguments, seconds)
        except ProtocolError as error:
            return CallResult("error", error=str(error))

    async def _invoke_native(
        self, document: Document, name: str, arguments: Any, seconds: float
    ) -> CallResult:
        session, invocation = document.session, None
        self._invoking += 1
        try:
            async with asyncio.timeout(seconds):
                started = await session.send(
                    "WebMCP.invokeTool", frameId=document.frame_id, toolName=name, input=arguments
                )
                invocation = started["invocationId"]
                return await asyncio.shield(self._result(invocation))
        except (TimeoutError, asyncio.CancelledError) as stop:
            if invocation:
                with contextlib.suppress(ProtocolError, TimeoutError):
                    await asyncio.wait_for(
                        session.send("WebMCP.cancelInvocation", invocationId=invocation), 2
                    )
            if isinstance(stop, asyncio.CancelledError):
                raise
            return CallResult("timeout", error=f"No result within {seconds:g} s; the call was cancelled.")
        finally:
            self._invoking -= 1
            if not self._invoking:
                self._results.clear()

    async def _invoke_shim(self, document: Document, name: str, arguments: Any, seconds: float) -> CallResult:
        number, text = next(self._ids), json.dumps(arguments)
        finish = self._start(document, name, False, text)
        result = CallResult("cancelled")
        try:
            answer = await asyncio.wait_for(document.command("call", number, name, text), seconds)
            result = _shim_result(json.loads(answer))
        except TimeoutError:
            result = CallResult("timeout", error=f"No result within {seconds:g} s; the call was cancelled.")
        finally:
            if result.status in ("timeout", "cancelled"):
                with contextlib.suppress(ProtocolError, TimeoutError):
                    await asyncio.wait_for(document.command("cancel", number), 2)
            finish(result)
        return result

    def _result(self, invocation: str) -> asyncio.Future[CallResult]:
        return self._results.setdefault(invocation, asyncio.get_running_loop().create_future())

    def _start(
        self, document: Document, name: str, native: bool, text: str | None
    ) -> Callable[[CallResult], None]:
        version, started = self._timeline.latest((document, name, native)), time.monotonic()
        self._timeline.add("called", document, tool=shorten(name, 1000), version=version)

        def finish(result: CallResult) -> None:
            if self.on_call:
                duration = round((time.monotonic() - started) * 1000)
                self.on_call(Call(document.id, name, version, _parsed(text), result, duration))

        return finish

    def _added(self, session: Session, event: Json) -> None:
        """From Chromium 161 a tool has an id, and a call may be reported by that alone."""
        self._names.update((tool["toolId"], tool["name"]) for tool in event["tools"] if "toolId" in tool)

    def _invoked(self, session: Session, event: Json) -> None:
        document = self._documents.of_frame(session, event["frameId"])
        name = event.get("toolName") or self._names.get(event.get("toolId"), "")
        self._running[event["invocationId"]] = self._start(document, name, True, event.get("input"))

    def _responded(self, _: Session, event: Json) -> None:
        error = event.get("errorText") or event.get("exception", {}).get("description")
        if event["status"] == "Completed":
            result = CallResult("completed", event.get("output"))
        else:
            result = CallResult("error" if event["status"] == "Error" else "cancelled", error=error)
        if finish := self._running.pop(event["invocationId"], None):
            finish(result)
        if self._invoking and not (waiting := self._result(event["invocationId"])).done():
            waiting.set_result(result)

    def _calling(self, report: Report) -> None:
        document, name = report.document, report.facts.get("name", "")
        if self._timeline.active((document, name, True)) is None:  # Else the browser reports it.
            self._running[document, report.facts["id"]] = self._start(
                document, name, False, report.facts.get("input")
            )

    def _answered(self, report: Report) -> None:
        if finish := self._running.pop((report.document, report.facts["id"]), None):
            finish(_shim_result(report.facts))
