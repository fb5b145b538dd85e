"""What is one decision for a site is one alert, with its places listed."""

import json
from dataclasses import replace

from parsel import Selector

from tests.support.judged import CLEAN, HOSTILE, POISON, finding, page, write_run
from webmcp_crawl.cli.outcome import conclude
from webmcp_crawl.config.model import Config, Suppression
from webmcp_crawl.records.finding import Category, Severity
from webmcp_crawl.records.page import FormIssue
from webmcp_crawl.reports.write import write_reports

OLD_API = "navigator.modelContext.provideContext"


def dated(url="https://shop.example/", *names, **place):
    made = page(url, **place, **dict.fromkeys(names, CLEAN))
    return replace(made, tools=tuple(replace(tool, deprecated_api=OLD_API) for tool in made.tools))


def alerts(path, pages, config=None, rule="deprecated-api", **options):
    config = config or Config()
    write_reports(write_run(path, pages, config, **options), config)
    results = json.loads((path / "findings.sarif").read_text())["runs"][0]["results"]
    return [result for result in results if result["properties"]["rule"] == rule]


def identity(alert):
    return alert["partialFingerprints"]["primaryLocationLineHash"]


def test_every_report_has_one_alert_that_lists_the_places_and_the_records_keep_each(tmp_path, capsys):
    pages = [dated("https://shop.example/", "add", "total"), dated("https://shop.example/b", "add", "mean")]
    (alert,) = alerts(tmp_path, pages)
    folder = write_run(tmp_path / "again", pages)
    conclude(folder, Config())
    stored = list(folder.findings())
    assert [each.rule for each in stored] == ["deprecated-api"] * 4

    assert (alert["properties"]["places"], alert["properties"]["pages"]) == (3, 2)
    assert "In 3 places: add, mean, total" in alert["message"]["text"]
    related = " ".join(place["message"]["text"] for place in alert["relatedLocations"])
    terminal, markdown = capsys.readouterr().out, (tmp_path / "report.md").read_text()
    assert all(each.fingerprint in text for each in stored for text in (related, markdown))
    assert terminal.count("deprecated-api") == markdown.count("deprecated-api") == 1
    assert "in 3 places" in terminal and "add, mean, total" in terminal
    assert "1 finding: 1 low. With repeats on other tools and pages, 4." in terminal
    assert Selector((tmp_path / "report.html").read_text()).css("#headline::text").get() == "1 low finding"


def test_a_forms_faults_are_one_alert_in_words_that_fit_them_all(tmp_path):
    kinds = {"a": "ParameterMissingName", "b": "ParameterMissingTitleAndDescription"}
    issues = tuple(FormIssue(kind=kind, frame="top", tool="join", field=name) for name, kind in kinds.items())
    (alert,) = alerts(tmp_path, [replace(page(), form_issues=issues)], rule="incomplete-form")
    assert alert["message"]["text"].startswith("The browser's audit found a fault in a form")
    assert [place["message"]["text"][:30] for place in alert["relatedLocations"]] == [
        "join (a): A field has no name,",
        "join (b): A field has no label",
    ]


def test_all_missing_hints_are_one_alert_that_names_its_rules(tmp_path):
    tools = {"get_total": "Returns the total.", "place_order": "Places the order and charges the card."}
    (alert,) = alerts(tmp_path, [page(**tools)], rule="missing-consequential-hint")
    assert alert["properties"]["otherRules"] == ["readonly-mismatch"]
    assert alert["message"]["text"].startswith("Hints that tell an agent")
    assert json.loads((tmp_path / "summary.json").read_text())["findings"]["distinct"] == 1
    assert "`missing-consequential-hint`, `readonly-mismatch`" in (tmp_path / "report.md").read_text()


def test_each_site_has_its_own_alert_which_outlasts_its_tools_and_its_port(tmp_path):
    both = alerts(
        tmp_path / "a", [dated("http://localhost:1/", "add", "sum"), dated("https://b.example/", "x")]
    )
    (later,) = alerts(tmp_path / "b", [dated("http://localhost:2/", "mean")])
    assert len(set(map(identity, both))) == 2
    assert identity(later) in map(identity, both)


def test_new_known_and_suppressed_places_are_not_folded_together(tmp_path):
    (before,) = alerts(tmp_path / "old", [dated("https://shop.example/", "known", "also")])
    suppressions = (Suppression(tool="ours", reason="Ours."),)
    config = Config(baseline=tmp_path / "old", suppressions=suppressions, fail_on=Severity.LOW)
    found = alerts(
        tmp_path / "new", [dated("https://shop.example/", "added", "known", "also", "ours")], config
    )
    by_tool = {alert["properties"].get("tool"): alert for alert in found}
    assert {tool: alert["baselineState"] for tool, alert in by_tool.items()} == {
        "added": "new",
        None: "unchanged",
        "ours": "new",
    }
    assert identity(by_tool[None]) == identity(before)
    assert len(set(map(identity, found))) == 3
    assert json.loads((tmp_path / "new" / "summary.json").read_text())["gate"]["failing"] == 1


def test_a_habit_stays_one_alert_where_the_settings_make_it_graver(tmp_path):
    config = Config(severity={"deprecated-api": Severity.HIGH})
    assert len(alerts(tmp_path, [dated("https://shop.example/", "add", "sum")], config)) == 1


def test_grave_findings_are_never_folded(tmp_path):
    assert len(alerts(tmp_path, [page(add=POISON, sum=POISON)], rule="prompt-injection")) == 2


def test_a_toxic_flow_is_one_alert_for_each_site_and_still_names_its_tools(tmp_path):
    def flow(number, site):
        origin = f"https://{site}.example"
        fields = {"rule": "toxic-flow", "category": Category.CAPABILITY, "origin": origin}
        return finding(number, "medium", page=f"{origin}/{number}", message=f"Tools of {number}.", **fields)

    found = alerts(tmp_path, [page()], rule="toxic-flow", findings=[flow(1, "a"), flow(2, "a"), flow(3, "b")])
    assert [alert["message"]["text"].splitlines()[0] for alert in found] == [
        'Tool "tool_1": Tools of 1.',
        'Tool "tool_3": Tools of 3.',
    ]
    assert json.loads((tmp_path / "summary.json").read_text())["findings"]["distinct"] == 2
    assert (
        Selector((tmp_path / "report.html").read_text()).css("#headline::text").get() == "2 medium findings"
    )


def test_many_places_are_counted_and_the_first_listed_as_text(tmp_path):
    (alert,) = alerts(tmp_path, [dated("https://shop.example/", HOSTILE, *(f"t{n}" for n in range(149)))])
    assert (alert["properties"]["places"], len(alert["relatedLocations"])) == (150, 100)
    assert "[x](" not in alert["message"]["text"] + alert["relatedLocations"][0]["message"]["text"]
    assert "and 125 more" in (tmp_path / "report.md").read_text()
