"""`STORE/index.html`: the survey at a glance, in one file with no script."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from webmcp_crawl.records.finding import Severity
from webmcp_crawl.reports.html.document import asset, render_document
from webmcp_crawl.survey.dashboard.charts import Chart, Curve, DateAxis, Segment, Series, stacked
from webmcp_crawl.survey.dashboard.figures import OUTCOMES, NightFigures, share
from webmcp_crawl.survey.dashboard.night_pages import in_brief
from webmcp_crawl.survey.dashboard.pages import PACKAGE, Links, render
from webmcp_crawl.survey.data.statistics import RuleCount, Statistics
from webmcp_crawl.survey.diff.display import shown
from webmcp_crawl.survey.diff.log import ChangeLog
from webmcp_crawl.survey.store import judged_by

_KINDS = {
    "imperative": "Imperative",
    "declarative": "Declarative",
    "polyfill": "Polyfill",
    "legacy": "Legacy API",
}
_HINTS = {
    "readOnlyHint": "readOnlyHint",
    "untrustedContentHint": "untrustedContentHint",
    "consequentialHint": "consequentialHint",
    "autosubmit": "autosubmit",
    "none": "No hint set",
}
_TRIALS = {
    "visible": "Valid token, native tools",
    "unused": "Valid token, no native tool",
    "expired": "Expired token",
    "missing": "No token",
}
_WORST_FIRST = list(reversed(Severity))
_CATCHES = 24


@dataclass(frozen=True, slots=True)
class LegendRow:
    key: str
    label: str
    tone: str
    # Of the last night.
    count: int
    # One for each night.
    rates: list[float | None]


@dataclass(frozen=True, slots=True)
class Breakdown:
    chart: Chart
    parts: list[LegendRow]


@dataclass(frozen=True, slots=True)
class RuleRow:
    rule: str
    worst: Severity
    at_worst: int
    sites: int
    bar: list[Segment]
    caption: str
    trend: Curve


def render_overview(nights: Sequence[NightFigures], changes: ChangeLog, sites: Set[str]) -> str:
    """`changes` are those of the last night, and `sites` those that have a page."""
    axis, last = DateAxis(nights), nights[-1]
    earlier = next((night for night in reversed(nights[:-1]) if night.whole and night.coverage), None)
    body = render(
        "overview.html",
        Links(sites),
        nights=nights,
        last=last,
        earlier=earlier if last.whole and last.coverage else None,
        cautions=list(_cautions(nights)),
        adoption=axis.rates(_adoption(nights)),
        screening=any(night.audit for night in nights),
        caught=[(night.date, site) for night in nights[::-1] for site in night.counts.caught_sites][
            :_CATCHES
        ],
        coverage=axis.coverage(),
        kinds=_breakdown(nights, _KINDS, lambda counts: (counts.sites_by_kind, counts.adopters)),
        hints=_breakdown(nights, _HINTS, lambda counts: (counts.tools_by_hint, counts.tools)),
        trials=_breakdown(nights, _TRIALS, lambda counts: (counts.sites_by_trial, counts.adopters)),
        rules=_rule_rows(nights),
        change_counts=changes.counts,
        changes=in_brief(changes),
        outcomes=OUTCOMES,
        stacked=stacked,
    )
    return render_document(f"WebMCP survey, {last.date}", body, styles=[asset(PACKAGE, "dashboard.css")])


def list_names(counts: Statistics) -> dict[str, str]:
    """The title of each list of sites that a figure leads to, by its name in `site_lists.sql`."""
    names = {
        "serious": "High or critical findings",
        "tools": "Inspected, with tools",
        "unconfirmed": "Not fully inspected, with tools",
        "unreached": "With tools that are only in the code",
        "not-inspected": "Not fully inspected, and not screened",
        "audited": "Audited",
        "missed": "Audited, with tools",
        "caught": "Caught by the audit",
        **{status: f"Status: {label}" for status, label in OUTCOMES.items() if status != "left"},
        **{f"kind:{key}": f"Registered: {label}" for key, label in _KINDS.items()},
        **{f"hint:{key}": f"Has a tool with: {label}" for key, label in _HINTS.items()},
        **{f"trial:{key}": f"Origin trial: {label}" for key, label in _TRIALS.items()},
    }
    for row in counts.rules:
        rule, worst = shown(row.rule, 80), next(level for level in _WORST_FIRST if level in row.sites)
        names |= {f"rule:{row.rule}": f"Rule: {rule}", f"{worst}:{row.rule}": f"Rule: {rule}, {worst}"}
    names["platform"] = "On any platform"
    for platform in counts.platforms:
        names[f"platform:{platform.id}"] = f"Platform: {shown(', '.join(platform.tools), 60)}"
    for provider in counts.providers:
        names[f"provider:{provider.id}"] = f"Reached by {shown(provider.id, 270)}"
        names[f"delivered:{provider.id}"] = f"Delivered to by {shown(provider.id, 270)}"
    return names


def _adoption(nights: Sequence[NightFigures]) -> list[Series]:
    counted = [night.adoption for night in nights]
    estimates = [night.audit.adoption_estimated if night.audit else None for night in nights]
    if not any(estimates):
        return [Series("with tools", "series-1", counted)]
    estimated = [one.value if one else None for one in estimates]
    return [Series("as counted", "series-1", counted), Series("as estimated", "series-4", estimated)]


def _breakdown(
    nights: Sequence[NightFigures],
    labels: Mapping[str, str],
    counted: Callable[[Statistics], tuple[Mapping[str, int], int]],
) -> Breakdown:
    tallies = [counted(night.counts) for night in nights]
    series, parts = [], []
    for number, (key, label) in enumerate(labels.items(), 1):
        tone = "series-5" if key in ("none", "missing") else f"series-{number}"
        rates = [share(tally.get(key, 0), whole) for tally, whole in tallies]
        parts.append(LegendRow(key, label, tone, tallies[-1][0].get(key, 0), rates))
        if any(rates):
            series.append(Series(label, tone, rates))
    return Breakdown(DateAxis(nights).rates(series), parts)


def _rule_rows(nights: Sequence[NightFigures]) -> list[RuleRow]:
    counts, axis = nights[-1].counts.rules, DateAxis(nights)
    most = max((sum(count.sites.values()) for count in counts), default=0)

    def row(count: RuleCount) -> RuleRow:
        sites: dict[str, int] = {level: count.sites[level] for level in _WORST_FIRST if level in count.sites}
        trend = [
            share(night.sites_flagged_by(count.rule), night.reached if night.coverage else 0)
            for night in nights
        ]
        caption = ", ".join(f"{n:,} {level}" for level, n in sites.items())
        worst = Severity(next(iter(sites)))
        return RuleRow(
            count.rule,
            worst,
            sites[worst],
            sum(sites.values()),
            stacked(sites, most),
            caption,
            axis.spark(trend),
        )

    return sorted(map(row, counts), key=lambda row: (-row.worst.rank, -row.sites, row.rule))


def _cautions(nights: Sequence[NightFigures]) -> Iterator[str]:
    """Whatever makes one night unlike another for reasons that are not the web's."""
    last, runs = nights[-1], [(night.date, night.run) for night in nights if night.run]
    if not last.whole:
        left = last.outcomes["left"]
        yield (
            f"The night of {last.date} is unfinished"
            + (f", with {left:,} URLs not visited" if left else "")
            + ". Sites known to have tools go first, so its adoption is overstated."
        )
    if shard := last.run and last.run.shard:
        yield f"The night of {last.date} is only shard {shard.index} of {shard.count} of the list."
    if len({judged_by(run) for _, run in runs}) > 1:
        yield (
            "The nights had different rules or a different judge of text, so a step in a rule's trend may "
            "not be the sites' doing. To judge them all alike, run survey with --rejudge."
        )
    if others := [day for day, run in runs if run.list_hash != runs[-1][1].list_hash]:
        yield f"The list last changed after {others[-1]}. Rates before and after it describe different sites."
