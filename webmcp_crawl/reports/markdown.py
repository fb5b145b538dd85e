"""`report.md`: short enough for a CI job's summary, which GitHub caps at 1 MiB."""

import re
from collections.abc import Iterator

from webmcp_crawl.reports import verdict
from webmcp_crawl.reports.groups import RecurringFinding
from webmcp_crawl.reports.summary import Summary
from webmcp_crawl.text.visible import visible

_GAPS = 20
_STALE = 50
# Words and spaced punctuation: nothing that Markdown or GitHub could turn into anything else.
_PLAIN = re.compile(r"""[A-Z](?:[A-Za-z0-9 ,'"()-]|(?<=[a-z0-9])_(?=[a-z0-9])|[.:;](?= |$))*""")


def render_markdown(summary: Summary) -> str:
    sections = [part(summary) for part in (_verdict, _findings, _gaps, _unreached, _stale, _versions)]
    return "\n\n".join(filter(None, ("\n".join(lines).lstrip() for lines in sections))) + "\n"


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
    yield from (f"\n{said}" for said in verdict.screened(summary.pages.screened))
    warnings = verdict.caveats(summary) + verdict.code_caveats(summary.code)
    if missed := summary.pages.missed:
        warnings.append(f"{verdict.counted(missed, 'page')} not inspected, or only in part: see below.")
    if summary.sarif_left_out:
        warnings.append(verdict.truncation(summary.sarif_left_out))
    if warnings:
        yield f"\n> [!WARNING]\n> {' '.join(warnings)}"


def _findings(summary: Summary) -> Iterator[str]:
    if summary.worst:
        yield "## Findings\n"
    # A list, not a table: in a table's cell a `|` ends even a code span.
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
    at = f" at {code(position)}" if position else ""
    yield f"- **{finding.severity.capitalize()}**{state} {code(finding.rule)}{tool}"
    yield f"  - {_prose(finding.message)}"
    if finding.evidence:
        yield f"  - Evidence{f' in {code(finding.path)}' if finding.path else ''}: {code(finding.evidence)}"
    if finding.fix:
        yield f"  - Fix: {_prose(finding.fix)}"
    others = f"; also on {verdict.counted(group.pages - 1, 'more page')}" if group.pages > 1 else ""
    yield f"  - On {code(finding.page)}{at}, fingerprint {code(finding.fingerprint)}{others}"


def _gaps(summary: Summary) -> Iterator[str]:
    if summary.misses:
        yield "## Not inspected\n\nThese pages may have tools that were not checked.\n"
    for gap in summary.misses[:_GAPS]:
        yield f"- **{gap.pages:,} {gap.status}**: {code(gap.cause)}"
        yield from (f"  - {code(page.url)}: {code(page.reason)}" for page in gap.examples[:5])
    if rest := sum(gap.pages for gap in summary.misses[_GAPS:]):
        yield f"- **{rest:,}** for other causes"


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
