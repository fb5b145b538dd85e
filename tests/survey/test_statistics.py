import shutil
from dataclasses import replace
from datetime import date

import pytest

from tests.survey.records import POISONED, page, tool, write_run
from webmcp_crawl.records.page import Reach
from webmcp_crawl.survey.data import statistics
from webmcp_crawl.survey.data.statistics import ProviderSite, statistics_of
from webmcp_crawl.survey.store import Store

WIDGET = "https://embed.widget.example"
ASK = tool("get_help", origin=WIDGET, annotations={"readOnlyHint": True, "untrustedContentHint": True})


def shop(name, *more, **fields):
    return page(name, tool(description=f"Search {name}."), tool("get_cart"), *more, **fields)


def reach(origin, to, delivered):
    return (
        Reach(tool="get_help", from_origin=origin, to_origin=f"https://{to}.example", delivered=delivered),
    )


def count(store):
    with store.writing():
        return statistics_of(store, store.nights())


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("statistics"))
    own_frame = "https://frames.own.example"
    write_run(store.path / "2026-03-01", page("down", status="failed"))
    write_run(store.path / "2026-03-02")
    write_run(
        store.path / "2026-03-03",
        shop("one", ASK, origin_trial="valid", reach=reach(WIDGET, "one", True)),
        shop("https://www.one.example/cart", origin_trial="valid"),
        page("https://one.example/gone", status="failed"),
        shop("two", ASK, origin_trial="expired", reach=reach(WIDGET, "two", False)),
        shop("moved", final_url="https://elsewhere.example/"),
        page("form", tool(api="declarative", annotations={"readOnlyHint": False}), origin_trial="missing"),
        page(
            "shim",
            tool("get_a", provider="polyfill", active=False),
            tool("get_a", POISONED, provider="polyfill"),
            origin_trial="valid",
        ),
        page("own", replace(ASK, origin=own_frame), reach=reach(own_frame, "own", True)),
        page("none"),
        page("half", tool(description=POISONED), status="partial"),
        page("walled", status="blocked"),
        page("robots", status="skipped"),
    )
    return count(store)


def test_a_site_counts_once_by_its_best_page(nights):
    assert nights[2].statuses == {"ok": 7, "partial": 1, "blocked": 1, "skipped": 1}
    assert (nights[2].adopters, nights[2].unconfirmed_adopters, nights[2].tools) == (6, 1, 11)


def test_ways_to_register_hints_and_tokens(nights):
    assert nights[2].sites_by_kind == {"imperative": 4, "declarative": 1, "polyfill": 1}
    assert nights[2].tools_by_hint == {"readOnlyHint": 10, "untrustedContentHint": 3, "none": 1}
    assert nights[2].sites_by_trial == {"visible": 1, "unused": 1, "expired": 1, "missing": 3}


def test_findings_count_on_partly_inspected_sites_too(nights):
    rules = {row.rule: sum(row.sites.values()) for row in nights[2].rules}
    assert rules["prompt-injection"] == nights[2].serious_sites == 2
    assert "not-inspected" not in rules


def test_a_platform_is_known_despite_shop_names_widgets_and_redirects(nights):
    [platform] = nights[2].platforms
    assert (platform.sites, platform.tools) == (3, ("get_cart", "search_catalog"))


def test_a_provider_is_another_site(nights):
    assert nights[2].providers == (
        ProviderSite(id="widget.example", sites=2, delivered=1, tool_count=1, tools=("get_help",)),
    )


def test_nights_with_nothing_to_count(nights):
    assert [(night.statuses, night.adopters, night.rules) for night in nights[:2]] == [
        ({"failed": 1}, 0, ()),
        ({}, 0, ()),
    ]


def test_a_night_is_counted_again_only_when_its_records_or_its_cache_change(tmp_path, monkeypatch):
    store = Store(tmp_path)
    changed = write_run(tmp_path / "2026-03-01", page("a", tool()), page("b")).path
    write_run(tmp_path / "2026-03-02", page("a"))
    first, opened, real = count(store), [], statistics.open_database
    monkeypatch.setattr(statistics, "open_database", lambda nights: opened.append(nights) or real(nights))
    assert (count(store), opened) == (first, [])
    shutil.rmtree(changed)
    write_run(changed, page("a", tool()))
    assert [night.inspected for night in count(store)] == [1, 1]
    assert opened == [[store.night(date(2026, 3, 1))]]
    (store.cache / "statistics-2026-03-02.json").write_text("[")
    assert count(store)[1] == first[1]
