"""Summing up a run folder in one pass over each of its files."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from webmcp_crawl.config.model import Config
from webmcp_crawl.records.finding import Finding, Severity
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.page import Page, Status
from webmcp_crawl.records.screening import SCREENED
from webmcp_crawl.reports.audit import Audit, AuditTally
from webmcp_crawl.reports.coverage import CodeCoverage, CodeTally
from webmcp_crawl.reports.driving import Driving, DrivingTally
from webmcp_crawl.reports.groups import cause_key, heaviest, weigh
from webmcp_crawl.reports.summary import (
    EXIT_CODES,
    FindingCounts,
    Gap,
    Gate,
    Missed,
    Outcome,
    PageCounts,
    StaleSuppression,
    Summary,
)
from webmcp_crawl.rules.traits.parties import home
from webmcp_crawl.text.masking import mask

_WORST = 50
_EXAMPLES = 20
_MAX_CAUSES = 100


def summarize(
    folder: RunFolder, config: Config, worst: int = _WORST, pages: "PageTally | None" = None
) -> Summary:
    """`pages` saves reading the run's pages again."""
    run, pages, findings = folder.run(), pages or PageTally(folder.pages()), _FindingTally(config)
    groups, weights = heaviest(findings.listed(folder.findings()), worst)
    counts = pages.counts()
    finished = run is None or run.state == "finished"
    summary = Summary(
        outcome="passed",
        exit_code=0,
        complete=finished and counts.ok == counts.total and not pages.driving.cut_short,
        command=run.command if run else None,
        state=run.state if run else None,
        product_version=run.product_version if run else None,
        rules_version=run.rules_version if run else None,
        browser_version=run.browser_version if run else None,
        list_hash=run.list_hash if run else None,
        shard=run.shard if run else None,
        started_at=run.started_at if run else None,
        finished_at=run.finished_at if run else None,
        left=run.left if run else None,
        bad_rows=run.bad_rows if run else 0,
        judge=(run.judge or "built-in") if run else None,
        reach_flags=run.reach_flags if run else (),
        pages=counts,
        not_inspected=pages.gaps(),
        tools=pages.tools,
        tool_sightings=pages.sightings,
        code=pages.code,
        driving=pages.driving,
        audit=pages.audit,
        findings=findings.counts(weights),
        gate=findings.gate(weights),
        stale_suppressions=findings.stale_suppressions(),
        worst=tuple(groups),
    )
    outcome = _outcome(summary)
    complete = summary.complete and not summary.inspected_nothing
    return replace(summary, outcome=outcome, exit_code=EXIT_CODES[outcome], complete=complete)


def _outcome(summary: Summary) -> Outcome:
    if summary.state == "interrupted":
        return "interrupted"
    if summary.is_void or (summary.gate.require_complete and not summary.complete):
        return "incomplete"
    if summary.gate.require_reached and not summary.code.all_reached:
        return "incomplete"
    if summary.gate.failing:
        return "failed"
    return "incomplete" if summary.gate.fail_on is not None and summary.app_did_not_start else "passed"


def count_tools(page: Page) -> int:
    """The versions of one tool count once."""
    return len(page.tools if page.kind == "listing" else {(tool.frame, tool.name) for tool in page.tools})


class PageTally:
    """The totals of a run's pages, which every report shares."""

    def __init__(self, pages: Iterable[Page] = ()) -> None:
        self.with_tools = self.listings = self.sightings = self.screened = 0
        self.statuses: Counter[Status] = Counter()
        self.causes: Counter[tuple[Status, str]] = Counter()
        self._examples: dict[tuple[Status, str], list[Missed]] = defaultdict(list)
        self._listed_tools = 0
        self._code_tally, self._driving_tally = CodeTally(), DrivingTally()
        self._audit_tally = AuditTally()
        # Hashes, because a page chooses how long a name is.
        self._page_tools: set[int] = set()
        for page in pages:
            self.add(page)

    @property
    def total(self) -> int:
        return self.statuses.total()

    @property
    def tools(self) -> int:
        """A name counts once for its origin, on however many pages. Each entry of a listing is a tool."""
        return len(self._page_tools) + self._listed_tools

    @cached_property
    def code(self) -> CodeCoverage:
        """Ask for it once all pages have been added."""
        return self._code_tally.coverage(self.tools)

    @cached_property
    def driving(self) -> Driving:
        return self._driving_tally.result()

    @cached_property
    def audit(self) -> Audit | None:
        return self._audit_tally.result()

    def add(self, page: Page) -> None:
        self.statuses[page.status] += 1
        self._audit_tally.add(page)
        if page.screened:
            self.screened += 1
            return
        self._code_tally.add(page)
        self._driving_tally.add(page)
        self.with_tools += bool(page.tools)
        self.sightings += count_tools(page)
        if page.kind == "listing":
            self.listings += 1
            self._listed_tools += len(page.tools)
        else:
            self._page_tools.update(hash((home(page, tool), tool.name)) for tool in page.tools)
        if not page.inspected:
            self._miss(page)

    def _miss(self, page: Page) -> None:
        cause = page.status, page.cause or "other"
        if cause not in self.causes and len(self.causes) >= _MAX_CAUSES:
            cause = page.status, "other"
        self.causes[cause] += 1
        if self.causes[cause] <= _EXAMPLES:
            self._examples[cause].append(Missed(url=page.url, reason=page.reason or page.status))

    def counts(self) -> PageCounts:
        return PageCounts(
            total=self.total,
            ok=self.statuses["ok"],
            partial=self.statuses["partial"],
            blocked=self.statuses["blocked"],
            skipped=self.statuses["skipped"],
            failed=self.statuses["failed"],
            screened=self.screened,
            with_tools=self.with_tools,
            listings=self.listings,
        )

    def gaps(self) -> tuple[Gap, ...]:
        gaps = [
            Gap(status=status, cause=cause, pages=count, examples=tuple(self._examples[status, cause]))
            for (status, cause), count in sorted(self.causes.items(), key=lambda item: (-item[1], item[0]))
        ]
        if self.screened:
            gaps.append(Gap(status="skipped", cause=SCREENED, pages=self.screened, examples=()))
        return tuple(gaps)


class _FindingTally:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._unused = list(config.suppressions)
        self._total = self._suppressed = self._folded = self._failing = 0
        # Each finding that a page was not inspected is a cause of its own.
        self._gaps: Counter[int] = Counter()
        # Findings of one weight are alike in all that the gate goes by.
        self._examples: dict[int, Finding] = {}
        self._compared = config.baseline is not None
        self._states: Counter[str | None] = Counter()
        self._severities: Counter[Severity] = Counter()
        self._rules: Counter[str] = Counter()

    def listed(self, findings: Iterable[Finding]) -> Iterator[tuple[str, int, Finding]]:
        """Count every finding, and pass on those that a reader should see, with their key and weight."""
        for finding in findings:
            self._total += 1
            self._compared |= finding.baseline is not None
            self._unused = [entry for entry in self._unused if not entry.covers(finding)]
            if finding.suppression is not None:
                self._suppressed += 1
            elif self._config.folds(finding):
                self._folded += 1
            elif self._config.shows(finding):
                self._examples[_weight(finding)] = finding
                self._failing += self._config.fails_gate(finding)
                self._states[finding.baseline] += 1
                self._severities[finding.severity] += 1
                self._rules[finding.rule] += 1
                # Pages that were not inspected have a section of their own.
                if finding.rule == "not-inspected":
                    self._gaps[_weight(finding)] += 1
                else:
                    yield cause_key(finding), _weight(finding), finding

    def counts(self, weights: Counter[int]) -> FindingCounts:
        shown = self._rules.total()
        causes: Counter[Severity] = Counter()
        for weight, count in (weights + self._gaps).items():
            causes[self._examples[weight].severity] += count
        return FindingCounts(
            total=self._total,
            suppressed=self._suppressed,
            filtered=self._total - self._suppressed - shown,
            shown=shown,
            folded=self._folded,
            distinct=weights.total(),
            new=self._states["new"] if self._compared else None,
            unchanged=self._states["unchanged"] if self._compared else None,
            by_severity={severity.value: self._severities[severity] for severity in reversed(Severity)},
            by_rule=dict(sorted(self._rules.items())),
            causes_by_severity={severity.value: causes[severity] for severity in reversed(Severity)},
        )

    def gate(self, weights: Counter[int]) -> Gate:
        causes = (weights + self._gaps).items()
        return Gate(
            fail_on=self._config.fail_on,
            require_complete=self._config.require_complete,
            require_reached=self._config.require_reached,
            min_severity=self._config.min_severity,
            min_confidence=self._config.min_confidence,
            failing=self._failing,
            failing_causes=sum(n for weight, n in causes if self._config.fails_gate(self._examples[weight])),
        )

    def stale_suppressions(self) -> tuple[StaleSuppression, ...]:
        return tuple(
            StaleSuppression(
                suppression=mask(str(entry)),
                reason=mask(entry.reason),
                state="expired" if entry.expired() else "unused",
            )
            for entry in self._config.suppressions
            if entry.expired() or entry in self._unused
        )


def _weight(finding: Finding) -> int:
    return weigh(
        finding.baseline != "unchanged", finding.severity.rank, finding.confidence.rank, finding.seen
    )
