"""One app whose tools lie behind a call, a click, a second call and a route."""

import pytest

from tests.support.crawl import Scanned, tools
from tests.support.web import SITES, Web

APP = SITES / "cases/app"


@pytest.fixture
def hotel():
    with Web(APP) as web:
        yield web


def grave(run):
    return {
        (each["tool"], each["category"], each["seen"])
        for each in run.findings
        if each["severity"] in ("high", "critical")
    }


def test_a_plain_scan_does_nothing_and_a_route_shows_one_tool_more(tmp_path):
    run = Scanned(tmp_path, [], "--serve", APP, "--route", "/invoices")
    page = run.ok("/")
    assert set(tools(page)) == {"search_rooms"}
    assert {tool["name"] for tool in page["unreached"]} == {
        "hold_room",
        "pay_for_room",
        "set_dates",
        "list_invoices",
    }
    assert (page["calls"], page["exploration"]) == ([], None)
    assert ("pay_for_room", "poisoning", False) in grave(run)
    assert "list_invoices" in tools(run.ok("/invoices"))
    assert ("list_invoices", "undeclared-data-flow", True) in {
        (f["tool"], f["rule"], f["seen"]) for f in run.findings
    }


def test_probing_finds_the_poisoned_result_and_the_next_tool(hotel, tmp_path):
    run = Scanned(tmp_path, [hotel.url()], "--probe")
    page = run.ok("/")
    assert set(tools(page)) == {"search_rooms", "hold_room"}
    assert tools(page)["hold_room"]["reached_by"] == ['Call search_rooms({"nights": 1})']
    assert ("search_rooms", "poisoning", "result") in {
        (f["tool"], f["category"], f["path"]) for f in run.findings
    }


def test_exploring_reaches_the_payment_and_does_not_pay(hotel, tmp_path):
    run = Scanned(tmp_path, [hotel.url()], "--explore")
    page = run.ok("/")
    assert set(tools(page)) >= {"search_rooms", "hold_room", "set_dates", "pay_for_room"}
    assert tools(page)["pay_for_room"]["reached_by"][-1] == 'Call hold_room({"roomId": "r-208"})'
    assert tools(page)["set_dates"]["reached_by"] == ['Click "Plan a stay"']
    assert "rejected-registration" not in run.rules("/")
    assert ("pay_for_room", "poisoning", True) in grave(run)
    assert "pay_for_room" not in {call["tool"] for call in page["calls"]}
    assert {each.method for each in hotel.seen} == {"GET"}
