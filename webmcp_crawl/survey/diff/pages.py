"""What changed on one page. Only a full inspection can show that something is absent."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from webmcp_crawl.config.model import Config
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records.finding import Finding, Severity
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.screening import SCREENED
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.rules.changes import definition
from webmcp_crawl.rules.fingerprint import stable
from webmcp_crawl.survey.diff.change import ChangeType, PageChange
from webmcp_crawl.survey.diff.facts import common_facts
from webmcp_crawl.survey.diff.fields import field_changes
from webmcp_crawl.survey.diff.sightings import PageState, Sighting, ToolKey

# The statuses of a visit that can have seen tools.
OPENED = ("ok", "partial")


class _ToolFinding(NamedTuple):
    """A finding, with the key of its tool."""

    key: ToolKey
    finding: Finding

    @property
    def place(self) -> tuple[str, ToolKey, str | None]:
        return self.finding.rule, self.key, self.finding.path

    @property
    def statement(self) -> tuple[object, ...]:
        return self.place, self.finding.severity, self.finding.evidence, self.finding.message


def unknown(url: str, cause: str, reason: str) -> PageChange:
    return PageChange(type=ChangeType.UNKNOWN, page=url, cause=cause, reason=reason)


def not_inspected(page: Page, when: str) -> PageChange:
    status = SCREENED if page.screened else page.status
    reason = f"{status.capitalize()} {when}" + (f": {page.reason}" if page.reason else ".")
    return unknown(page.url, page.cause or page.status, reason)


class Comparison:
    """Judges both sides itself, by today's rules, so that a new rule does not look like a new attack."""

    def __init__(self, config: Config) -> None:
        self._config = replace(config, baseline=None)
        self._judge = Judge(self._config)

    def stable(self, text: str) -> str:
        return stable(text, self._config.origin_alias)

    def changes(self, earlier: Sequence[Sighting], latest: Sighting) -> Iterator[PageChange]:
        """What `latest` adds to the earlier visits, oldest first. All must have opened the page."""
        sightings = [*earlier, latest]
        if len({tuple(sorted(map(definition, one.page.defined))) for one in sightings}) > 1:
            # A kind of secret that only today's release masks must be neither a change nor shown.
            sightings = [replace(one, page=normalize_page(one.page)) for one in sightings]
        page, common = sightings[-1].page, common_facts(sightings)
        old, new = PageState(common[:-1], self.stable), PageState(common[-1:], self.stable)
        # The old side goes first, because the judge weighs a site's next page with what it saw last.
        before = [(one, self._judged(old, one.page)) for one in old.sightings]
        findings = self._new_findings(old, new)
        # What rests on a fact that the earlier visits lack may have been true then, unless its tool is new.
        uncertain: list[_ToolFinding] = []
        for one in () if common[-1].page is page else _without(self._judged(new, page), findings):
            (findings if one.finding.tool and one.key not in old.tools else uncertain).append(one)
        for change in (
            *_tool_changes(old, new, findings, self.stable),
            *_new_exposure(old, new),
            *self._finding_changes(old, new, before, findings, uncertain),
        ):
            seen = old.last_seen.get(new.key(page, change.origin, change.tool))
            since = seen or (earlier[-1] if earlier and not change.first_seen else None)
            yield replace(change, since=since.night if since else None)

    def _judged(self, state: PageState, page: Page) -> list[_ToolFinding]:
        return [_ToolFinding(state.tool_of(page, finding), finding) for finding in self._judge.findings(page)]

    def _new_findings(self, old: PageState, new: PageState) -> list[_ToolFinding]:
        """The new page's findings, with its drift from the last sighting of each tool."""
        page, earlier = new.sightings[0].page, [sighting.page for sighting in old.sightings]
        if len(earlier) == 1 and old.complete and new.complete:
            findings = self._judge.findings(page, earlier[0])
        else:
            findings = self._judge.findings(page)
            if shared := [tool for key in old.tools if key in new.tools for tool in old.tools[key]]:
                # The rule asks for two full inspections, but a tool that both sides saw needs neither.
                before = replace(
                    earlier[-1], status="ok", tools=tuple(shared), unreached=(), events=(), calls=()
                )
                drift = self._judge.findings(replace(page, status="ok"), before)
                findings += [finding for finding in drift if finding.rule == "tool-drift"]
        return [_ToolFinding(new.tool_of(page, finding), finding) for finding in findings]

    def _finding_changes(
        self,
        old: PageState,
        new: PageState,
        earlier: list[tuple[Sighting, list[_ToolFinding]]],
        after: list[_ToolFinding],
        uncertain: list[_ToolFinding],
    ) -> Iterator[PageChange]:
        url, before = new.sightings[0].page.url, [one for _, found in earlier for one in found]
        standing = [one for at, found in earlier for one in found if old.last_seen.get(one.key, at) is at]
        fresh = _without(after, standing)
        for _, finding in filter(self._is_shown, uncertain):
            yield replace(of_finding(ChangeType.NEW_FINDINGS, url, finding), first_seen=True)
        for key, finding in filter(self._is_shown, fresh):
            first_seen = not (old.complete if finding.seen else old.code_complete) and key not in old.tools
            yield replace(of_finding(ChangeType.NEW_FINDINGS, url, finding), first_seen=first_seen or None)
        if old.complete and new.complete:
            # An attack that was reworded is a new finding, but nobody fixed the old one.
            successors = {one.place: one.finding.severity.rank for one in _mildest_first(fresh)}
            gone = {one.finding.fingerprint: one for one in filter(self._is_shown, _without(before, after))}
            for one in gone.values():
                looked = one.finding.seen or new.code_complete
                if looked and successors.get(one.place, -1) < one.finding.severity.rank:
                    yield of_finding(ChangeType.FIXED_FINDINGS, url, one.finding)

    def _is_shown(self, one: _ToolFinding) -> bool:
        finding = replace(one.finding, folded_into=None)
        return finding.rule != "not-inspected" and not finding.suppression and self._config.shows(finding)


def _tool_changes(
    old: PageState, new: PageState, findings: list[_ToolFinding], stable: Callable[[str], str]
) -> Iterator[PageChange]:
    [latest] = new.sightings
    url, before, after = latest.page.url, old.registered, new.registered
    drift = {key: finding for key, finding in _mildest_first(findings) if finding.rule == "tool-drift"}
    worst = {
        key: finding
        for key, finding in _mildest_first(findings)
        if finding.severity.rank >= Severity.MEDIUM.rank and not finding.suppression
    }
    if old.complete:
        if after and not before:
            yield PageChange(type=ChangeType.GAINED, page=url, tools=_names(after))
        for key in after.keys() - before.keys():
            yield with_finding(_of_tool(ChangeType.ADDED, url, after[key][-1]), worst.get(key))
    if old.complete and new.complete:
        if before and not after:
            yield PageChange(type=ChangeType.LOST, page=url, tools=_names(before))
        yield from (
            _of_tool(ChangeType.REMOVED, url, before[key][-1]) for key in before.keys() - after.keys()
        )
    if old.code_complete:
        for key in new.tools.keys() - after.keys() - old.tools.keys():
            yield with_finding(_of_tool(ChangeType.ADDED, url, new.tools[key][-1]), worst.get(key))
    if old.complete and new.code_complete:
        for key in old.tools.keys() - before.keys() - new.tools.keys():
            yield _of_tool(ChangeType.REMOVED, url, old.tools[key][-1])
    for key in old.tools.keys() & new.tools.keys():
        edited = list(edits(old, key, new.tools[key], latest, stable))
        if key in drift and not edited:
            # Its text is the same, so the drift is in what it does.
            change = replace(_of_tool(ChangeType.CHANGED, url, new.tools[key][-1]), description=None)
            yield with_finding(replace(change, fields=(), message=drift[key].message), drift[key])
        for change in edited:
            # `tool-drift` passes over a field that was empty before, but another rule may not.
            other, paths = worst.get(key), tuple(field.path for field in change.fields or ())
            in_change = other if other and (other.path or "").startswith(paths) else None
            yield with_finding(change, drift.get(key, in_change))


def edits(
    old: PageState, key: ToolKey, tools: list[Tool], latest: Sighting, stable: Callable[[str], str]
) -> Iterator[PageChange]:
    """Frames of one origin can each hold a tool of one name. Each is set against the old one most like it."""
    found = {
        min(
            (field_changes(one, tool, stable) for one in old.like(key, tool, latest.unrecorded)), key=len
        ): tool
        for tool in tools
    }
    for fields, tool in found.items():
        if fields:
            yield PageChange(
                type=ChangeType.CHANGED,
                page=latest.page.url,
                tool=tool.name,
                origin=tool.origin,
                fields=fields,
                seen=False if tool.from_code else None,
            )


def with_finding(change: PageChange, finding: Finding | None) -> PageChange:
    """The severity puts a poisoned tool before a thousand reworded ones; the rest says what part to show."""
    if finding is None:
        return change
    return replace(change, severity=finding.severity, path=finding.path, evidence=finding.evidence or None)


def _new_exposure(old: PageState, new: PageState) -> Iterator[PageChange]:
    for key, path in new.exposure.items() if old.complete else ():
        if key not in old.exposure or (path.delivered and not old.exposure[key].delivered):
            yield PageChange(
                type=ChangeType.EXPOSED,
                page=new.sightings[0].page.url,
                tool=path.tool,
                origin=path.from_origin,
                to_origin=path.to_origin,
                delivered=path.delivered,
            )


def _without(findings: list[_ToolFinding], others: list[_ToolFinding]) -> list[_ToolFinding]:
    """A fingerprint changes when a tool moves to another script or host name, so equal words match too."""
    fingerprints = {other.finding.fingerprint for other in others}
    said = {other.statement for other in others}
    return [
        one for one in findings if one.finding.fingerprint not in fingerprints and one.statement not in said
    ]


def _mildest_first(findings: Iterable[_ToolFinding]) -> list[_ToolFinding]:
    return sorted(findings, key=lambda one: one.finding.severity.rank)


def _names(tools: Iterable[ToolKey]) -> tuple[str, ...]:
    return tuple(sorted({name for _, name in tools}))


def _of_tool(kind: ChangeType, url: str, tool: Tool) -> PageChange:
    change = PageChange(type=kind, page=url, tool=tool.name, origin=tool.origin, description=tool.description)
    return replace(change, seen=False) if tool.from_code else change


def of_finding(kind: ChangeType, url: str, finding: Finding) -> PageChange:
    return PageChange(
        type=kind,
        page=url,
        tool=finding.tool,
        origin=finding.origin,
        rule=finding.rule,
        severity=finding.severity,
        path=finding.path,
        message=finding.message,
        evidence=finding.evidence,
        fingerprint=finding.fingerprint,
        seen=None if finding.seen else False,
    )
