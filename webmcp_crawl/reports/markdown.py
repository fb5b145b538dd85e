"""`report.md`: short enough for a CI job's summary, which GitHub caps at 1 MiB."""

import re
from collections.abc import Iterator
from itertools import groupby

from webmcp_crawl.reports import verdict
from webmcp_crawl.reports.groups import RecurringFinding
from webmcp_crawl.reports.summary import Summary
from webmcp_crawl.reports.tool_table import HEADINGS, LEGEND, MORE_UNKNOWN, MOST_ROWS, UNKNOWN
from webmcp_crawl.text.visible import visible

_MOST_BYTES = 1_000_000
_GAPS = 20
_STALE = 50
_PLACES = 25
# Words and spaced punctuation: nothing that Markdown or GitHub could turn into anything else.
_PLAIN = re.compile(r"""[A-Z](?:[A-Za-z0-9 ,'"()-]|(?<=[a-z0-9])_(?=[a-z0-9])|[.:;](?= |$))*""")
_WORDS = re.compile(r"[A-Za-z][A-Za-z ,']*")


def render_markdown(summary: Summary) -> str:
    parts = (_verdict, _table, _findings, _gaps, _caught, _unreached, _driving, _stale, _versions)
    sections = [part(summary) for part in parts]
    text = "\n\n".join(filter(None, ("\n".join(lines).lstrip() for lines in sections))) + "\n"
    if len(whole := text.encode()) <= _MOST_BYTES:
        return text
    lines = whole[:_MOST_BYTES].rpartition(b"\n")[0].decode()
    return f"{lines}\n\n… cut for size. `report.html` has the rest.\n"


def code(text: str, limit: int = 300) -> str:
    """Page text as a code span: the one place where GitHub makes no link, mention, image or markup."""
    text = visible(visible(text, limit), 2 * limit)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text.strip() else f"`{text}`"


def _prose(text: str) -> str:
    """A rule's sentence, which may quote the page."""
    return text if len(text) <= 500 and _PLAIN.fullmatch(text) else code(text, 500)


def _verdict(summary: Summary) -> Iterator[str]:
    yield "# WebMCP scan"
    if outcome := verdict.outcome(summary):
        yield f"\n**{outcome}**"
    yield f"\n{verdict.coverage(summary)} {verdict.findings(summary)}"
    notes = verdict.screened(summary.pages.screened, summary.audit) + verdict.driven(summary.driving)
    yield from (f"\n{said}" for said in notes + verdict.judged(summary.judge, summary.code))
    warnings = verdict.caveats(summary) + verdict.cut_short(summary.driving)
    warnings += verdict.code_caveats(summary.code, summary.reach_flags)
    if missed := summary.pages.missed:
        warnings.append(f"{verdict.counted(missed, 'page')} not inspected, or only in part: see below.")
    if summary.sarif_left_out:
        warnings.append(verdict.truncation(summary.sarif_left_out))
    if warnings:
        yield f"\n> [!WARNING]\n> {' '.join(warnings)}"


def _table(summary: Summary) -> Iterator[str]:
    rows = summary.tool_table
    if not rows:
        return
    yield f"## What each tool can do\n\n{LEGEND}\n"
    yield f"| Tool | {' | '.join(HEADINGS)} |\n|---|---|---|---|---|"
    several = len({row.home for row in rows}) > 1
    for row in rows:
        tool = _cell(row.name, plain=False) + (f" of {_cell(row.home, plain=False)}" if several else "")
        state = "" if row.seen or summary.pages.listings else " (in the code)"
        yield f"| {tool}{state} | {' | '.join('; '.join(map(_cell, cell)) for cell in row.cells)} |"
    if (more := summary.code.tools_defined - len(rows)) > 0 and len(rows) == MOST_ROWS:
        yield f"\n… and {more:,} more, in `report.html`."


def _cell(text: str, *, plain: bool = True) -> str:
    """In a table a `|` ends even a code span, and renderers disagree on how to escape it."""
    if text in (UNKNOWN, MORE_UNKNOWN) and plain:
        return f"*{text}*"
    return text if plain and _WORDS.fullmatch(text) else code(text, 200).replace("|", "\\u007c")


def _findings(summary: Summary) -> Iterator[str]:
    if summary.worst:
        yield "## Findings\n"
    for group in summary.worst:
        yield from _finding(group)
    if (more := summary.findings.distinct - len(summary.worst)) > 0:
        yield f"\n… and {more:,} more, in `report.html` and `findings.jsonl`."


def _finding(group: RecurringFinding) -> Iterator[str]:
    finding = group.finding
    tool = "" if finding.tool is None else f" in {code(finding.tool, 80)}"
    position = verdict.position(finding)
    state = {"new": " (new)", "unchanged": " (in the baseline)", None: ""}[finding.baseline]
    state += "" if finding.seen else " (in the code)"
    rules = ", ".join(map(code, (finding.rule, *group.other_rules)))
    at = f" at {code(position)}" if position else ""
    yield f"- **{finding.severity.capitalize()}**{state} {rules}{tool}"
    yield f"  - {_prose(finding.message)}"
    if finding.evidence:
        yield f"  - Evidence{f' in {code(finding.path)}' if finding.path else ''}: {code(finding.evidence)}"
    if finding.fix:
        yield f"  - Fix: {_prose(finding.fix)}"
    if group.places:
        yield from _places(group)
        return
    others = f"; also on {verdict.counted(group.pages - 1, 'more page')}" if group.pages > 1 else ""
    yield f"  - On {code(finding.page)}{at}, fingerprint {code(finding.fingerprint)}{others}"


def _places(group: RecurringFinding) -> Iterator[str]:
    yield f"  - In {group.place_count:,} places:"
    for place in group.places[:_PLACES]:
        said = "" if place.message == group.finding.message else f": {_prose(place.message)}"
        where = f"{code(verdict.subject(place), 120)} at {code(verdict.position(place) or place.page, 200)}"
        yield f"    - {where}, fingerprint {code(place.fingerprint)}{said}"
    if (more := group.place_count - _PLACES) > 0:
        yield f"    - … and {more:,} more, in `findings.jsonl`"


def _gaps(summary: Summary) -> Iterator[str]:
    if summary.misses:
        yield "## Not inspected\n\nThese pages may have tools that were not checked.\n"
    for gap in summary.misses[:_GAPS]:
        yield f"- **{gap.pages:,} {gap.status}**: {code(gap.cause)}"
        yield from (f"  - {code(page.url)}: {code(page.reason)}" for page in gap.examples[:5])
    if rest := sum(gap.pages for gap in summary.misses[_GAPS:]):
        yield f"- **{rest:,}** for other causes"


def _caught(summary: Summary) -> Iterator[str]:
    if summary.audit and summary.audit.caught:
        yield f"## {verdict.CAUGHT}\n"
        yield from (f"- {code(url)}" for url in summary.audit.caught)


def _unreached(summary: Summary) -> Iterator[str]:
    found = summary.code
    lists = {
        "Found only in the code": [f"{code(tool.name, 80)} on {code(tool.page)}" for tool in found.unreached],
        "Code that was not read": list(map(code, found.unread)),
        "Routes left out, since loading one may act": list(map(code, found.routes)),
    }
    totals = found.tools_unreached, len(found.unread), found.routes_left_out
    for (title, items), total in zip(lists.items(), totals, strict=True):
        if items:
            yield f"\n## {title}\n"
            yield from (f"- {item}" for item in items)
        if total > len(items):
            yield f"- … and {total - len(items):,} more, in `pages.jsonl`"


def _driving(summary: Summary) -> Iterator[str]:
    driving = summary.driving
    if driving.reached:
        yield "## Seen only after these steps\n"
    for (page, steps), tools in groupby(driving.reached, lambda tool: (tool.page, tool.steps)):
        yield f"- {', '.join(code(tool.name, 80) for tool in tools)}, on {code(page)}"
        yield from (f"  {number}. {code(step)}" for number, step in enumerate(steps, 1))
    if (more := driving.tools_reached - len(driving.reached)) > 0:
        yield f"- … and {more:,} more, in `pages.jsonl`"
    lists = {
        "Writes that were held back": driving.held,
        "Left alone, since they seem to pay, delete, send or log out": driving.left_alone,
    }
    for title, items in lists.items():
        if items:
            yield f"\n## {title}\n"
            yield from (f"- {code(item)}" for item in items)


def _stale(summary: Summary) -> Iterator[str]:
    if summary.stale_suppressions:
        yield "## Suppressions to review\n"
    for stale in summary.stale_suppressions[:_STALE]:
        yield f"- **{stale.state.capitalize()}**: {code(stale.suppression)}, because {code(stale.reason)}"
    if (more := len(summary.stale_suppressions) - _STALE) > 0:
        yield f"- … and {more:,} more, in `summary.json`"


def _versions(summary: Summary) -> Iterator[str]:
    facts = {
        "webmcp-crawl": summary.product_version,
        "rules": summary.rules_version,
        "browser": summary.browser_version,
        "started": summary.started_at,
    }
    if stated := ", ".join(f"{name} {code(value)}" for name, value in facts.items() if value):
        yield f"---\n{stated}"
