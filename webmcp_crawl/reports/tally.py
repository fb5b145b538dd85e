"""Summing up a run folder in one pass over each of its files."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from webmcp_crawl.config.model import Config
from webmcp_crawl.records.finding import Finding, Severity
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.page import Page, Status
from webmcp_crawl.reports.groups import digest, heaviest, weigh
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
from webmcp_crawl.text.masking import mask

_WORST = 50
_EXAMPLES = 20
_MAX_CAUSES = 100


def summarize(folder: RunFolder, config: Config, worst: int = _WORST) -> Summary:
    run, pages, findings = folder.run(), _PageTally(folder.pages()), _FindingTally(config)
    groups, distinct = heaviest(findings.listed(folder.findings()), worst)
    counts = pages.counts()
    finished = run is None or run.state == "finished"
    summary = Summary(
        outcome="passed",
        exit_code=0,
        complete=finished and counts.missed == 0,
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
        pages=counts,
        not_inspected=pages.gaps(),
        tools=pages.tools,
        findings=findings.counts(distinct),
        gate=findings.gate(),
        stale_suppressions=findings.stale_suppressions(),
        worst=tuple(groups),
    )
    outcome = _outcome(summary)
    complete = summary.complete and not summary.inspected_nothing
    return replace(summary, outcome=outcome, exit_code=EXIT_CODES[outcome], complete=complete)


def _outcome(summary: Summary) -> Outcome:
    if summary.state == "interrupted":
        return "interrupted"
    if summary.inspected_nothing or (summary.gate.require_complete and not summary.complete):
        return "incomplete"
    return "failed" if summary.gate.failing else "passed"


class _PageTally:
    def __init__(self, pages: Iterable[Page]) -> None:
        self.tools = self._with_tools = self._listings = 0
        self._statuses: Counter[Status] = Counter()
        self._causes: Counter[tuple[Status, str]] = Counter()
        self._examples: dict[tuple[Status, str], list[Missed]] = defaultdict(list)
        for page in pages:
            self._statuses[page.status] += 1
            self._with_tools += bool(page.tools)
            self._listings += page.kind == "listing"
            names = {(tool.frame, tool.name) for tool in page.tools}
            self.tools += len(page.tools if page.kind == "listing" else names)
            if not page.inspected:
                self._miss(page)

    def _miss(self, page: Page) -> None:
        cause = page.status, page.cause or "other"
        if cause not in self._causes and len(self._causes) >= _MAX_CAUSES:
            cause = page.status, "other"
        self._causes[cause] += 1
        if self._causes[cause] <= _EXAMPLES:
            self._examples[cause].append(Missed(url=page.url, reason=page.reason or page.status))

    def counts(self) -> PageCounts:
        return PageCounts(
            total=self._statuses.total(),
            ok=self._statuses["ok"],
            partial=self._statuses["partial"],
            blocked=self._statuses["blocked"],
            skipped=self._statuses["skipped"],
            failed=self._statuses["failed"],
            with_tools=self._with_tools,
            listings=self._listings,
        )

    def gaps(self) -> tuple[Gap, ...]:
        return tuple(
            Gap(status=status, cause=cause, pages=count, examples=tuple(self._examples[status, cause]))
            for (status, cause), count in sorted(self._causes.items(), key=lambda item: (-item[1], item[0]))
        )


class _FindingTally:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._unused = list(config.suppressions)
        self._total = self._suppressed = self._failing = 0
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
            elif self._config.shows(finding):
                self._failing += self._config.fails_gate(finding)
                self._states[finding.baseline] += 1
                self._severities[finding.severity] += 1
                self._rules[finding.rule] += 1
                # Pages that were not inspected have a section of their own.
                if finding.rule != "not-inspected":
                    yield _key(finding), _weight(finding), finding

    def counts(self, distinct: int) -> FindingCounts:
        shown = self._rules.total()
        return FindingCounts(
            total=self._total,
            suppressed=self._suppressed,
            filtered=self._total - self._suppressed - shown,
            shown=shown,
            distinct=distinct,
            new=self._states["new"] if self._compared else None,
            unchanged=self._states["unchanged"] if self._compared else None,
            by_severity={severity.value: self._severities[severity] for severity in reversed(Severity)},
            by_rule=dict(sorted(self._rules.items())),
        )

    def gate(self) -> Gate:
        return Gate(
            fail_on=self._config.fail_on,
            require_complete=self._config.require_complete,
            min_severity=self._config.min_severity,
            min_confidence=self._config.min_confidence,
            failing=self._failing,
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


def _key(finding: Finding) -> str:
    """The same words about the same tool are one entry, on whichever site."""
    file = finding.source and finding.source.file
    said = finding.rule, finding.severity, finding.tool, finding.path, finding.message, finding.evidence
    return digest(*said, finding.baseline, file)


def _weight(finding: Finding) -> int:
    return weigh(finding.baseline != "unchanged", finding.severity.rank, finding.confidence.rank)
