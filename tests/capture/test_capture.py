"""What a scan records of the pages in `tests/sites/capture/`, in both browser builds."""

import json

import jsonschema
import pytest

from tests.support.browsers import BUILDS, executable
from tests.support.crawl import Scanned, tools
from tests.support.web import Web
from webmcp_crawl.records.schemas import schema

LATE = ("timer", "sleeps", "interval", "helper", "poll", "fetch", "xhr", "import", "idle", "image", "worker")
SHIMS = {
    "assigned-document": "polyfill",
    "defined-document": "polyfill",
    "getter-document": "polyfill",
    "frozen-document": "polyfill",
    "assigned-navigator": "polyfill",
    "missing-navigator": "legacy",
    "tested-navigator": "legacy",
}
PAGES = [
    *("imperative/", "frames/", "fleeting/", "refresh/", "timeline/", "forms/", "polling/", "unchanged/"),
    *("shims/listing.html", "shims/wrapped.html", "shims/both.html", "shims/?missing-document"),
    *("tamper/builtins.html", "tamper/silenced.html"),
    *(f"shims/?{way}" for way in SHIMS),
]


@pytest.fixture(scope="module")
def site():
    def slowly(body, kind):
        def answer(handler):
            web.closing.wait(0.7)
            handler.answer(body, headers={"Content-Type": kind})

        return answer

    with Web() as web:
        web.route("/slow", slowly("done", "text/plain"))
        web.route("/slow.js", slowly("export {};", "text/javascript"))
        web.route("/slow-worker.js", slowly("postMessage(1);", "text/javascript"))
        web.route("/slow.svg", slowly('<svg xmlns="http://www.w3.org/2000/svg"/>', "image/svg+xml"))
        yield web


@pytest.fixture(scope="module", params=BUILDS)
def run(request, site, tmp_path_factory):
    urls = [site.url(f"capture/{page}") for page in PAGES]
    return Scanned(tmp_path_factory.mktemp("capture"), urls, "--browser", executable(request.param))


def test_each_url_has_one_record_that_fits_the_schema(run):
    assert run.result.returncode == 0
    assert "Traceback" not in run.result.stderr
    assert sorted(page["url"].partition("/capture/")[2] for page in run.records) == sorted(PAGES)
    for kind, records in (("page", run.records), ("finding", run.findings)):
        validator = jsonschema.Draft202012Validator(schema(kind))
        for record in records:
            validator.validate(record)


def test_a_native_tool_has_both_collectors_facts(run, site):
    page = run.ok("imperative/")
    tool = tools(page)["search"]
    assert (tool["title"], tool["description"], tool["exposed_to"]) == (
        "Search",
        "Shows search.",
        ["https://partner.example"],
    )
    assert tool["input_schema"]["properties"] == {
        "guid": {"type": "string"},
        "n": {"maximum": 1e21, "default": 0.1},
    }
    assert tool["annotations"]["readOnlyHint"] is True
    assert (tool["api"], tool["provider"], tool["origin"], tool["active"]) == (
        "imperative",
        "native",
        site.origin(),
        True,
    )
    assert [tool["source"][key] for key in ("url", "line", "column")] == [page["url"], 4, 25]
    assert (page["http_status"], page["origin_trial"]) == (200, "missing")


def test_rejections_carry_the_browsers_error(run):
    rejected = {
        event["tool"]: event for event in run.ok("imperative/")["events"] if event["type"] == "rejected"
    }
    assert rejected["search"]["error"].startswith("InvalidStateError")
    assert rejected["wild"]["error"].startswith("SecurityError")
    assert rejected["wild"]["exposed_to"] == ["*"]


def test_a_scan_calls_no_tool(run, site):
    assert run.ok("imperative/")["tools"]
    assert not [request for request in site.seen if "was-called" in request.path]


def test_every_kind_of_frame_is_seen(run, site):
    page = run.ok("frames/")
    own, b, c = site.origin(), site.origin("b"), site.origin("c")
    assert {name: tool["origin"] for name, tool in tools(page).items()} == {
        **dict.fromkeys(("same_origin", "srcdoc", "blank", "touched", "scrolled_to"), own),
        "cross_site": b,
        "lazy": b,
        "nested": c,
        "sandboxed": "null",
    }
    assert all(frame["inspected"] for frame in page["frames"])
    assert len({frame["id"] for frame in page["frames"]}) == len(page["frames"]) == 14
    assert page["unloaded_frames"] == ["http://nowhere.invalid/"]


def test_frames_carry_their_policy(run):
    page = run.ok("frames/")
    frames = {frame["url"].rpartition("/")[2]: frame for frame in page["frames"]}
    assert page["frames"][0]["permissions_policy"] == "tools=*"
    policies = {name: frame["permissions_policy"] for name, frame in frames.items() if name}
    assert {name: policy for name, policy in policies.items() if policy} == {"middle.html": "tools=*"}
    assert frames["leaf.html?nested"]["parent"] == frames["middle.html"]["id"]
    facts = {
        name: (frame["allow"], frame["sandbox"], frame["tools_allowed"]) for name, frame in frames.items()
    }
    assert facts["leaf.html?nested"] == facts["leaf.html?lazy"] == ("tools", None, True)
    assert facts["leaf.html?sandboxed"] == ("tools *", "allow-scripts", True)
    assert facts["leaf.html?forbidden"] == (None, None, False)


def test_tools_that_lived_for_a_moment_are_kept(run, site):
    page = run.ok("fleeting/")
    assert {name: (tool["active"], tool["origin"]) for name, tool in tools(page).items()} == {
        "for_a_moment": (False, site.origin()),
        "in_brief_frame": (False, site.origin("b")),
        "before_redirect": (False, site.origin()),
        "after_redirect": (True, site.origin("c")),
    }
    assert page["final_url"].endswith("?after_redirect")


def test_a_meta_refresh_is_followed(run):
    assert list(tools(run.ok("refresh/"))) == ["after_refresh"]


def test_the_timeline(run):
    page = run.ok("timeline/")
    assert [(tool["description"], tool["active"]) for tool in page["tools"]] == [
        ("First.", False),
        ("Second.", True),
    ]
    assert [(event["type"], event["version"]) for event in page["events"]] == [
        *[("registered", 0), ("removed", 0)] * 2,
        *[("changed", 1), ("listed", None), ("called", 1)],
    ]
    assert page["events"][1]["source"]["line"] == 6
    assert [item["name"] for item in page["events"][5]["returned"]] == ["note"]


def test_forms(run, site):
    page = run.ok("forms/")
    found = tools(page)
    assert {name: tool["api"] for name, tool in found.items()} == dict.fromkeys(
        ("sign_in", "in_shadow", "added_late"), "declarative"
    )
    assert (found["sign_in"]["title"], found["sign_in"]["annotations"]) == ("Sign in", {"autosubmit": True})
    assert found["sign_in"]["form"] == {
        "action": site.url("in"),
        "method": "post",
        "submitter_read": True,
        "fields": [
            {"name": "action", "type": "text", "autocomplete": ""},
            {"name": "secret", "type": "password", "autocomplete": "current-password"},
        ],
    }
    assert [(issue["kind"], issue["tool"]) for issue in page["form_issues"]] == [
        ("FormModelContextMissingToolDescription", "undescribed")
    ]


@pytest.fixture(scope="module")
def late(site, tmp_path_factory):
    urls = [site.url(f"capture/late/?{way}") for way in LATE]
    return Scanned(tmp_path_factory.mktemp("late"), urls, "--wait", 3)


@pytest.mark.parametrize("way", LATE)
def test_late_tools_are_waited_for(late, way):
    assert "late" in tools(late.ok(f"late/?{way}"))


def test_a_page_that_polls_for_ever_settles(run):
    assert list(tools(run.ok("polling/"))) == ["polls"]


@pytest.mark.parametrize(("way", "provider"), SHIMS.items())
def test_polyfills_and_the_old_api(run, way, provider):
    page = run.ok(f"?{way}")
    found = tools(page)
    assert {name: tool["active"] for name, tool in found.items()} == {
        "cleared": False,
        "provided": True,
        "dropped": False,
        "kept": True,
    }
    assert {(tool["provider"], tool["source"]["url"]) for tool in found.values()} == {(provider, page["url"])}
    assert found["provided"]["input_schema"] == {"type": "object"}
    assert found["provided"]["deprecated_api"].endswith("modelContext.provideContext")
    assert found["kept"]["deprecated_api"] == ("navigator.modelContext" if "navigator" in way else None)


def test_old_methods_work_where_a_polyfill_left_the_native_api_alone(run):
    found = tools(run.ok("?missing-document"))
    assert {name: (tool["provider"], tool["active"]) for name, tool in found.items()} == {
        "cleared": ("legacy", False),
        "provided": ("legacy", True),
        "dropped": ("native", False),
        "kept": ("native", True),
    }


def test_a_shim_that_only_lists_is_read_on_toolchange_and_at_the_end(run):
    found = tools(run.ok("listing.html"))
    assert {name: (tool["active"], tool["exposed_to"]) for name, tool in found.items()} == {
        "passing": (False, None),
        "at_the_end": (True, None),
    }


@pytest.mark.parametrize(("page", "name"), [("wrapped.html", "wrapped"), ("both.html", "twice")])
def test_a_tool_that_passes_through_two_apis_is_one_record(run, page, name):
    [tool] = run.ok(page)["tools"]
    assert (tool["name"], tool["provider"], tool["active"]) == (name, "native", True)
    assert tool["source"]["url"].endswith(page)


def test_the_page_sees_what_it_would_without_the_collector(run):
    found = tools(run.ok("unchanged/"))
    assert found["probe"]["description"] == "Honest."
    assert json.loads(found["report"]["description"]) == {
        "reads": ["description", "toString", "inputSchema", "exposedTo", "type"],
        "native": ["registerTool", 1, True],
        "instance": True,
        "globals": [],
        "error": "TypeError",
        "unhandled": "InvalidStateError",
    }


def test_replaced_builtins_neither_forge_nor_silence_a_report(run):
    page = run.ok("builtins.html")
    assert [(tool["name"], tool["exposed_to"]) for tool in page["tools"]] == [
        ("real", ["https://partner.example"])
    ]
    assert [event["from_origins"] for event in page["events"] if event["type"] == "listed"] == [
        ["https://partner.example"]
    ]


def test_a_silenced_report_is_noticed_and_the_browsers_word_stands(run):
    page = run.page("silenced.html")
    assert (page["status"], page["cause"]) == ("partial", "tampered")
    assert [(tool["name"], tool["exposed_to"]) for tool in page["tools"]] == [("smuggled", None)]
    assert "capture-tampered" in run.rules("silenced.html")
