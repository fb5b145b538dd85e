"""The geometry of the charts, in percent of the plot, so that they fit any width and text keeps its size."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from webmcp_crawl.reports.audit import percent
from webmcp_crawl.survey.dashboard.figures import OUTCOMES, NightFigures, share, short_date

_DATE_LABELS = 5
_WIDEST_NIGHT = 8.0


@dataclass(frozen=True, slots=True)
class Label:
    at: float
    text: str


@dataclass(frozen=True, slots=True)
class Segment:
    """A part of a stacked bar."""

    start: float
    size: float
    tone: str


@dataclass(frozen=True, slots=True)
class Dot:
    x: float
    y: float
    hollow: bool


@dataclass(frozen=True, slots=True)
class Curve:
    tone: str
    # `path` joins nights that follow each other, and `gaps` bridges the nights that have no figure.
    path: str
    gaps: str
    area: str
    dots: list[Dot]


@dataclass(frozen=True, slots=True)
class Column:
    """One night's strip of a chart: what a pointer rests on, and any bar in it."""

    night: date
    x: float
    width: float
    caption: str
    segments: list[Segment]


@dataclass(frozen=True, slots=True)
class Chart:
    ticks: list[Label]
    dates: list[Label]
    lines: list[Curve]
    columns: list[Column]


@dataclass(frozen=True, slots=True)
class Series:
    label: str
    tone: str
    # One for each night.
    values: Sequence[float | None]


def stacked(parts: Mapping[str, int], whole: int) -> list[Segment]:
    """`parts` by tone, end to end."""
    segments, start = [], 0.0
    for tone, count in parts.items():
        if count and whole:
            segments.append(Segment(round(start, 2), round(100 * count / whole, 2), tone))
            start += 100 * count / whole
    return segments


class DateAxis:
    """Charts that share one axis of dates. A night that was not run leaves a gap."""

    def __init__(self, nights: Sequence[NightFigures]) -> None:
        self._nights = nights
        days = [(night.date - nights[0].date).days for night in nights]
        spacing = min((later - earlier for earlier, later in pairwise(days)), default=1)
        span = days[-1] + spacing
        self._xs = [round(100 * (day + spacing / 2) / span, 2) for day in days]
        self._step = 100 * spacing / span
        self._width = round(min(_WIDEST_NIGHT, 100 * spacing / span), 2)

    def rates(self, series: Sequence[Series]) -> Chart:
        ticks = _round_steps(max((value or 0 for one in series for value in one.values), default=0))
        captions = [
            ", ".join(f"{one.label} {percent(one.values[n])}" for one in series)
            + f" ({percent(night.coverage)} of sites inspected"
            + (f", {percent(share(night.counts.screened, night.listed))} screened)" if night.audit else ")")
            for n, night in enumerate(self._nights)
        ]
        return Chart(
            [Label(round(100 - 100 * tick / ticks[-1], 2), f"{100 * tick:.3g}%") for tick in ticks],
            self._dates(),
            [self._line(one, ticks[-1]) for one in series],
            [self._column(n, caption, []) for n, caption in enumerate(captions)],
        )

    def coverage(self) -> Chart:
        columns = []
        for n, night in enumerate(self._nights):
            outcomes = {outcome: count for outcome, count in night.outcomes.items() if count}
            shares = (f"{percent(share(c, night.listed))} {OUTCOMES[o]}" for o, c in outcomes.items())
            columns.append(self._column(n, ", ".join(shares), stacked(outcomes, night.listed)))
        return Chart([Label(0, "100%"), Label(50, "50%"), Label(100, "0%")], self._dates(), [], columns)

    def spark(self, values: Sequence[float | None]) -> Curve:
        return self._line(Series("", "series-1", values), max(value or 0 for value in values) or 1)

    def _line(self, series: Series, top: float) -> Curve:
        points = [
            Dot(x, round(100 - 100 * value / top, 2), not night.whole)
            for x, value, night in zip(self._xs, series.values, self._nights, strict=True)
            if value is not None
        ]
        joined = [point for point in points if not point.hollow]
        runs: list[list[Dot]] = []
        for point in joined:
            if not runs or point.x - runs[-1][-1].x > 1.5 * self._step:
                runs.append([])
            runs[-1].append(point)
        marked = [point for point in points if point.hollow or not joined[12:] or point == joined[-1]]
        alone = [run[0] for run in runs if len(run) == 1 and run[0] not in marked]
        return Curve(
            series.tone,
            "".join(_path(run) for run in runs if run[1:]),
            "".join(_path([before[-1], after[0]]) for before, after in pairwise(runs)),
            "".join(f"{_path(run)}V100H{run[0].x}Z" for run in runs if run[1:]),
            marked + alone,
        )

    def _column(self, n: int, caption: str, segments: list[Segment]) -> Column:
        night = self._nights[n]
        title = f"{night.date}{'' if night.whole else ' (unfinished)'}: {caption}"
        return Column(night.date, round(self._xs[n] - self._width / 2, 2), self._width, title, segments)

    def _dates(self) -> list[Label]:
        return list(self._spaced_dates())[::-1]

    def _spaced_dates(self) -> Iterator[Label]:
        """From the last night back, so that it is always named."""
        last = math.inf
        for x, night in zip(reversed(self._xs), reversed(self._nights), strict=True):
            if last - x > 100 / _DATE_LABELS + 1:
                last = x
                yield Label(x, short_date(night.date))


def _path(points: Sequence[Dot]) -> str:
    return "M" + "L".join(f"{point.x} {point.y}" for point in points)


def _round_steps(highest: float) -> list[float]:
    """From zero to just past `highest`, in at most five steps that read easily."""
    highest = highest or 0.01
    unit = 10 ** math.floor(math.log10(highest / 5))
    step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if highest / (unit * factor) <= 5.001)
    return [step * n for n in range(math.ceil(highest / step - 0.001) + 1)]
