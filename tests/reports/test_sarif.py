import gzip
import json
import os
import random
import re
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.judged import CLEAN, HOSTILE, POISON, finding, missed, page, write_run
from webmcp_crawl.config.model import Config, Suppression
from webmcp_crawl.records.finding import Severity
from webmcp_crawl.records.run import Shard
from webmcp_crawl.records.tool import Source
from webmcp_crawl.reports.sarif import log
from webmcp_crawl.reports.sarif.location import location
from webmcp_crawl.reports.sarif.text import inert
from webmcp_crawl.reports.tally import summarize
from webmcp_crawl.rules.registry import all_rules
from webmcp_crawl.text.visible import visible


def sarif(folder, config=None):
    config = config or Config()
    return json.loads(log.render_sarif(folder.findings(), summarize(folder, config), config)[0])


@pytest.fixture
def run_of(tmp_path):
    def make(pages=None, config=None, **options):
        path = tmp_path / str(len(list(tmp_path.iterdir())))
        (run,) = sarif(write_run(path, [page()] if pages is None else pages, config, **options), config)[
            "runs"
        ]
        return run

    return make


def injections(run):
    return [result for result in run["results"] if result["ruleId"] == "prompt-injection"]


def hashes(results):
    return [result["partialFingerprints"]["primaryLocationLineHash"] for result in results]


def place(result):
    physical = result["locations"][0]["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def notes(run):
    return [note["message"]["text"] for note in run["invocations"][0]["toolExecutionNotifications"]]


def assert_relative(uri):
    assert re.fullmatch(r"([\w.~-]|%[0-9A-F]{2})+(/([\w.~-]|%[0-9A-F]{2})+)*", uri, re.ASCII)
    assert not urlsplit(uri).scheme
    assert ".." not in uri.split("/")


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    root = tmp_path_factory.mktemp("mixed")
    old = write_run(root / "old", [page(add=POISON)])
    suppressions = (Suppression(tool="sum", reason="Accepted."), Suppression(tool="gone", reason="Old."))
    config = Config(baseline=old.path, suppressions=suppressions)
    pages = [
        page(add=POISON, sum=POISON, get_total=CLEAN),
        page("http://[::1]:8080/a b/ü:x?q=[1]", script=None, **{HOSTILE: f"{POISON} {HOSTILE} \u202e"}),
        page("https://app.example/", file="src/my tools.ts", add=POISON),
        missed(reason=HOSTILE),
    ]
    return sarif(write_run(root / "new", pages, config), config)


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA does not name the OASIS schema")
def test_it_is_valid_sarif(mixed):
    jsonschema.validate(mixed, json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes()))


def test_every_result_is_one_that_github_accepts(mixed):
    (run,) = mixed["runs"]
    assert (mixed["version"], run["automationDetails"]["id"]) == ("2.1.0", "webmcp-crawl/")
    assert len(set(hashes(run["results"]))) == len(run["results"]) > 5
    for result in run["results"]:
        uri, line = place(result)
        assert_relative(uri)
        assert line >= 1
        assert result["level"] in ("error", "warning", "note")
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
        assert not re.search(r"(?<!\\)[\[\]<`*]|://evil|www\.evil|@octocat", result["message"]["text"])
    assert {("shop.example/app.js", 3), ("src/my%20tools.ts", 3), ("down.example", 1)} < set(
        map(place, run["results"])
    )


def test_every_rule_is_described(mixed):
    rules = mixed["runs"][0]["tool"]["driver"]["rules"]
    assert set(all_rules()) <= {rule["id"] for rule in rules}
    assert len({rule["id"] for rule in rules}) == len(rules)
    for rule in rules:
        assert 0 < len(rule["shortDescription"]["text"]) <= 1024
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["help"]["text"]
        assert "## Fix" in rule["help"]["markdown"]
        properties = rule["properties"]
        assert properties["precision"] in ("low", "medium", "high")
        if "quality" in properties["tags"]:
            assert "security-severity" not in properties
        else:
            assert re.fullmatch(r"[1-9]\.\d", properties["security-severity"])
        assert len(properties["tags"]) <= 20
        assert ("security" in properties["tags"]) != ("quality" in properties["tags"])


def test_baseline_states_suppressions_and_gaps_are_stated(mixed):
    (run,) = mixed["runs"]
    shop = {r["properties"]["tool"]: r for r in injections(run) if "shop" in r["properties"]["page"]}
    assert (shop["add"]["baselineState"], shop["sum"]["baselineState"]) == ("unchanged", "new")
    assert "suppressions" not in shop["add"]
    assert shop["sum"]["suppressions"][0]["justification"] == "Accepted."
    gap, unused = notes(run)
    assert gap.startswith(r"https://down.example/ was not fully inspected (failed): \[x\]")
    assert unused == "Unused suppression: tool gone (Old.)"


def test_suppressed_results_can_be_left_out(run_of):
    config = Config(suppressions=(Suppression(tool="sum", reason="Accepted."),), omit_suppressed=True)
    run = run_of([page(add=POISON, sum=POISON)], config)
    assert [result["properties"]["tool"] for result in injections(run)] == ["add"]


def test_a_mild_finding_does_not_take_its_rules_worst_severity(run_of):
    run = run_of(
        findings=[finding(n, severity) for n, severity in enumerate(("info", "low", "medium", "high"))]
    )
    rules = run["tool"]["driver"]["rules"]
    assert [
        (r["ruleId"], rules[r["ruleIndex"]]["properties"]["security-severity"]) for r in run["results"]
    ] == [
        ("prompt-injection", "8.0"),
        ("prompt-injection/medium", "5.5"),
        ("prompt-injection/low", "3.0"),
        ("prompt-injection/info", "1.0"),
    ]


def test_a_rule_that_is_no_longer_configured_is_still_described(run_of):
    run = run_of(findings=[finding(1, "low", rule="own"), finding(2, "critical", rule="own")])
    rules = run["tool"]["driver"]["rules"]
    assert [rules[r["ruleIndex"]]["properties"]["security-severity"] for r in run["results"]] == [
        "9.5",
        "3.0",
    ]


@pytest.mark.parametrize("file", [None, "src/tools.ts"])
def test_fingerprints_survive_a_new_port_moved_lines_and_a_renamed_bundle(run_of, file):
    tools = {"file": file, "add": POISON, "sum": POISON}
    before = run_of([page("http://127.0.0.1:8001/", script="/index-1a2b3c4d.js", line=3, **tools)])
    after = run_of([page("http://127.0.0.1:9002/", script="/index-Zx81_kPq.js", line=77, **tools)])
    assert set(hashes(injections(before))) == set(hashes(injections(after)))
    assert len(set(hashes(injections(before)))) == 2


def test_one_source_line_is_one_alert_whichever_pages_and_hosts_reach_it(run_of):
    urls = [f"https://{host}.example/{n}" for host in "ab" for n in range(3)]
    pages = [page(url, script=None, file="layout.html", add=POISON) for url in urls]
    (alert,) = injections(run_of(pages))
    assert (alert["properties"]["page"], alert["properties"]["pages"]) == (urls[0], 6)
    assert injections(run_of(pages[::-1])) == [alert]
    assert hashes(injections(run_of(pages[-1:]))) == hashes([alert])


def test_without_a_checkout_a_shared_script_is_one_alert_a_site(run_of):
    urls = ["https://a.example/1", "https://a.example/2", "https://b.example/"]
    run = run_of([page(url, add=POISON) for url in urls])
    assert [(place(r)[0], r["properties"]["pages"]) for r in injections(run)] == [
        ("a.example/app.js", 2),
        ("b.example/app.js", 1),
    ]


def test_the_same_text_on_two_lines_is_two_alerts(run_of):
    pages = [page(f"https://a.example/{line}", file="app.js", line=line, add=POISON) for line in (3, 9)]
    assert len(set(hashes(injections(run_of(pages))))) == 2


def test_a_scan_without_findings_still_has_a_run(run_of):
    run = run_of()
    assert (run["results"], run["invocations"][0]["executionSuccessful"], notes(run)) == ([], True, [])


@pytest.mark.parametrize(
    ("pages", "ending"),
    [([missed()], {}), ([], {}), ([page()], {"state": "interrupted"}), ([page()], {"state": "out-of-time"})],
)
def test_a_scan_that_saw_nothing_or_stopped_early_is_unsuccessful(run_of, pages, ending):
    run = run_of(pages, **ending)
    assert run["invocations"][0]["executionSuccessful"] is False
    assert notes(run)


def test_each_shard_has_its_own_category(run_of):
    run = run_of(config=Config(sarif_category="shop"), shard=Shard(index=2, count=3))
    assert run["automationDetails"]["id"] == "shop/shard-2-of-3/"


def test_filters_never_hide_a_page_that_was_not_inspected(run_of):
    run = run_of([page(get_total=CLEAN), missed()], Config(min_severity=Severity.CRITICAL))
    assert [result["ruleId"] for result in run["results"]] == ["not-inspected"]


def test_past_the_result_limit_the_most_severe_are_kept(run_of):
    run = run_of(findings=[*(finding(n, "low") for n in range(5010)), finding(9999, "critical")])
    assert len(run["results"]) == 5000
    assert run["results"][0]["properties"]["severity"] == "critical"
    assert "leaves out 11 alerts" in notes(run)[0]


def test_past_the_size_limit_the_most_severe_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_GZIPPED_BYTES", 60_000)
    noise = random.Random(1)
    findings = [
        finding(n, "low" if n < 199 else "high", evidence=noise.randbytes(400).hex()) for n in range(200)
    ]
    folder = write_run(tmp_path, [page()], findings=findings)
    content, left_out = log.render_sarif(folder.findings(), summarize(folder, Config()), Config())
    results = json.loads(content)["runs"][0]["results"]
    assert len(gzip.compress(content)) <= 60_000
    assert (results[0]["level"], len(results) + left_out, left_out > 0) == ("error", 200, True)


@given(
    st.lists(st.sampled_from([*"\\[]()!<>`*_~&#;:/ \na", "&lt;", "http://", "\u202e"]), max_size=30).map(
        "".join
    )
)
def test_no_page_text_becomes_markup(text):
    (line,) = MarkdownIt().enable("strikethrough").parseInline(f"x {inert(text)} x")
    assert {token.type for token in line.children} == {"text"}
    assert line.children[0].content == f"x {visible(text)} x".replace("://", "[:]//")


@given(
    st.sampled_from(
        ["", "https://a.example/", "http://[::1]:1/", "file:///", "blob:https://a.example/", "data:", "C:\\"]
    ),
    st.text(),
    st.booleans(),
)
def test_any_url_gives_a_relative_uri(start, rest, listing):
    where = location(
        Source(url=start + rest, line=0), start + rest if listing else "https://a.example/", None
    )
    assert_relative(where["physicalLocation"]["artifactLocation"]["uri"])
    assert where["physicalLocation"]["region"] == {"startLine": 1}


def test_a_linted_file_is_named_from_the_checkouts_root(tmp_path):
    source = Source(url=str(tmp_path / "api" / "tools.jsonl"), line=4)
    assert place({"locations": [location(source, source.url, tmp_path)]}) == ("api/tools.jsonl", 4)
    assert place({"locations": [location(source, source.url, tmp_path / "elsewhere")]}) == ("tools.jsonl", 4)


def test_paths_in_a_monorepo_start_at_the_top_of_the_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    root = tmp_path / "apps" / "shop"
    scanned, linted = Source(url="https://a.example/a.js", file="src/a.ts"), Source(url=str(root / "t.json"))
    assert place({"locations": [location(scanned, "https://a.example/", root)]})[0] == "apps/shop/src/a.ts"
    assert place({"locations": [location(linted, linted.url, root)]})[0] == "apps/shop/t.json"
