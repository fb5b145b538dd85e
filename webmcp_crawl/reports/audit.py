"""What the screen missed, estimated from the screened sites that were opened all the same."""

import math
from bisect import bisect_left
from contextlib import closing
from dataclasses import dataclass, replace
from sqlite3 import Connection

from webmcp_crawl.records.disk import scratch_database
from webmcp_crawl.records.page import Page
from webmcp_crawl.text.origins import site_of

# The chance left out on each side of a 95% interval.
_TAIL = 0.025
_EXAMPLES = 50
_BATCH = 5000
# survey/data/sites.sql counts sites in the same way.
_COUNTS = """
SELECT total(screened AND NOT opened), total(drawn AND (ok OR caught)), total(drawn AND caught), total(ok),
    total(ok AND tools)
FROM (
    SELECT max(screened) AS screened, max(NOT screened) AS opened, max(ok) AS ok, max(tools) AS tools,
        max(caught) AS caught, min(audit OR screened) AND max(audit) AS drawn
    FROM pages GROUP BY site_of(listed)
)"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Estimate:
    """A share from 0 to 1, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Audit:
    """It counts sites, because whole sites are drawn."""

    # The sites of which no page was opened.
    screened: int
    # Those that would have been screened, were drawn, and gave an answer; and those of them with tools.
    audited: int
    missed: int
    # The inspected sites, audited ones too; and those of them with tools.
    inspected: int
    with_tools: int
    # The share that has tools, of the sites in which the screen sees no sign. None with no audited site.
    miss_rate: Estimate | None = None
    # Of inspected and screened sites. What was counted is the least that it can be.
    adoption_counted: float | None = None
    adoption_estimated: Estimate | None = None
    # The first few pages on which the audit found tools.
    caught: tuple[str, ...] = ()


def estimate(*, screened: int, audited: int, missed: int, inspected: int, with_tools: int) -> Audit:
    reached, signless = inspected + screened, audited + screened
    audit = Audit(
        screened=screened,
        audited=audited,
        missed=missed,
        inspected=inspected,
        with_tools=with_tools,
        adoption_counted=with_tools / reached if reached else None,
    )
    if not audited:
        return audit
    low = _fewest(missed, audited, signless)
    high = signless - _fewest(audited - missed, audited, signless)
    # A tiny population can put the exact bounds, which are whole sites, on one side of the plain ratio.
    likely = min(max(missed * signless / audited, low), high)
    sites = {"value": likely, "low": low, "high": high}
    audit = replace(audit, miss_rate=Estimate(**{key: n / signless for key, n in sites.items()}))
    if not reached:
        return audit
    adoption = {key: (with_tools + n - missed) / reached for key, n in sites.items()}
    return replace(audit, adoption_estimated=Estimate(**adoption))


def _fewest(found: int, drawn: int, population: int) -> int:
    """The exact lower bound on how many of a population are of a kind, when a sample had `found` of them.

    Misses are rare, and intervals that rest on the normal curve are too narrow for rare things.
    """

    def plausible(marked: int) -> bool:
        others, samples = population - marked, _log_choose(population, drawn)
        fewer = (
            math.exp(_log_choose(marked, n) + _log_choose(others, drawn - n) - samples)
            for n in range(max(0, drawn - others), found)
        )
        return 1 - sum(fewer) > _TAIL

    return found + bisect_left(range(found, population - (drawn - found)), True, key=plausible)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


class AuditTally:
    """Pages are gathered into sites on disk, so that a run of any size fits in memory."""

    def __init__(self) -> None:
        self._database: Connection | None = None
        self._rows: list[tuple[object, ...]] = []
        self._caught: list[str] = []
        self._screening = False

    def add(self, page: Page) -> None:
        audit = page.rendered is not None and page.rendered.why == "audit"
        caught = audit and bool(page.defined)
        self._screening |= page.screened or audit
        if caught:
            self._caught = sorted([*self._caught, page.url])[:_EXAMPLES]
        if page.screened or page.status in ("ok", "partial"):
            row = page.seed or page.url, page.screened, page.inspected, bool(page.tools), audit, caught
            self._rows.append(row)
            if len(self._rows) == _BATCH:
                self._store()

    def result(self) -> Audit | None:
        """Ask once, when all pages have been added. None if no page was screened or audited."""
        with closing(self._store()) as database:
            if not self._screening:
                return None
            database.create_function("site_of", 1, site_of)
            screened, audited, missed, inspected, with_tools = map(int, database.execute(_COUNTS).fetchone())
        audit = estimate(
            screened=screened, audited=audited, missed=missed, inspected=inspected, with_tools=with_tools
        )
        return replace(audit, caught=tuple(self._caught))

    def _store(self) -> Connection:
        schema = "CREATE TABLE pages (listed, screened, ok, tools, audit, caught); BEGIN"
        self._database = self._database or scratch_database(schema)
        self._database.executemany("INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?)", self._rows)
        self._rows.clear()
        return self._database


def percent(rate: float | None) -> str:
    if rate is None:
        return "–"
    if rate in (0, 1):
        return f"{rate:.0%}"
    if rate < 0.01:
        return f"{rate:.2%}" if rate >= 0.0001 else "<0.01%"
    return f"{rate:.1%}" if rate < 0.9995 else ">99.9%"


def interval(rate: Estimate) -> str:
    return f"{percent(rate.low)} to {percent(rate.high)}"


def sentences(audit: Audit) -> list[str]:
    """The audit in words. They hold no page text, so `caught` is for the caller to show."""
    said = []
    if rate := audit.miss_rate:
        said.append(
            f"Audit: {audit.missed:,} of {audit.audited:,} sites with no sign had tools when opened, "
            f"a miss rate of {percent(rate.value)} (95% interval: {interval(rate)})."
        )
    elif audit.screened:
        said.append("No screened site was audited, so the miss rate is unknown. Raise --audit-share.")
    if audit.screened or audit.audited:
        adoption = audit.adoption_estimated
        said.append(
            f"Adoption: {percent(audit.adoption_counted)} as counted ({audit.with_tools:,} of "
            f"{audit.inspected + audit.screened:,} inspected or screened sites)"
            + (f", {percent(adoption.value)} as estimated ({interval(adoption)})." if adoption else ".")
        )
    return said
