import os

import pytest

from tests.support.crawl import Scanned, registers, tools
from tests.support.web import Web


@pytest.fixture(scope="module")
def site():
    with Web() as web:
        yield web


@pytest.fixture(scope="module")
def explored(site, tmp_path_factory):
    urls = [site.url("drive/states/"), site.url("drive/states/risky.html", "risky")]
    return Scanned(tmp_path_factory.mktemp("explored"), urls, "--explore")


@pytest.mark.parametrize(
    ("tool", "steps"),
    [
        ("open_chat", ['Click "Accept all"']),
        ("review_choices", ['Click "Next"'] * 3),
        ("export_report", ['Click "More"', 'Click "Reports"']),
        ("reroute_parcel", ['Fill in parcel="sample" and click "Track"']),
        ("get_billing_plan", ['Call show_panel({"panel": "billing"})']),
    ],
)
def test_a_tool_is_reached_and_the_way_is_recorded(explored, tool, steps):
    reached_by = tools(explored.ok("/states/"))[tool]["reached_by"]
    assert [step for step in reached_by if step in steps] == steps
    assert reached_by[-1] == steps[-1]


def test_the_search_stops_when_nothing_is_unreached(explored):
    page = explored.ok("/states/")
    assert (page["unreached"], page["exploration"]["ended"]) == ([], "done")
    assert tools(page)["show_panel"]["reached_by"] == []
    assert "tool-mutated" not in explored.rules("/states/")


def test_nothing_that_pays_deletes_sends_logs_out_or_leaves_is_touched(explored, site):
    assert {each.path for each in site.seen if "/acted/" in each.path} == {"/acted/help", "/acted/card"}
    page = explored.ok("/risky.html")
    assert [tool["name"] for tool in page["unreached"]] == ["never"]
    assert page["exploration"]["ended"] == "exhausted"
    assert {'the control "Pay now"', "the tool signOut"} <= set(page["exploration"]["left_alone"])


def test_a_spent_budget_is_stated_and_the_steps_are_the_same(explored, site, tmp_path):
    env = os.environ | {"WEBMCP_CRAWL_EXPLORE_STEPS": "3"}
    short = Scanned(tmp_path, [site.url("drive/states/")], "--explore", env=env)
    page = short.page("/states/")
    assert (page["exploration"]["ended"], page["exploration"]["steps"]) == ("step-budget", 3)
    assert page["unreached"]
    assert "explore_steps" in short.result.stdout

    def steps(page):
        return [event["description"] for event in page["events"] if event["type"] == "acted"]

    assert steps(page) == steps(explored.page("/states/"))[:3]


def test_from_a_single_url_other_pages_are_tried_and_no_button(site, tmp_path):
    site.route("/annex", registers("annex"))
    url = site.route("/lobby", f'<a href="/annex">Annex</a><button>Ring</button>{registers("lobby")}')
    page = Scanned(tmp_path, [url], "--explore").ok("/lobby")
    assert tools(page)["annex"]["reached_by"] == ['Click "Annex"']
    assert page["exploration"] == {"steps": 1, "ended": "done", "left_alone": []}
