"""Putting the dashboard together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from webmcp_crawl.records.disk import replace_file
from webmcp_crawl.records.finding import Severity
from webmcp_crawl.reports.html.document import asset, render_document, render_template
from webmcp_crawl.survey.dashboard.charts import Chart, Line, Segment, Series, Timeline, stacked
from webmcp_crawl.survey.dashboard.figures import OUTCOMES, NightFigures, percent, share, short_date
from webmcp_crawl.survey.data.statistics import RuleCount, Statistics, statistics_of
from webmcp_crawl.survey.diff.change import Kind
from webmcp_crawl.survey.diff.ledger import Ledger
from webmcp_crawl.survey.diff.wording import headline, other_pages
from webmcp_crawl.survey.store import Store

_PACKAGE = "webmcp_crawl.survey.dashboard"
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
_GROUPS_OF_A_KIND = 25


@dataclass(frozen=True, slots=True)
class Part:
    """A row of a chart's legend: last night's figure."""

    label: str
    tone: str
    count: int
    rate: float | None


@dataclass(frozen=True, slots=True)
class Breakdown:
    chart: Chart
    parts: list[Part]


@dataclass(frozen=True, slots=True)
class RuleRow:
    rule: str
    worst: Severity
    at_worst: int
    sites: int
    bar: list[Segment]
    caption: str
    trend: Line


def write_dashboard(store: Store, changes: Ledger) -> None:
    """`changes` are those of the store's last night."""
    stored = store.nights()
    nights = [
        NightFigures(night.date, counts, night.folder.run(), (night.folder.path / "report.html").is_file())
        for night, counts in zip(stored, statistics_of(store, stored), strict=True)
    ]
    timeline, last = Timeline(nights), nights[-1]
    earlier = next((night for night in reversed(nights[:-1]) if night.whole and night.coverage), None)
    body = render_template(
        _PACKAGE,
        "dashboard.html",
        nights=nights,
        last=last,
        earlier=earlier if last.whole and last.coverage else None,
        cautions=list(_cautions(nights)),
        adoption=timeline.rates([Series("with tools", "series-1", [night.adoption for night in nights])]),
        coverage=timeline.coverage(),
        kinds=_breakdown(nights, _KINDS, lambda counts: (counts.sites_by_kind, counts.adopters)),
        hints=_breakdown(nights, _HINTS, lambda counts: (counts.tools_by_hint, counts.tools)),
        trials=_breakdown(nights, _TRIALS, lambda counts: (counts.sites_by_trial, counts.adopters)),
        rules=_rule_rows(nights),
        change_counts=changes.counts,
        changes={kind: list(changes.groups(kind, _GROUPS_OF_A_KIND)) for kind in Kind},
        outcomes=OUTCOMES,
        **{f.__name__: f for f in (percent, share, short_date, stacked, headline, other_pages)},
    )
    page = render_document(f"WebMCP survey, {last.date}", body, styles=[asset(_PACKAGE, "dashboard.css")])
    replace_file(store.dashboard, page.encode())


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
        parts.append(Part(label, tone, tallies[-1][0].get(key, 0), rates[-1]))
        if any(rates):
            series.append(Series(label, tone, rates))
    return Breakdown(Timeline(nights).rates(series), parts)


def _rule_rows(nights: Sequence[NightFigures]) -> list[RuleRow]:
    counts, timeline = nights[-1].counts.rules, Timeline(nights)
    most = max((sum(count.sites.values()) for count in counts), default=0)

    def row(count: RuleCount) -> RuleRow:
        sites: dict[str, int] = {level: count.sites[level] for level in _WORST_FIRST if level in count.sites}
        trend = [share(night.sites_flagged_by(count.rule), night.counts.inspected) for night in nights]
        caption = ", ".join(f"{n:,} {level}" for level, n in sites.items())
        worst = Severity(next(iter(sites)))
        return RuleRow(
            count.rule,
            worst,
            sites[worst],
            sum(sites.values()),
            stacked(sites, most),
            caption,
            timeline.spark(trend),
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
    if len({run.rules_version for _, run in runs}) > 1:
        yield (
            "The nights were judged by different rules, so a step in a rule's trend may not be the sites' "
            "doing. To judge them all by today's rules, run survey with --rejudge."
        )
    if others := [day for day, run in runs if run.list_hash != runs[-1][1].list_hash]:
        yield f"The list last changed after {others[-1]}. Rates before and after it describe different sites."
