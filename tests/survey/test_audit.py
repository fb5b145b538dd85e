"""The estimate of what the screen misses."""

from datetime import date, timedelta
from math import comb

import pytest

from tests.survey.records import audited, page, screened, tool, write_run
from webmcp_crawl.reports.audit import AuditTally, Estimate, estimate, sentences
from webmcp_crawl.screen import audit as sample
from webmcp_crawl.survey.dashboard.figures import NightFigures
from webmcp_crawl.survey.data.statistics import statistics_of
from webmcp_crawl.survey.store import Store


def tally(*pages):
    counted = AuditTally()
    for one in pages:
        counted.add(one)
    return counted.result()


@pytest.mark.parametrize(
    ("sites", "drawn", "planted"),
    [(100_000, 1000, 0), (100_000, 1000, 17), (100_000, 1000, 900), (500, 5, 200), (60, 30, 9), (8, 8, 3)],
)
def test_the_interval_covers_the_planted_share_in_95_draws_of_100(sites, drawn, planted):
    covered = 0
    for missed in range(min(planted, drawn, 30) + 1):
        if chance := comb(planted, missed) * comb(sites - planted, drawn - missed) / comb(sites, drawn):
            audit = estimate(
                screened=sites - drawn,
                audited=drawn,
                missed=missed,
                inspected=drawn + 50,
                with_tools=missed + 40,
            )
            rate, adoption = audit.miss_rate, audit.adoption_estimated
            assert audit.adoption_counted <= adoption.low <= adoption.value <= adoption.high
            covers = rate.low <= planted / sites <= rate.high
            assert covers == (adoption.low <= (planted + 40) / (sites + 50) <= adoption.high)
            covered += chance * covers
    assert covered >= 0.95


def test_with_the_screens_own_draw_it_covers_on_95_nights_of_100():
    sites, covered = {f"site{number}.example": number < 20 for number in range(80)}, 0
    for night in (date(2026, 1, 1) + timedelta(days) for days in range(1000)):
        drawn = [planted for site, planted in sites.items() if sample.drawn(site, night, 0.2)]
        counts = {
            "audited": len(drawn),
            "inspected": len(drawn),
            "missed": sum(drawn),
            "with_tools": sum(drawn),
        }
        rate = estimate(screened=len(sites) - len(drawn), **counts).miss_rate
        covered += rate.low <= 20 / 80 <= rate.high
    assert covered >= 950


def test_the_interval_is_no_wider_than_it_must_be():
    # For a sample that is a small part of the whole, these are the bounds of Clopper and Pearson.
    rate = estimate(screened=10**7, audited=100, missed=5, inspected=100, with_tools=5).miss_rate
    assert (rate.low, rate.value, rate.high) == pytest.approx((0.0164, 0.05, 0.1128), abs=1e-4)
    everything = estimate(screened=0, audited=10, missed=2, inspected=10, with_tools=2)
    assert everything.miss_rate == Estimate(value=0.2, low=0.2, high=0.2)


def test_without_an_audited_site_the_rate_is_unknown_and_not_zero():
    audit = tally(screened("a"), audited("walled", status="blocked"), audited("half", status="partial"))
    assert (audit.miss_rate, audit.adoption_estimated) == (None, None)
    assert "miss rate is unknown" in sentences(audit)[0]
    assert tally(page("a", tool())) is None


def test_the_summary_and_the_dashboard_count_the_same_sites(tmp_path):
    pages = [
        *(screened(f"plain{number}") for number in range(20)),
        screened("https://www.plain0.example/more"),
        page("https://plain1.example/gone", status="failed"),
        audited("clean"),
        audited("hidden", tool()),
        audited("https://elsewhere.example/", tool(), seed="https://hidden.example/"),
        audited("half", tool(), status="partial"),
        audited("walled", status="blocked"),
        # Its other page has a sign, so it is not one of the sites that the sample stands for.
        audited("https://signed.example/other", tool()),
        page("signed", tool()),
        page("mixed"),
        screened("https://mixed.example/about"),
    ]
    write_run(tmp_path / "2026-03-01", *pages)
    with (store := Store(tmp_path)).writing():
        [counts] = statistics_of(store, store.nights())
    assert counts.statuses == {"screened": 20, "ok": 4, "partial": 1, "blocked": 1}
    assert counts.caught_sites == ("half.example", "hidden.example", "signed.example")
    summary = tally(*pages)
    assert len(summary.caught) == 4
    for audit in (summary, NightFigures(store.nights()[0].date, counts, None, False).audit):
        assert (audit.screened, audit.audited, audit.missed, audit.with_tools) == (20, 3, 2, 2)
        assert (audit.adoption_counted, audit.miss_rate.value) == pytest.approx((2 / 24, 2 / 3))
