"""The page's own `getTools` calls."""

from webmcp_crawl.capture.channel import Channel, Report
from webmcp_crawl.capture.documents import Document
from webmcp_crawl.capture.drafts import caller, origins
from webmcp_crawl.capture.gaps import Gaps
from webmcp_crawl.capture.timeline import Timeline
from webmcp_crawl.records.page import Listed
from webmcp_crawl.text.masking import shorten


class Listings:
    def __init__(self, channel: Channel, timeline: Timeline, gaps: Gaps) -> None:
        self._timeline, self._gaps = timeline, gaps
        self._open: dict[tuple[Document, int], Report] = {}
        channel.on("listing", self._asked)
        channel.on("returned", self._returned)

    def flush(self) -> None:
        """Record the calls that have had no answer."""
        for call in self._open.values():
            self._record(call, None, None)
        self._open.clear()

    def _asked(self, report: Report) -> None:
        if report.facts.get("borrowed"):
            self._gaps.tampered(f"getTools of {report.document.origin} was called on behalf of another frame")
        self._open[report.document, report.facts["id"]] = report

    def _returned(self, report: Report) -> None:
        if call := self._open.pop((report.document, report.facts["id"]), None):
            tools = report.facts.get("tools")
            own = report.document.origin
            returned = tuple(
                Listed(name=tool["name"], origin=shorten(tool["origin"] or own, 2000)) for tool in tools or ()
            )
            self._record(call, None if tools is None else returned, report.facts.get("error"))

    def _record(self, call: Report, returned: tuple[Listed, ...] | None, error: str | None) -> None:
        self._timeline.add(
            "listed",
            call.document,
            source=caller(call.document, call.stack),
            provider=call.facts["provider"],
            from_origins=origins(call.facts.get("fromOrigins", [])),
            returned=returned,
            error=error,
        )
