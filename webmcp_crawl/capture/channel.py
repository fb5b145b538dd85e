"""The in-page collector's script, and the reports that it sends."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from webmcp_crawl.capture import limits
from webmcp_crawl.capture.documents import Document, Documents
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.capture.scripts import script
from webmcp_crawl.capture.sessions import Json, Session, Sessions
from webmcp_crawl.records.tool import Source
from webmcp_crawl.text.masking import shorten

_PREFIX = "webmcp-crawl:"
_SCRIPT_URL = "webmcp-crawl://collector"
_PARTS = ("channel", "activity", "native", "shims", "install", "control")
_STACK_FRAMES = 16


def is_report(text: str) -> bool:
    """Whether a console message is the collector's and not the page's."""
    return text.startswith(_PREFIX)


def stack_of(trace: Json | None) -> tuple[Source, ...]:
    """A CDP stack without the collector's own frames and those that have no URL. CDP counts from 0."""
    return tuple(
        Source(
            url=shorten(frame["url"], 2000), line=frame["lineNumber"] + 1, column=frame["columnNumber"] + 1
        )
        for frame in (trace or {}).get("callFrames", ())
        if frame["url"] and frame["url"] != _SCRIPT_URL
    )[:_STACK_FRAMES]


@dataclass(frozen=True, slots=True)
class Report:
    """A message from the collector, with what the browser says of its sender."""

    document: Document
    facts: Json
    stack: tuple[Source, ...]
    # The browser's id for an object that came with it.
    handle: str | None = None


class Channel:
    """Installs the collector in every frame, and hands its reports to those who asked for their kind."""

    def __init__(self, sessions: Sessions, documents: Documents, gaps: Gaps) -> None:
        self._documents, self._gaps = documents, gaps
        self._mark = f"{_PREFIX}{secrets.token_hex(16)}"
        self._handlers: dict[str, list[Callable[[Report], None]]] = {
            "used": [_used],
            "installed": [_installed],
        }
        body = "\n".join(script(f"capture/{part}") for part in _PARTS)
        # The mark is an argument, so it is in the source of no function that the page could print.
        source = (
            f'(function (MARK, MAX_TEXT) {{"use strict";\n{body}return hello;}})'
            f'("{self._mark}", {limits.TEXT})();\n'
            f"//# sourceURL={_SCRIPT_URL}"
        )
        sessions.require("Runtime.enable")
        sessions.require("Page.addScriptToEvaluateOnNewDocument", source=source)
        sessions.on("Runtime.consoleAPICalled", self._console)

    def on(self, kind: str, handler: Callable[[Report], None]) -> None:
        self._handlers.setdefault(kind, []).append(handler)

    def check_count(self, document: Document, sent: int) -> None:
        """Compare the number of reports that a collector says it sent with those that came."""
        if sent > document.reports:
            self._gaps.tampered(f"a report from {document.origin} was kept from arriving")
            document.reports = sent

    def _console(self, session: Session, event: Json) -> None:
        text = event["args"][0].get("value") if event["args"] else None
        if not isinstance(text, str) or not text.startswith(self._mark):
            return
        document = self._documents.of_context(session, event["executionContextId"])
        if document is None:
            return
        facts = json.loads(text[len(self._mark) :])
        if facts["kind"] == "hello":
            document.control, document.hello, document.reports = event["args"][1]["objectId"], facts, 1
            return
        self.check_count(document, facts["number"] - 1)
        document.reports = facts["number"]
        report = Report(document, facts, stack_of(event.get("stackTrace")), event["args"][1].get("objectId"))
        for handler in self._handlers[facts["kind"]]:
            handler(report)


def _used(report: Report) -> None:
    report.document.uses_api = True


def _installed(report: Report) -> None:
    document = report.document
    document.uses_api = True
    document.polyfill_options = json.loads(report.facts.get("options") or "null")
    if report.stack and report.stack[0].url not in document.polyfills and len(document.polyfills) < 20:
        document.polyfills.append(report.stack[0].url)
