"""The two ways to show a watch: for a person, and as JSON Lines."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from webmcp_crawl.drive.calling import as_text
from webmcp_crawl.drive.review import Review
from webmcp_crawl.live.terminal import Terminal, finding_lines
from webmcp_crawl.live.watch.timeline import WatchEvent
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.reports.terminal import SEVERITY_STYLES
from webmcp_crawl.reports.verdict import counted
from webmcp_crawl.rules.calls.effects import is_read_only
from webmcp_crawl.text.visible import visible

_STYLES = {"registered": "green", "changed": "bold yellow", "rejected": "red", "removed": "dim"}
_INDENT = 10
_MOST_DIFFERENCES = 12
_DIFF_WIDTH = 400


class Display(Protocol):
    def show(self, review: Review, entries: Sequence[WatchEvent]) -> None: ...

    def close(self) -> None: ...


class JsonLines:
    def show(self, review: Review, entries: Sequence[WatchEvent]) -> None:
        for entry in entries:
            print(json.dumps(entry.record()), flush=True)

    def close(self) -> None:
        """Every line has been flushed."""


class Screen:
    """The timeline scrolls by. The table stays below it on a terminal, and comes last in a pipe."""

    def __init__(self) -> None:
        self._terminal = Terminal()
        self._live = Live(console=self._terminal, auto_refresh=False, transient=True)
        self._review: Review | None = None

    def show(self, review: Review, entries: Sequence[WatchEvent]) -> None:
        if self._terminal.is_terminal:
            self._live.start()
            if review is not self._review:
                # The table takes half of the screen at most, so that the timeline stays in sight.
                rows = max(3, self._terminal.height // 2 - 4)
                # The short last line also keeps an echoed ^C from wrapping, which would leave rows behind.
                self._live.update(
                    Group(_table(review, rows), Text("Ctrl-C ends the watch.", "dim")), refresh=True
                )
        self._review = review
        if lines := [line for entry in entries for line in _entry(entry)]:
            self._terminal.lines([Text("\n").join(lines)])
        if self._terminal.quiet:
            raise BrokenPipeError  # Nobody reads on, so the watch is over.

    def close(self) -> None:
        self._live.stop()
        if self._review:
            self._terminal.print(_table(self._review))


def _entry(entry: WatchEvent) -> Iterator[Text]:
    details, below = entry.details, list[Text]()
    if entry.finding:
        first, *below = finding_lines(entry.finding)
    else:
        first = Text(f"{entry.type:<11}", _STYLES.get(entry.type, "cyan"))
        first = Text.assemble(first, (visible(details.get("tool") or "", 80), "magenta"))
        first.append(("  " if details.get("tool") else "") + visible(_gist(entry), 400))
        below = list(_diff(details["diff"])) if "diff" in details else []
    yield Text.assemble((f"{entry.ms / 1000:7.2f}s  ", "dim"), first)
    yield from (Text(" " * _INDENT) + line for line in below)


def _gist(entry: WatchEvent) -> str:
    details = entry.details
    match entry.type:
        case "navigated":
            return str(details["url"])
        case "ended":
            return ": ".join(filter(None, (details["status"], details["reason"])))
        case "returned":
            result = as_text(details["result"]) if details["status"] == "completed" else None
            ending = result if result is not None else f"{details['status']}: {details['error']}"
            return f"{as_text(details['arguments']):.120} → {ending:.200} ({details['duration_ms']:,} ms)"
        case "listed" if "error" not in details:
            return f"{counted(len(details.get('returned', ())), 'tool')}, by {details.get('origin')}"
    return str(details.get("error") or details.get("origin") or "")


def _diff(differences: list[dict[str, Any]]) -> Iterator[Text]:
    if not differences:
        yield Text("  the same definition, from another script", "dim")
    for difference in differences[:_MOST_DIFFERENCES]:
        before, after = (
            "" if side is None else as_text(side) for side in map(difference.get, ("before", "after"))
        )
        # A long text is shown from near its first difference, which padding would push out of sight.
        alike = next((at for at, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None)
        alike = min(len(before), len(after)) if alike is None else alike
        start = alike - 40 if alike > _DIFF_WIDTH // 2 else 0
        yield Text(f"  {visible(difference['path'], 100)}", "dim")
        for sign, text, style in (("-", before, "red"), ("+", after, "green")):
            if text:
                yield Text(f"  {sign} {'…' if start else ''}{visible(text[start:], _DIFF_WIDTH)}", style)
    if len(differences) > _MOST_DIFFERENCES:
        yield Text(f"  … and {len(differences) - _MOST_DIFFERENCES:,} more", "dim")


def _table(review: Review, rows: int | None = None) -> Table:
    page = review.page
    order = {frame.id: number for number, frame in enumerate(page.frames)}
    tools = sorted(review.active.values(), key=lambda tool: order.get(tool.frame or "", 0))
    notes = [] if page.inspected else [f"Not fully inspected: {page.reason}."]
    if rows is not None and len(tools) > rows:
        notes.append(f"{len(tools) - rows:,} more tools are listed when the watch ends.")
    elif not tools and page.inspected:
        notes.append("No tools are registered.")
    table = Table(caption=Text(visible(" ".join(notes), 400)) if notes else None, caption_justify="left")
    for heading in ("Frame", "Tool", "Kind", "Findings"):
        table.add_column(heading, overflow="fold")
    shown_frame = None
    for tool in tools[:rows]:
        frame = (
            ""
            if tool.frame == shown_frame
            else f"{tool.frame} {(tool.origin or '').removeprefix('https://')}"
        )
        kinds = ["form" if tool.api == "declarative" else tool.provider, *["read-only"] * is_read_only(tool)]
        cells = (Text(visible(text, 80)) for text in (frame, tool.name, ", ".join(kinds)))
        table.add_row(*cells, _verdicts(review.about(tool)))
        shown_frame = tool.frame
    return table


def _verdicts(findings: list[Finding]) -> Text:
    worst = {finding.rule: finding.severity for finding in reversed(findings) if not finding.suppression}
    ranked = sorted(worst.items(), key=lambda pair: -pair[1].rank)
    labels = (Text(f"{severity} {visible(rule)}", SEVERITY_STYLES[severity]) for rule, severity in ranked)
    return Text("\n").join(labels) or Text("none", "dim")
