"""A run's findings, with those that recur on many pages folded into one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from webmcp_crawl.records.finding import Finding, Severity
from webmcp_crawl.reports.groups import cause_key, decision, in_general, is_habit
from webmcp_crawl.reports.html.excerpt import Excerpt
from webmcp_crawl.reports.html.limits import Limits
from webmcp_crawl.text.origins import OPAQUE, origin_of

NOT_INSPECTED = "not-inspected"
_ORIGIN = re.compile(r"https?://(?:\[[^\]]*\]|[\w-]+(?:\.[\w-]+)*)(?::\d+)?")
# Chromium's code for the fault keeps a fingerprint stable, and tells a reader nothing.
_CODE_AS_EVIDENCE = "incomplete-form"


@dataclass(slots=True)
class Occurrence:
    """One finding of a group. `PageSample` fills in the rest when it reads the page."""

    finding: Finding
    # The page's number in the report, and the tool's index in `Page.defined`.
    page: int | None = None
    version: int | None = None
    excerpt: Excerpt | None = None


@dataclass(slots=True)
class FindingGroup:
    """Findings that say the same. `shared` has only the tool, path and evidence that all of them have."""

    shared: Finding
    places: list[Occurrence] = field(default_factory=list)
    # A finding that recurs on many pages is one cause.
    causes: int = 0
    count: int = 0
    pages: int = 0
    last_page: str | None = None

    @property
    def excerpt(self) -> Excerpt | None:
        """The evidence in its context, if that is known to be the same everywhere."""
        excerpts = {place.excerpt for place in self.places}
        return excerpts.pop() if len(excerpts) == 1 and len(self.places) == self.count else None


class FindingGroups:
    """Counts every finding, and keeps as many groups as the limits allow, the most pressing first."""

    def __init__(self, findings: Iterable[Finding], keep: Callable[[Finding], bool], limits: Limits) -> None:
        self._limits = limits
        self._by_urgency: dict[tuple[int, ...], dict[object, FindingGroup]] = {}
        self._size = self._places = 0
        self._causes: set[int] = set()
        # These count the causes of the findings that are kept and not suppressed.
        self.severities: Counter[Severity] = Counter()
        self.rules: Counter[tuple[str, Severity]] = Counter()
        self.new = self.unchanged = self.not_inspected = 0
        self.suppressed = self.filtered = 0
        for finding in findings:
            if keep(finding):
                is_new_cause = self._is_new_cause(finding)
                if is_new_cause:
                    self._count(finding)
                self._add(finding, is_new_cause)
            elif finding.folded_into is None:
                self.filtered += 1
        self.groups = [
            group
            for urgency in sorted(self._by_urgency, reverse=True)
            for group in sorted(self._by_urgency[urgency].values(), key=lambda group: -group.count)
        ]

    @property
    def worst_rules(self) -> list[tuple[str, Severity, int]]:
        """Each rule that was raised, with its worst severity and its count."""
        rules: dict[str, tuple[str, Severity, int]] = {}
        for (rule, severity), count in sorted(self.rules.items(), key=lambda item: -item[0][1].rank):
            _, worst, total = rules.get(rule, (rule, severity, 0))
            rules[rule] = (rule, worst, total + count)
        return sorted(rules.values(), key=lambda rule: (-rule[1].rank, -rule[2]))

    @property
    def unlisted(self) -> int:
        return self.severities.total() + self.suppressed - sum(group.causes for group in self.groups)

    def _is_new_cause(self, finding: Finding) -> bool:
        if finding.rule == NOT_INSPECTED:
            return True
        known = len(self._causes)
        self._causes.add(hash((cause_key(finding), finding.suppression)))
        return len(self._causes) > known

    def _count(self, finding: Finding) -> None:
        if finding.suppression is not None:
            self.suppressed += 1
            return
        self.severities[finding.severity] += 1
        self.rules[finding.rule, finding.severity] += 1
        self.new += finding.baseline == "new"
        self.unchanged += finding.baseline == "unchanged"
        self.not_inspected += finding.rule == NOT_INSPECTED

    def _add(self, finding: Finding, is_new_cause: bool) -> None:
        shown = _shortened(finding, self._limits.line)
        message, evidence = (_for_any_site(text, shown.page) for text in (shown.message, shown.evidence))
        key: tuple[object, ...] = shown.rule, message, shown.fix, shown.baseline, shown.suppression
        # A mild remark that is made of many tools or fields is one row.
        if shown.severity.rank > Severity.LOW.rank:
            key += shown.tool, shown.path, evidence
        if decision(finding):
            key = cause_key(finding), shown.suppression
        urgency = _urgency(finding)
        group = self._by_urgency.get(urgency, {}).get(key)
        if group is None:
            if not self._make_room(urgency):
                return
            group = self._by_urgency.setdefault(urgency, {})[key] = FindingGroup(shown)
        else:
            group.shared = _in_common(group.shared, shown, message, evidence)
        group.causes += is_new_cause
        group.count += 1
        group.pages += finding.page != group.last_page  # A page's findings are stored together.
        group.last_page = finding.page
        # Every group keeps some places, even after one common finding has used up the rest.
        if len(group.places) < 3 or self._places < self._limits.places:
            group.places.append(Occurrence(shown))
            self._places += 1

    def _make_room(self, urgency: tuple[int, ...]) -> bool:
        if self._size < self._limits.findings:
            self._size += 1
            return True
        least = min(self._by_urgency)
        if least >= urgency:
            return False
        self._places -= len(self._by_urgency[least].popitem()[1].places)
        if not self._by_urgency[least]:
            del self._by_urgency[least]
        return True


def _in_common(one: Finding, other: Finding, message: str, evidence: str) -> Finding:
    """`message` and `evidence` are those of `other`, with its site's name left out."""
    if one.evidence == other.evidence:
        evidence = one.evidence
    elif _for_any_site(one.evidence, one.page) != evidence:
        evidence = ""
    if decision(one):
        same = _for_any_site(one.message, one.page) == message
        if is_habit(one):
            one = in_general(one, same_message=same, same_fix=one.fix == other.fix)
        message = message if same else one.message
    return replace(
        one,
        tool=one.tool if one.tool == other.tool else None,
        path=one.path if one.path == other.path else None,
        message=one.message if one.message == other.message else message,
        evidence=evidence,
        seen=one.seen or other.seen,
    )


def _for_any_site(text: str, page: str) -> str:
    """A widget's finding names each site that embeds it, and is the same finding all the same."""
    if "://" not in text or (origin := origin_of(page)) == OPAQUE:
        return text
    return _ORIGIN.sub(lambda named: "[each site]" if named[0] == origin else named[0], text)


def _urgency(finding: Finding) -> tuple[int, ...]:
    # Pages that were not inspected have their own count and list, so their findings give way first.
    return (
        finding.suppression is None,
        finding.severity.rank,
        finding.rule != NOT_INSPECTED,
        finding.baseline != "unchanged",
        0 if decision(finding) else finding.confidence.rank,
    )


def _shortened(finding: Finding, limit: int) -> Finding:
    texts = {name: getattr(finding, name) for name in ("tool", "path", "message", "evidence", "fix")}
    long = {name: text[:limit] + "…" for name, text in texts.items() if text and len(text) > limit}
    long |= {"evidence": ""} if finding.rule == _CODE_AS_EVIDENCE else {}
    return replace(finding, **long) if long else finding
