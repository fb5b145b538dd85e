"""`report.html`. The verdict is plain HTML; scripts build the lists from embedded data on demand."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

from webmcp_crawl.records.disk import replace_file
from webmcp_crawl.records.finding import Finding, Severity
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.reports import tool_table
from webmcp_crawl.reports.audit import sentences
from webmcp_crawl.reports.groups import decision
from webmcp_crawl.reports.html import verdict
from webmcp_crawl.reports.html.document import asset, render_document, render_template
from webmcp_crawl.reports.html.entries import Json, compact, position
from webmcp_crawl.reports.html.excerpt import unescape
from webmcp_crawl.reports.html.finding_groups import NOT_INSPECTED, FindingGroup, FindingGroups, Occurrence
from webmcp_crawl.reports.html.limits import Limits, cut
from webmcp_crawl.reports.html.page_sample import PageSample
from webmcp_crawl.reports.verdict import CAUGHT, counted, judged
from webmcp_crawl.rules.manual import references
from webmcp_crawl.rules.registry import all_rules

_PACKAGE = "webmcp_crawl.reports.html"
# Each imports only those before it.
_SCRIPTS = ("dom", "address", "run", "drawer", "findings", "tools", "graph", "origins", "sites", "explorer")
_MODULE_SYNTAX = re.compile(r"^(?:import [^;]*;\n|export )", re.MULTILINE)
_WORST = 4
_NAMED = 6


def write_html(
    folder: RunFolder, path: Path, keep: Callable[[Finding], bool], limits: Limits | None = None
) -> PageSample:
    """Write the report of a run, with the findings that `keep` accepts. Returns its tally of the pages."""
    limits = limits or Limits()
    run = folder.run()
    findings = FindingGroups(folder.findings(), keep, limits)
    pages = PageSample(folder.pages(), findings.groups, limits)
    conclusion = verdict.judge_run(run, findings, pages)
    entries = [_finding_entry(group, pages, limits) for group in findings.groups]
    body = render_template(
        _PACKAGE,
        "report.html",
        run=run,
        in_survey=(folder.path.resolve().parent / "store.json").is_file(),
        verdict=conclusion,
        notices=verdict.notices(run, findings, pages),
        judged=judged(run.judge or "built-in", pages.code) if run else (),
        findings=findings,
        audit=sentences(pages.audit) if pages.audit else (),
        caught=CAUGHT,
        table=tool_table,
        pages=pages,
        unit=verdict.unit(pages),
        counted=counted,
        link=_link,
        severities=list(reversed(Severity)),
        worst=[(number, entries[number]) for number in _worst(findings.groups)],
    )
    data = {
        "unit": verdict.unit(pages),
        "complete": len(pages.pages) == pages.total and not pages.brief,
        "columns": tool_table.HEADINGS,
        "rules": _rules({group.shared.rule for group in findings.groups}),
        "findings": entries,
        "pages": pages.pages,
        "tools": pages.tool_entries,
        "pagesOfTool": pages.pages_of_each_tool,
    }
    # One inline module cannot import another, so the files are joined into one.
    scripts = [_MODULE_SYNTAX.sub("", asset(_PACKAGE, f"scripts/{name}.js")) for name in _SCRIPTS]
    title = f"{conclusion.headline} · webmcp-crawl"
    html = render_document(title, body, styles=[asset(_PACKAGE, "report.css")], scripts=scripts, data=data)
    replace_file(path, html.encode())
    return pages


def _link(tab: str, **filters: str) -> str:
    """The address of a list, as `scripts/address.js` reads it."""
    return "#" + urlencode({"tab": tab, **filters})


def _worst(groups: list[FindingGroup]) -> list[int]:
    """The most pressing groups. Among equals, another tool and another rule come before more of the same."""
    left = {
        number: group.shared
        for number, group in enumerate(groups)
        if group.shared.suppression is None and group.shared.rule != NOT_INSPECTED
    }
    chosen: dict[int, Finding] = {}

    def order(number: int) -> tuple[int, ...]:
        finding = left[number]
        repeats = sum(
            (finding.rule == other.rule) + 2 * ((finding.page, finding.tool) == (other.page, other.tool))
            for other in chosen.values()
        )
        return -finding.severity.rank, finding.baseline == "unchanged", repeats

    while left and len(chosen) < _WORST:
        number = min(left, key=order)
        chosen[number] = left.pop(number)
    return list(chosen)


def _finding_entry(group: FindingGroup, pages: PageSample, limits: Limits) -> Json:
    finding, excerpt = group.shared, group.excerpt
    places = [_place_entry(place, finding, excerpt is None, limits) for place in group.places]
    tools = dict.fromkeys(cut(place.finding.tool, 60) for place in group.places if place.finding.tool)
    named = ", ".join(islice(tools, _NAMED)) + (", …" if len(tools) > _NAMED else "")
    return {"message": ""} | compact(
        2 * limits.line,
        rule=finding.rule,
        category=finding.category,
        severity=finding.severity,
        confidence=finding.confidence,
        tool=finding.tool,
        path=finding.path,
        message=finding.message,
        evidence=unescape(finding.evidence),
        excerpt=list(excerpt or ()),
        fix=finding.fix,
        baseline=finding.baseline,
        suppression=None if finding.suppression is None else finding.suppression or "no reason given",
        inCode=not finding.seen or None,
        count=group.count,
        causes=group.causes,
        repeats=group.count if decision(finding) else None,
        tools=named if decision(finding) and finding.tool is None else None,
        where=verdict.spread(group, pages),
        places=places,
    )


def _place_entry(place: Occurrence, shared: Finding, own_excerpt: bool, limits: Limits) -> Json:
    """What is particular to one finding of a group. A page that the report does not list is given by URL."""
    finding = place.finding
    return compact(
        limits.line,
        page=place.page,
        url=finding.page if place.page is None else None,
        version=place.version,
        source=position(finding.source),
        fingerprint=finding.fingerprint,
        tool=finding.tool if finding.tool != shared.tool else None,
        message=finding.message if finding.message != shared.message and decision(shared) else None,
        rule=finding.rule if finding.rule != shared.rule else None,
        path=finding.path if finding.path != shared.path else None,
        evidence=unescape(finding.evidence) if finding.evidence != shared.evidence else None,
        excerpt=list(place.excerpt or ()) if own_excerpt else None,
    )


def _rules(ids: set[str]) -> Json:
    """A run may hold findings of a plugin or a pattern that is not installed here."""
    return {
        rule.id: {
            "why": f"{rule.summary} {rule.rationale}",
            "fix": rule.fix,
            "references": [name for name, _ in references(rule)],
        }
        for rule in all_rules().values()
        if rule.id in ids
    }
