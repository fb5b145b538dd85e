"""What changed on one page. Only a full inspection can show that something is absent."""

from collections.abc import Iterator
from dataclasses import replace

from webmcp_crawl.config.model import Config
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.changes import definition
from webmcp_crawl.rules.fingerprint import stable
from webmcp_crawl.survey.diff.change import Change, Kind
from webmcp_crawl.survey.diff.fields import field_changes
from webmcp_crawl.survey.diff.view import View


def unknown(url: str, cause: str, reason: str) -> Change:
    return Change(type=Kind.UNKNOWN, page=url, cause=cause, reason=reason)


def not_inspected(page: Page, when: str) -> Change:
    reason = f"{page.status.capitalize()} {when}" + (f": {page.reason}" if page.reason else ".")
    return unknown(page.url, page.cause or page.status, reason)


class Comparison:
    """Judges both pages itself, by today's rules, so that a new rule does not look like a new attack."""

    def __init__(self, config: Config) -> None:
        self._config = replace(config, baseline=None)
        self._judge = Judge(self._config)

    def stable(self, text: str) -> str:
        return stable(text, self._config.origin_alias)

    def changes(self, old: Page, new: Page, when: str = "in the new run") -> Iterator[Change]:
        if not new.inspected:
            yield not_inspected(new, when)
        elif not old.inspected:
            yield replace(not_inspected(old, "in the old run"), page=new.url)
        if not {old.status, new.status} <= {"ok", "partial"}:
            return
        if _offers(old) != _offers(new):
            # Today's masks too: a secret of a kind that is masked only now is neither a change nor shown.
            old, new = normalize_page(old), normalize_page(new)
        before, after = View(old, self.stable), View(new, self.stable)
        findings = self._judge.findings(new, old)
        drift = {after.key(f.origin, f.tool): f.severity for f in findings[::-1] if f.rule == "tool-drift"}
        for change in _tools(before, after):
            # So that a tool that turned poisoned is read before a thousand that were reworded.
            yield replace(change, severity=drift.get(after.key(change.origin, change.tool)))
        yield from _exposure(before, after)
        yield from self._findings(before, after, findings)

    def _findings(self, old: View, new: View, after: list[Finding]) -> Iterator[Change]:
        before = self._judge.findings(old.page)
        fresh, seen_before = _without(after, new, before, old), old.tools()
        for finding in filter(self._is_shown, fresh):
            if old.page.inspected or new.key(finding.origin, finding.tool) in seen_before:
                yield _of_finding(Kind.NEW_FINDINGS, new.page, finding)
        if old.page.inspected and new.page.inspected:
            # An attack that was reworded is a new finding, but nobody fixed the old one.
            successors = {new.place(f): f.severity.rank for f in sorted(fresh, key=lambda f: f.severity.rank)}
            for finding in filter(self._is_shown, _without(before, old, after, new)):
                if successors.get(old.place(finding), -1) < finding.severity.rank:
                    yield _of_finding(Kind.FIXED_FINDINGS, new.page, finding)

    def _is_shown(self, finding: Finding) -> bool:
        return finding.rule != "not-inspected" and not finding.suppression and self._config.shows(finding)


def _tools(old: View, new: View) -> Iterator[Change]:
    page, before, after = new.page, old.tools(), new.tools()
    if old.page.inspected:
        if after and not before:
            yield Change(type=Kind.GAINED, page=page.url, tools=_names(page))
        yield from (_of_tool(Kind.ADDED, page, after[key][-1]) for key in after.keys() - before.keys())
    if old.page.inspected and page.inspected:
        if before and not after:
            yield Change(type=Kind.LOST, page=page.url, tools=_names(old.page))
        yield from (_of_tool(Kind.REMOVED, page, before[key][-1]) for key in before.keys() - after.keys())
    for key in before.keys() & after.keys():
        # Frames of one origin can each hold a tool of one name. Each is set against the old one most like it.
        edits = {
            min((field_changes(earlier, tool, new.stable) for earlier in before[key]), key=len): tool
            for tool in after[key]
        }
        for fields, tool in edits.items():
            if fields:
                yield Change(
                    type=Kind.CHANGED, page=page.url, tool=tool.name, origin=tool.origin, fields=fields
                )


def _exposure(old: View, new: View) -> Iterator[Change]:
    if not old.page.inspected:
        return
    before = old.exposure()
    for key, path in new.exposure().items():
        if key not in before or (path.delivered and not before[key].delivered):
            yield Change(
                type=Kind.EXPOSED,
                page=new.page.url,
                tool=path.tool,
                origin=path.from_origin,
                to_origin=path.to_origin,
                delivered=path.delivered,
            )


def _without(findings: list[Finding], view: View, others: list[Finding], other_view: View) -> list[Finding]:
    """A fingerprint changes when a tool moves to another script or host name, so equal words match too."""
    fingerprints = {other.fingerprint for other in others}
    said = {(other_view.place(other), other.severity, other.evidence, other.message) for other in others}
    return [
        finding
        for finding in findings
        if finding.fingerprint not in fingerprints
        and (view.place(finding), finding.severity, finding.evidence, finding.message) not in said
    ]


def _offers(page: Page) -> list[bytes]:
    return sorted(map(definition, page.tools))


def _names(page: Page) -> tuple[str, ...]:
    return tuple(sorted({tool.name for tool in page.tools}))


def _of_tool(kind: Kind, page: Page, tool: Tool) -> Change:
    return Change(type=kind, page=page.url, tool=tool.name, origin=tool.origin, description=tool.description)


def _of_finding(kind: Kind, page: Page, finding: Finding) -> Change:
    return Change(
        type=kind,
        page=page.url,
        tool=finding.tool,
        origin=finding.origin,
        rule=finding.rule,
        severity=finding.severity,
        path=finding.path,
        message=finding.message,
        evidence=finding.evidence,
        fingerprint=finding.fingerprint,
    )
