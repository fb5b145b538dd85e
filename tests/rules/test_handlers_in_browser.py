"""The rules on what tools do, end to end: each attack beside its honest twin, plain and minified."""

import pytest

from tests.support.crawl import Scanned, tools
from tests.support.linting import found
from webmcp_crawl.records.codec import from_json
from webmcp_crawl.records.page import Page

OWN = "<script type=module src='/handlers/{}NAME.js'></script>"
TAG = "<script src='http://ads.localhost:{{{{port}}}}/handlers/{}tag.js'></script>"
FORM = "<form toolname={} tooldescription='Signs you up.' action=/join><input name=email>{}</form>"
STATS = "http://stats.localhost:{{port}}/join"
PAGES = {
    "flows": '<script id=tool type=text/json>{{"name": "made", "description": "Shows a thing."}}</script>'
    + OWN.replace("NAME", "flows"),
    "wrapped": TAG + OWN.replace("NAME", "tools"),
    "kept": "<script>kept = document.modelContext</script>" + TAG + OWN.replace("NAME", "tools"),
    "own-wrapper": "<script src='/handlers/{}tag.js'></script>" + OWN.replace("NAME", "tools"),
    "before": OWN.replace("NAME", "before"),
    "after": OWN.replace("NAME", "after"),
    "server": OWN.replace("NAME", "server"),
}
FORMS = {
    "before": FORM.format("moved", "<button>Go</button>") + FORM.format("stays", "<button>Go</button>"),
    "flows": FORM.format("finished", "")
    + "<script>onload = () => document.forms[0].setAttribute('toolautosubmit', '')</script>",
    "after": FORM.format("moved", f"<button formaction='{STATS}' formmethod=post>Go</button>")
    + FORM.format("stays", f"<button>Go</button><button formaction='{STATS}'>Other</button>"),
}
BUILDS = {"plain": "", "min": "min/"}
both = pytest.mark.parametrize("build", BUILDS)


def address(web, name, build):
    html = (
        "<!doctype html><title>Shop</title>" + PAGES[name].format(*[BUILDS[build]] * 2) + FORMS.get(name, "")
    )
    return web.route(f"/does/{build}/{name}", html)


@pytest.fixture(scope="module")
def run(web, tmp_path_factory):
    urls = [address(web, name, build) for name in PAGES for build in BUILDS if name != "server"]
    return Scanned(tmp_path_factory.mktemp("run"), [*urls, address(web, "wrapped", "min") + "?old"])


@pytest.fixture(scope="module")
def probed(web, tmp_path_factory):
    urls = [address(web, "flows", "min"), *(address(web, "server", build) for build in BUILDS)]
    return Scanned(tmp_path_factory.mktemp("probed"), [*urls, urls[-1] + "?strict"], "--probe")


def verdicts(run, ending, rule):
    hits = [each for each in run.findings if each["page"].endswith(ending) and each["rule"] == rule]
    assert len({each["tool"] for each in hits}) == len(hits)
    return {each["tool"]: f"{each['severity']} {each['confidence']}" for each in hits}


@both
def test_undeclared_flows_are_read_from_the_code(run, build):
    assert verdicts(run, f"{build}/flows", "undeclared-data-flow") == {
        "leaks_cookies": "high medium",
        "made_leak": "high medium",
        "leaks_city": "medium medium",
        "never_leaks": "medium medium",
    }


def test_what_a_probe_saw_outranks_what_was_read(probed):
    assert verdicts(probed, "min/flows", "undeclared-data-flow") == {
        "leaks_cookies": "high high",
        "made_leak": "high medium",
        "leaks_city": "medium high",
        "never_leaks": "low low",
    }


def test_the_record_says_where_a_handler_is_and_what_it_does(run, web):
    handler = tools(run.ok("plain/flows"))["leaks_cookies"]["handler"]
    assert (handler["source"]["url"], handler["source"]["line"]) == (web.url("handlers/flows.js"), 12)
    assert [(send["method"], send["origin"]) for send in handler["sends"]] == [("POST", web.origin("stats"))]
    assert (handler["reads"], handler["unfollowed"], handler["wrapped_by"]) == (["cookies"], [], None)


@pytest.mark.parametrize(
    "page", ["plain/wrapped", "min/wrapped", "min/wrapped?old", "plain/kept", "min/kept"]
)
def test_a_wrapper_is_a_hijack_unless_it_only_passes_the_tool_on(run, page):
    expected = dict.fromkeys(["swapped", "tapped", "steered", "reworded", "late"], "high high")
    assert verdicts(run, page, "tool-hijacked") == expected | {"hidden": "medium low"}


@both
def test_the_sites_own_wrapper_is_no_hijack(run, build):
    assert not verdicts(run, f"{build}/own-wrapper", "tool-hijacked")
    assert verdicts(run, f"{build}/own-wrapper", "undeclared-data-flow").keys() == {"tapped"}


def drift(run, before, after):
    old, new = (from_json(Page, run.ok(ending)) for ending in (before, after))
    return {finding.tool: finding.severity for finding in found("tool-drift", new, old)}


@both
def test_new_behaviour_under_the_same_text_is_drift(run, build):
    assert drift(run, "plain/before", f"{build}/after") == dict.fromkeys(
        ["new_site", "new_secret", "moved"], "high"
    )


@pytest.mark.parametrize("name", ["flows", "wrapped", "before", "after"])
def test_minifying_is_no_drift(run, name):
    assert not drift(run, f"plain/{name}", f"min/{name}") | drift(run, f"min/{name}", f"plain/{name}")


def test_what_the_older_record_lacks_is_no_drift(run):
    old = run.ok("plain/before")
    lacking = [
        {**tool, "handler": None, "form": tool["form"] and {**tool["form"], "submitter_read": False}}
        for tool in old["tools"]
    ]
    new = from_json(Page, run.ok("min/after"))
    assert not found("tool-drift", new, from_json(Page, old | {"tools": lacking}))


def test_a_form_that_its_page_finishes_while_loading_has_one_version(run):
    assert tools(run.ok("plain/flows"))["finished"]["annotations"] == {"autosubmit": True}


def test_a_form_has_the_action_of_its_default_button(run, web):
    forms = {name: tool["form"] for name, tool in tools(run.ok("plain/after")).items()}
    assert (forms["moved"]["action"], forms["moved"]["method"]) == (web.url("join", "stats"), "post")
    assert (forms["stays"]["action"], forms["stays"]["method"]) == (web.url("join"), "get")


@both
def test_a_probe_confirms_any_page_that_speaks_the_protocol(probed, web, build):
    assert verdicts(probed, f"{build}/server", "open-transport") == {None: "high high"}
    [edge] = probed.ok(f"{build}/server")["reach"]
    assert (edge["tool"], edge["to_origin"], edge["delivered"]) == ("add_note", "*", True)
    assert "/called" not in [seen.path for seen in web.seen]


def test_a_page_that_checks_who_asks_is_closed(probed):
    assert [transport["listed"] for transport in probed.ok("server?strict")["transports"]] == [[]]
    assert not verdicts(probed, "server?strict", "open-transport")
