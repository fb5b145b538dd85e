"""One site's nights, the versions of its tools, and when each finding came and went."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from typing import Literal, NamedTuple, TypeVar

import orjson

from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records import codec
from webmcp_crawl.records.finding import Finding, Severity
from webmcp_crawl.records.tool import Tool
from webmcp_crawl.survey.diff.change import ChangeType
from webmcp_crawl.survey.diff.display import ShownChange, describe, shown
from webmcp_crawl.survey.diff.pages import Comparison, edits, of_finding, with_finding
from webmcp_crawl.survey.diff.sightings import PageState, Sighting, ToolKey
from webmcp_crawl.survey.sites.index import NightSpan, SiteIndex

T = TypeVar("T", bound=Hashable)
_MOST_FIELDS = 50
_LONGEST_TEXT = 4000
# It judges both versions of a tool itself, so it is about the site whatever the nights were judged by.
_DRIFT = "tool-drift"


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of a page on consecutive nights of the store."""

    first: date
    last: date
    nights: int
    status: str
    # Whether it showed tools, and why it was not fully inspected.
    note: str


@dataclass(frozen=True, slots=True)
class ToolVersion:
    night: date
    event: Literal["first seen", "added", "changed", "removed", "back"]
    # A version is given whole when it is first met, and as a diff from then on.
    description: str = ""
    definition: str = ""
    change: ShownChange | None = None
    # It was only in the code that night.
    from_code: bool = False


@dataclass(frozen=True, slots=True)
class ToolHistory:
    name: str
    origin: str
    versions: tuple[ToolVersion, ...]


@dataclass(frozen=True, slots=True)
class FindingHistory:
    shown: ShownChange
    suppression: str
    came: date
    last_seen: date
    # The first night after that on which the page was fully inspected, if there was one.
    gone: date | None
    # The rules or the judge of text changed just as it came, or went. That says nothing of the site.
    came_with_judge: bool
    went_with_judge: bool


@dataclass(frozen=True, slots=True)
class SiteHistory:
    """Each entry comes with the URLs of the pages of which it is true. Every text is safe to show."""

    site: str
    findings: dict[FindingHistory, list[str]]
    tools: dict[ToolHistory, list[str]]
    outcomes: dict[Outcome, list[str]]
    page_count: int


def site_history(index: SiteIndex, site: str, comparison: Comparison) -> SiteHistory:
    pages = {
        url: _PageHistory(index, list(spans)) for url, spans in groupby(index.spans(site), lambda s: s.url)
    }
    findings = [(one, url) for url, page in pages.items() for one in page.findings()]
    findings.sort(key=lambda pair: (bool(pair[0].gone), -(pair[0].shown.severity or Severity.INFO).rank))
    outcomes = [(one, url) for url, page in pages.items() for one in page.outcomes()]
    outcomes.sort(key=lambda pair: (pair[0].last, pair[0].first), reverse=True)
    tools = [(one, url) for url, page in pages.items() for one in page.tools(comparison)]
    tools.sort(key=lambda pair: (-pair[0].versions[-1].night.toordinal(), pair[0].name))
    return SiteHistory(site, _folded(findings), _folded(tools), _folded(outcomes), len(pages))


def _folded(entries: Iterable[tuple[T, str]]) -> dict[T, list[str]]:
    pages: dict[T, list[str]] = defaultdict(list)
    for entry, url in entries:
        pages[entry].append(url)
    return {entry: list(dict.fromkeys(urls)) for entry, urls in pages.items()}


class _Visit(NamedTuple):
    span: NightSpan
    status: str
    cause: str | None
    reason: str | None
    # A digest of the page's tools, if it had any.
    tools: str | None


class _PageHistory:
    def __init__(self, index: SiteIndex, spans: list[NightSpan]) -> None:
        self._nights, self._judges = index.nights, index.judges
        self._visits = [_Visit(s, *orjson.loads(s.detail)) for s in spans if s.offset is not None]
        self._findings = [(span, codec.loads(Finding, span.detail)) for span in spans if span.offset is None]

    def outcomes(self) -> list[Outcome]:
        joined: list[Outcome] = []
        previous = None
        for span, status, cause, reason, tools in self._visits:
            seen = "Has tools" if tools else "No tools" if status == "ok" else "Tools unknown"
            note = f"{seen}. {shown(reason or cause or '', 300)}" if reason or cause else seen
            first, nights = self._nights[span.first].date, span.last - span.first + 1
            # A tool that changes starts a new span, although the page's outcome stays the same.
            if previous == (span.first - 1, status, note):
                earlier = joined.pop()
                first, nights = earlier.first, earlier.nights + nights
            joined.append(Outcome(first, self._nights[span.last].date, nights, status, note))
            previous = span.last, status, note
        return joined

    def findings(self) -> Iterator[FindingHistory]:
        """A finding is not gone on a night on which its page was not fully inspected."""
        periods: dict[tuple[ShownChange, str, bool], list[list[int]]] = defaultdict(list)
        for span, finding in self._findings:
            said = describe(of_finding(ChangeType.NEW_FINDINGS, finding.page, finding))
            known = periods[said, shown(finding.suppression or "", 300), finding.rule == _DRIFT]
            if known and span.first <= self._next_inspection(known[-1][1]):
                known[-1][1] = max(known[-1][1], span.last)
            else:
                known.append([span.first, span.last])
        dates = dict(enumerate(night.date for night in self._nights))
        for (said, suppression, drift), known in periods.items():
            for first, last in known:
                gone = self._next_inspection(last)
                yield FindingHistory(
                    said,
                    suppression,
                    dates[first],
                    dates[last],
                    dates.get(gone),
                    came_with_judge=not drift and self._judged_anew(first),
                    went_with_judge=not drift and gone in dates and self._judges[gone] != self._judges[last],
                )

    def tools(self, comparison: Comparison) -> Iterator[ToolHistory]:
        versions: dict[ToolKey, list[ToolVersion]] = defaultdict(list)
        last_seen: dict[ToolKey, PageState] = {}
        inspected = False
        for span, status, state in self._states(comparison):
            night = self._nights[span.first].date
            for key, tools in state.tools.items():
                if key not in last_seen:
                    versions[key].append(_whole(night, "added" if inspected else "first seen", tools[-1]))
                elif versions[key][-1].event == "removed":
                    versions[key].append(ToolVersion(night, "back"))
                if last_seen.get(key, state) is not state:
                    for change in edits(last_seen[key], key, tools, state.sightings[0], comparison.stable):
                        marked = with_finding(change, self._worst_new_finding(span.first, tools[-1]))
                        versions[key].append(
                            ToolVersion(night, "changed", change=describe(marked, _MOST_FIELDS))
                        )
                last_seen[key] = state
            if status == "ok":
                inspected = True
                for key in last_seen.keys() - state.tools.keys():
                    looked = state.code_complete or key in last_seen[key].registered
                    if looked and versions[key][-1].event != "removed":
                        versions[key].append(ToolVersion(night, "removed"))
        for (origin, name), known in versions.items():
            yield ToolHistory(shown(name, 80), shown(origin, 270), tuple(known))

    def _states(self, comparison: Comparison) -> Iterator[tuple[NightSpan, str, PageState]]:
        """Each visit with its tools. The record of a set of tools is read only the first time."""
        states = {"": PageState([], comparison.stable)}
        varies = len({tools for *_, tools in self._visits if tools}) > 1
        for span, status, _, _, tools in self._visits:
            if tools and tools not in states:
                sighting = Sighting.read(self._nights[span.first].folder, span.offset or 0)
                if varies:
                    # A kind of secret that only a later release masks is no change.
                    sighting = replace(sighting, page=normalize_page(sighting.page))
                states[tools] = PageState([sighting], comparison.stable)
            yield span, status, states[tools or ""]

    def _next_inspection(self, after: int) -> int:
        """The number of the first later night on which the page was `ok`, or one past the last night."""
        later = (
            max(s.first, after + 1) for s, status, *_ in self._visits if status == "ok" and s.last > after
        )
        return next(later, len(self._nights))

    def _judged_anew(self, night: int) -> bool:
        """Whether the page's last full inspection before that night was judged in another way."""
        earlier = (
            min(s.last, night - 1) for s, status, *_ in self._visits if status == "ok" and s.first < night
        )
        return self._judges[max(earlier, default=night)] != self._judges[night]

    def _worst_new_finding(self, night: int, tool: Tool) -> Finding | None:
        earlier = {finding.fingerprint for span, finding in self._findings if span.first < night}
        new = (
            finding
            for span, finding in self._findings
            if span.first == night and finding.fingerprint not in earlier
            if (finding.origin, finding.tool) == (tool.origin, tool.name)
            if finding.rule == _DRIFT or not self._judged_anew(night)
        )
        return max(new, key=lambda finding: finding.severity.rank, default=None)


def _whole(night: date, event: Literal["first seen", "added"], tool: Tool) -> ToolVersion:
    parts = {
        "title": tool.title,
        "inputSchema": tool.input_schema or tool.input_schema_raw,
        "outputSchema": tool.output_schema or tool.output_schema_raw,
        "annotations": {**tool.annotations, **tool.annotation_texts},
        "exposedTo": tool.exposed_to,
    }
    definition = json.dumps({name: part for name, part in parts.items() if part}, ensure_ascii=False)
    texts = shown(tool.description, _LONGEST_TEXT), shown(definition, _LONGEST_TEXT)
    return ToolVersion(night, event, *texts, from_code=tool.from_code)
