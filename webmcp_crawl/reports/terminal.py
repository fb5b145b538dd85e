"""The closing summary. Page text goes into `Text` objects, which Rich never reads as markup."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from webmcp_crawl.records.finding import Finding, Severity
from webmcp_crawl.reports import verdict
from webmcp_crawl.reports.coverage import CodeCoverage
from webmcp_crawl.reports.driving import Driving
from webmcp_crawl.reports.groups import RecurringFinding
from webmcp_crawl.reports.summary import Summary
from webmcp_crawl.text.visible import visible

SEVERITY_STYLES = {
    Severity.CRITICAL: "bold reverse red",
    Severity.HIGH: "bold red",
    Severity.MEDIUM: "bold yellow",
    Severity.LOW: "cyan",
    Severity.INFO: "dim",
}
_INDENT = 10
_GAPS = 8
_PLACES = 12
_EXAMPLES = 3


def print_summary(console: Console, summary: Summary, listed: int) -> None:
    """The `listed` worst findings, then what was missed, then the verdict, where the eye ends up."""
    blocks = [list(_finding(group)) for group in summary.worst[:listed]]
    if (more := summary.findings.distinct - len(blocks)) > 0:
        blocks.append([Text(f"… and {more:,} more.", "dim")])
    blocks += [
        list(_gaps(summary)),
        list(_caught(summary)),
        list(_driving(summary.driving)),
        list(_code(summary.code, summary.reach_flags)),
        list(_stale(summary)),
        list(_verdict(summary)),
    ]
    for number, block in enumerate(filter(None, blocks)):
        if number:
            console.line()
        for line in block:
            _print(console, line)


def _print(console: Console, line: RenderableType) -> None:
    if isinstance(line, Padding) and isinstance(text := line.renderable, Text):
        # Rich's padding would wrap lines in a pipe, which breaks grep, and leave trailing spaces.
        rows = text.wrap(console, max(20, console.width - line.left)) if console.is_terminal else [text]
        for row in rows:
            row.rstrip()
            console.print(Text(" " * line.left) + row, soft_wrap=True)
    else:
        console.print(line, soft_wrap=True)


def _indented(text: str, style: str = "", by: int = _INDENT) -> Padding:
    return Padding.indent(Text(visible(text, 600), style), by)


def finding_heading(finding: Finding, severity_width: int = 0) -> Text:
    heading = Text.assemble((finding.severity.upper(), SEVERITY_STYLES[finding.severity]), " ")
    heading.pad_right(max(0, severity_width - len(heading)))
    heading.append(visible(finding.rule), "bold")
    if finding.tool is not None:
        heading.append(f"  {visible(finding.tool, 80)}", "magenta")
    if finding.path:
        heading.append(f"  {visible(finding.path, 100)}", "dim")
    if not finding.seen:
        heading.append("  (in the code)", "italic")
    if finding.suppression:
        heading.append("  (suppressed)", "italic")
    elif finding.baseline:
        heading.append("  (new)" if finding.baseline == "new" else "  (in the baseline)", "italic")
    return heading


def _finding(group: RecurringFinding) -> Iterator[RenderableType]:
    finding = group.finding
    heading = finding_heading(replace(finding, rule=", ".join((finding.rule, *group.other_rules))), _INDENT)
    yield heading + Text(f"  in {group.place_count:,} places", "dim") if group.places else heading
    yield _indented(finding.message)
    if finding.evidence:
        yield _indented(f"> {visible(finding.evidence, 240)}", "yellow")
    if group.places:
        names = list(dict.fromkeys(visible(verdict.subject(place), 60) for place in group.places))
        more = ", …" if names[_PLACES:] or group.place_count > len(group.places) else ""
        yield _indented(", ".join(names[:_PLACES]) + more, "magenta")
    yield _indented(_where(group), "dim")


def _where(group: RecurringFinding) -> str:
    page, position = group.finding.page, None if group.places else verdict.position(group.finding)
    # What `lint` read from a file has no page to visit.
    noun = "page" if page.startswith(("http:", "https:")) else "listing"
    others = f" and {verdict.counted(group.pages - 1, f'more {noun}')}" if group.pages > 1 else ""
    if position and noun == "page" and not f"{position}:".startswith(f"{page}:"):
        return f"{position}, on {page}{others}"
    return (position or page) + others


def _gaps(summary: Summary) -> Iterator[RenderableType]:
    if not summary.pages.missed:
        return
    yield Text(
        f"{verdict.counted(summary.pages.missed, 'page')} not inspected, or only in part:", "bold yellow"
    )
    for gap in summary.misses[:_GAPS]:
        yield _indented(f"{gap.pages:,} {gap.status} ({gap.cause})", by=2)
        for page in gap.examples[:_EXAMPLES]:
            yield _indented(f"{visible(page.url, 120)}: {visible(page.reason, 200)}", "dim", by=4)
    if rest := sum(gap.pages for gap in summary.misses[_GAPS:]):
        yield _indented(f"{rest:,} for other causes", by=2)


def _caught(summary: Summary) -> Iterator[RenderableType]:
    if summary.audit and (caught := summary.audit.caught):
        yield Text(f"{verdict.CAUGHT}:", "bold yellow")
        yield from (_indented(url, "dim", by=2) for url in caught[:_GAPS])
        yield from _more(summary.audit.missed - _GAPS)


def _driving(driving: Driving) -> Iterator[RenderableType]:
    if driving.reached:
        yield Text(f"{verdict.counted(driving.tools_reached, 'tool')} seen only after these steps:", "bold")
        ways = groupby(driving.reached, lambda tool: (tool.page, tool.steps))
        shown = [(way, [visible(tool.name, 80) for tool in tools]) for way, tools in islice(ways, _GAPS)]
        for (page, steps), names in shown:
            yield _indented(f"{', '.join(names)}, on {visible(page, 120)}", by=2)
            yield from (
                _indented(f"{n}. {visible(step, 160)}", "dim", by=4) for n, step in enumerate(steps, 1)
            )
        yield from _more(driving.tools_reached - sum(len(names) for _, names in shown))
    if driving.held:
        yield Text(f"{verdict.counted(driving.writes_held, 'write')} held back in the browser:", "bold")
        yield from (_indented(visible(write, 160), "dim", by=2) for write in driving.held[:_GAPS])
        yield from _more(len(driving.held) - _GAPS)
    if driving.left_alone:
        yield Text("Left alone, since they seem to pay, delete, send or log out:", "bold")
        yield _indented(", ".join(visible(name, 60) for name in driving.left_alone), "dim", by=2)


def _code(code: CodeCoverage, flags: Sequence[str]) -> Iterator[RenderableType]:
    if code.tools_unreached:
        yield Text(f"{verdict.counted(code.tools_unreached, 'tool')} found only in the code:", "bold yellow")
        for origin, tools in groupby(code.unreached, lambda tool: tool.origin):
            yield _indented(f"{origin}: {', '.join(visible(tool.name, 80) for tool in tools)}", by=2)
        yield from _more(code.tools_unreached - len(code.unreached))
        yield _indented(verdict.reaching(flags), "dim", by=2)
    if code.routes_left_out:
        routes = verdict.counted(code.routes_left_out, "route")
        yield Text(f"{routes} left out, since loading one may act. To visit one, use --route:", "bold yellow")
        yield from (_indented(url, "dim", by=2) for url in code.routes[:_GAPS])
        yield from _more(code.routes_left_out - _GAPS)
    if code.pages_with_unread_code:
        pages = verdict.counted(code.pages_with_unread_code, "page")
        yield Text(f"{pages} with code that was not read, and may define more tools:", "bold yellow")
        yield from (_indented(said, "dim", by=2) for said in code.unread[:_GAPS])


def _more(count: int) -> Iterator[RenderableType]:
    if count > 0:
        yield _indented(f"… and {count:,} more, in pages.jsonl", "dim", by=2)


def _stale(summary: Summary) -> Iterator[RenderableType]:
    for stale in summary.stale_suppressions:
        said = f"{stale.state.capitalize()} suppression: {stale.suppression} ({stale.reason})"
        yield _indented(said, "yellow", by=0)


def _verdict(summary: Summary) -> Iterator[RenderableType]:
    caveats = verdict.caveats(summary) + verdict.cut_short(summary.driving)
    whole = verdict.is_whole(summary)
    yield Text(verdict.coverage(summary))
    yield from map(Text, verdict.screened(summary.pages.screened, summary.audit))
    yield from map(Text, verdict.driven(summary.driving))
    yield from (Text(said, "yellow") for said in verdict.judged(summary.judge, summary.code))
    yield from (Text(caveat, "bold yellow") for caveat in caveats)
    yield Text(verdict.findings(summary), "green" if whole and not summary.findings.total else "bold")
    if summary.sarif_left_out:
        yield Text(verdict.truncation(summary.sarif_left_out), "yellow")
    if outcome := verdict.outcome(summary):
        passed = "bold green" if whole else "bold yellow"
        yield Text(outcome, passed if summary.outcome == "passed" else "bold red")
