"""The settings in force for one command."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from webmcp_crawl.records.finding import Category, Confidence, Finding, Severity
from webmcp_crawl.text.origins import host_of


@dataclass(frozen=True, slots=True, kw_only=True)
class Suppression:
    """An accepted risk. It covers the findings that match every field it names."""

    reason: str
    rule: str | None = None
    site: str | None = None
    tool: str | None = None
    fingerprint: str | None = None
    # The last day, in UTC, on which it holds.
    expires: date | None = None

    def expired(self) -> bool:
        return self.expires is not None and self.expires < datetime.now(UTC).date()

    def covers(self, finding: Finding) -> bool:
        return (
            self.rule in (None, finding.rule, *finding.formerly)
            and self.tool in (None, finding.tool)
            and self.fingerprint in (None, finding.fingerprint, *finding.formerly)
            and (self.site is None or self._owns(finding.page) or self._owns(finding.origin or ""))
        )

    def _owns(self, url: str) -> bool:
        return f".{host_of(url)}".endswith(f".{self.site}")

    def __str__(self) -> str:
        named = {"rule": self.rule, "site": self.site, "tool": self.tool, "fingerprint": self.fingerprint}
        return ", ".join(f"{key} {value}" for key, value in named.items() if value)


@dataclass(frozen=True, slots=True, kw_only=True)
class Config:
    """Every setting, with its default. `load_config` checks the values."""

    fail_on: Severity | None = None
    min_severity: Severity = Severity.INFO
    min_confidence: Confidence = Confidence.LOW
    require_complete: bool = False
    require_reached: bool = False
    baseline: Path | None = None
    # An origin of this run, to the origin that it had in the baseline.
    origin_alias: Mapping[str, str] = field(default_factory=dict)
    source_root: Path | None = None
    omit_suppressed: bool = False
    # Keeps the alerts of one scan apart from those of another in the same repository.
    sarif_category: str = "webmcp-crawl"

    browser: Path | None = None
    browser_args: tuple[str, ...] = ()
    timeout: float = 30.0
    # Seconds after its load for which a page with a sign of WebMCP is watched.
    wait: float = 5.0
    # Patterns for the URLs or paths of scripts whose absence does not mean that the app failed to start.
    optional_scripts: tuple[str, ...] = ()
    concurrency: int | None = None
    proxy: str | None = None
    # PEM certificates to trust besides the usual ones.
    ca_file: Path | None = None
    pages_per_browser: int = 100

    # Paths or hash routes to visit on each site, besides what is listed.
    route: tuple[str, ...] = ()
    # An origin that a list or sitemap names, to the one that is visited in its place.
    replace_origin: Mapping[str, str] = field(default_factory=dict)
    ignore_robots: bool = False
    depth: int = 0
    max_pages_per_site: int = 50
    contact: str | None = None
    column: str | None = None
    exclude: Path | None = None
    # Seconds between two pages of one site.
    delay: float = 1.0
    # Hosts or CIDR ranges that count as public although they are private.
    treat_as_public: tuple[str, ...] = ()

    screen: bool = False
    # The share of screened sites that is opened all the same.
    audit_share: float = 0.01
    # How much code the screen reads for one page before it has the page opened instead.
    screen_bytes: int = 16_000_000

    # Patterns for the URLs or paths of POSTs that only read, and so are not held back.
    read_posts: tuple[str, ...] = ()
    # The calls and clicks, and the seconds, that --probe and --explore may spend on one site.
    explore_steps: int = 150
    explore_seconds: float = 90.0

    suppressions: tuple[Suppression, ...] = ()
    # A rule id, to the severity that all its findings get.
    severity: Mapping[str, Severity] = field(default_factory=dict)
    # As written in the file: the packages that use these two check them.
    patterns: tuple[Mapping[str, Any], ...] = ()
    live: Mapping[str, Any] = field(default_factory=dict)

    def shows(self, finding: Finding) -> bool:
        """Whether reports and the gate see a finding. No filter hides that something went uninspected."""
        return finding.category is Category.COVERAGE or (
            finding.severity.rank >= self.min_severity.rank
            and finding.confidence.rank >= self.min_confidence.rank
            and not self.folds(finding)
        )

    def folds(self, finding: Finding) -> bool:
        """Whether another finding is shown in its place. That one is no milder, but may be less sure."""
        lead = finding.folded_into
        return lead is not None and lead.confidence.rank >= self.min_confidence.rank

    def fails_gate(self, finding: Finding) -> bool:
        return (
            self.fail_on is not None
            and finding.severity.rank >= self.fail_on.rank
            and finding.baseline != "unchanged"
            and finding.suppression is None
            and self.shows(finding)
        )
