"""The contents of `summary.json`. `summary.schema.json` is generated from these classes."""

from dataclasses import dataclass, field
from typing import Literal

from webmcp_crawl.config.model import Config
from webmcp_crawl.records.finding import Confidence, Severity
from webmcp_crawl.records.page import Status
from webmcp_crawl.records.run import Shard, TextJudge
from webmcp_crawl.records.screening import SCREENED
from webmcp_crawl.records.version import FORMAT
from webmcp_crawl.reports.audit import Audit
from webmcp_crawl.reports.coverage import CodeCoverage
from webmcp_crawl.reports.driving import Driving
from webmcp_crawl.reports.groups import RecurringFinding
from webmcp_crawl.reports.tool_table import ToolRow

Outcome = Literal["passed", "failed", "incomplete", "interrupted"]
EXIT_CODES: dict[Outcome, int] = {"passed": 0, "failed": 1, "incomplete": 3, "interrupted": 130}


@dataclass(frozen=True, slots=True, kw_only=True)
class PageCounts:
    total: int
    ok: int
    partial: int
    blocked: int
    skipped: int
    failed: int
    # Those of the skipped ones that --screen did not open, since their text has no sign of WebMCP.
    screened: int = 0
    with_tools: int
    # How many of them are sets of tools that `lint` read from a file.
    listings: int

    @property
    def missed(self) -> int:
        """The pages that should have been inspected, and were not, or only in part."""
        return self.total - self.ok - self.screened


@dataclass(frozen=True, slots=True, kw_only=True)
class Missed:
    """A page that was not fully inspected."""

    url: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Gap:
    """The pages that were not fully inspected for one cause."""

    status: Status
    cause: str
    pages: int
    examples: tuple[Missed, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class FindingCounts:
    """`total` is the lines of `findings.jsonl`: `suppressed` + `filtered` + `shown`."""

    total: int
    suppressed: int
    filtered: int
    # Those of the filtered ones that have the same cause as a finding that is shown.
    folded: int = 0
    shown: int
    # The rest count the shown ones. `new` and `unchanged` are null without a baseline.
    distinct: int
    new: int | None
    unchanged: int | None
    by_severity: dict[str, int]
    by_rule: dict[str, int]
    # Here each alert counts once: a finding that recurs on many pages, or one decision for a site.
    causes_by_severity: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class Gate:
    fail_on: Severity | None
    require_complete: bool
    require_reached: bool = False
    min_severity: Severity
    min_confidence: Confidence
    # How many findings fail it, and how many alerts those are.
    failing: int
    failing_causes: int = 0

    def is_set_as(self, config: Config) -> bool:
        settings = ("fail_on", "require_complete", "require_reached", "min_severity", "min_confidence")
        return all(getattr(self, name) == getattr(config, name) for name in settings)


@dataclass(frozen=True, slots=True, kw_only=True)
class StaleSuppression:
    suppression: str
    reason: str
    state: Literal["unused", "expired"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    format: int = FORMAT
    outcome: Outcome
    exit_code: int
    # The run finished, every page that it took on is `ok`, and no probing or exploring was cut short.
    complete: bool
    # From `run.json`; null for a folder that has none.
    command: str | None
    state: str | None
    product_version: str | None
    rules_version: str | None
    browser_version: str | None
    list_hash: str | None
    shard: Shard | None
    started_at: str | None
    finished_at: str | None
    left: int | None
    bad_rows: int
    judge: TextJudge | None = None
    reach_flags: tuple[str, ...] = ()

    pages: PageCounts
    not_inspected: tuple[Gap, ...]
    # Distinct tools: a name counts once for its origin, on however many pages.
    tools: int
    # Here a name counts once in each frame of each page.
    tool_sightings: int = 0
    code: CodeCoverage = field(default_factory=CodeCoverage)
    driving: Driving = field(default_factory=Driving)
    # With --screen: what the audit found among the sites that show no sign.
    audit: Audit | None = None
    # What the tools can do: the hundred that can do the most.
    tool_table: tuple[ToolRow, ...] = ()
    findings: FindingCounts
    gate: Gate
    stale_suppressions: tuple[StaleSuppression, ...]
    worst: tuple[RecurringFinding, ...]
    # The alerts that `findings.sarif` has no room for.
    sarif_left_out: int = 0

    @property
    def misses(self) -> list[Gap]:
        """`not_inspected` without the screened pages, which have a line of their own."""
        return [gap for gap in self.not_inspected if gap.cause != SCREENED]

    @property
    def is_void(self) -> bool:
        """Whether the run has no result at all. That every page was screened is a result."""
        return self.inspected_nothing and not self.pages.screened

    @property
    def app_did_not_start(self) -> bool:
        """Whether a page's scripts failed, and no other page or tool makes up for that."""
        return not (self.pages.ok or self.tools) and any(gap.cause == "script" for gap in self.not_inspected)

    @property
    def inspected_nothing(self) -> bool:
        """An empty shard and an empty set of tools are whole results; a scan that saw no page is not."""
        if self.pages.total == 0:
            return not (self.state == "finished" and (self.shard is not None or self.command == "lint"))
        return self.pages.ok + self.pages.partial == 0
