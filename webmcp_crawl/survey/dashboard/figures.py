"""A night's counts as the rates that the dashboard shows."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from webmcp_crawl.records.run import Run
from webmcp_crawl.reports.audit import Audit, estimate
from webmcp_crawl.survey.data.statistics import Statistics

# What became of a site, in the order in which charts stack them. Each key is also a CSS class.
OUTCOMES = {
    "ok": "inspected",
    "screened": "screened",
    "partial": "partial",
    "blocked": "blocked",
    "failed": "failed",
    "skipped": "skipped",
    "left": "not visited",
}


def share(part: int, whole: int) -> float | None:
    """None, never zero, where there was nothing to count."""
    return part / whole if whole else None


def short_date(day: date) -> str:
    return f"{day.day} {day:%b}"


@dataclass(frozen=True)
class NightFigures:
    date: date
    counts: Statistics
    run: Run | None
    has_report: bool

    @property
    def whole(self) -> bool:
        """A night that was cut short overstates adoption, because sites with tools go first."""
        return self.run is None or self.run.state == "finished"

    @property
    def outcomes(self) -> dict[str, int]:
        counts = self.counts.statuses | {"left": (self.run and self.run.left) or 0}
        return {outcome: counts.get(outcome, 0) for outcome in OUTCOMES}

    @property
    def listed(self) -> int:
        return sum(self.outcomes.values())

    @property
    def coverage(self) -> float | None:
        return share(self.counts.inspected, self.listed)

    @property
    def reached(self) -> int:
        """What rates are shares of. The screen picks the inspected sites, so they alone are no sample."""
        return self.counts.inspected + self.counts.screened

    @property
    def adoption(self) -> float | None:
        """As counted, which on a night with screened sites is the least that it can be."""
        return share(self.counts.adopters, self.reached) if self.counts.inspected else None

    @cached_property
    def audit(self) -> Audit | None:
        counts = self.counts
        if not (counts.screened or counts.audited or counts.caught):
            return None
        return estimate(
            screened=counts.screened,
            audited=counts.audited,
            missed=counts.missed,
            inspected=counts.inspected,
            with_tools=counts.adopters,
        )

    def sites_flagged_by(self, rule: str) -> int:
        return sum(sum(row.sites.values()) for row in self.counts.rules if row.rule == rule)
