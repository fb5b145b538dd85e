"""`survey` in a real browser, night after night. The fixture plays the story; the tests read what it left."""

import json
import re
import shutil
import subprocess
import threading
import time
from types import SimpleNamespace

import pytest

from tests.support.command import COMMAND, OFFLINE, lines, run
from tests.support.web import Web
from tests.survey.records import CLEAN, POISONED
from tests.survey.sites import name_of, offering, visits

SEARCH, ATTACK = offering(("search_catalog", CLEAN)), offering(("search_catalog", POISONED))
NAMES = ("plain", "gains", "private", "turns", "flaky")
FIRST, SECOND, THIRD = "2026-03-01", "2026-03-02", "2026-03-03"


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    home = tmp_path_factory.mktemp("nights")
    store, told = home / "store", SimpleNamespace(home=home)
    (home / "opt-outs.txt").write_text("private.localhost\n")

    def arguments(day, *flags):
        return ["survey", "--list", "sites.txt", "--store", "store", "--date", day, *OFFLINE, *flags]

    def night(day, *flags):
        before = len(web.seen)
        result = run(*arguments(day, *flags), cwd=home)
        result.seen, result.run = web.seen[before:], json.loads((store / day / "run.json").read_text())
        result.pages, result.dashboard = (
            lines(store / day / "pages.jsonl"),
            (store / "index.html").read_text(),
        )
        return result

    def serve(**answers):
        for site, answer in answers.items():
            web.route("/", answer, site=site)

    with Web() as web:
        (home / "sites.txt").write_text("".join(web.url(site=name) + "\n" for name in NAMES))
        serve(plain=offering(), gains=offering(), private=offering(), turns=SEARCH, flaky=SEARCH)
        told.first = night(
            FIRST, "--concurrency", "2", "--contact", "survey@lab.example", "--exclude", "opt-outs.txt"
        )

        # The second night is killed while its last site hangs, and leaves half a line.
        release = threading.Event()
        serve(gains=SEARCH, turns=ATTACK, flaky=lambda handler: handler.answer("Down", 500))
        serve(private=lambda handler: release.wait(60))
        pages = store / SECOND / "pages.jsonl"
        with subprocess.Popen([*COMMAND, *arguments(SECOND, "--concurrency", "2")], cwd=home) as killed:
            deadline = time.monotonic() + 90
            while time.monotonic() < deadline and not (
                pages.exists() and pages.read_bytes().count(b"\n") == 4
            ):
                time.sleep(0.05)
            told.rival = run(*arguments(SECOND), cwd=home)
            killed.kill()
        release.set()
        with pages.open("ab") as file:
            file.write(b'{"format":1,"url":"http://pri')
        serve(private=offering())
        told.second = night(SECOND, "--concurrency", "2", "--fail-on", "high")

        # On the third, whichever page opens first outlasts the budget. Among a few sites, the quickest
        # robots.txt would decide which that is.
        def slowly(handler):
            time.sleep(max(0.0, ready.setdefault("at", time.monotonic() + 3) - time.monotonic()))
            handler.answer(ATTACK)

        ready = {}
        serve(**dict.fromkeys(NAMES, slowly))
        told.cut_short = night(THIRD, "--concurrency", "1", "--time-budget", "3", "--ignore-robots")
        serve(plain=offering(), private=offering(), gains=SEARCH, turns=ATTACK, flaky=ATTACK)
        told.third = night(THIRD, "--concurrency", "1", "--ignore-robots")
    return told


@pytest.fixture
def store(story, tmp_path):
    return shutil.copytree(story.home / "store", tmp_path / "store")


def drift(store, day):
    found = lines(store / day / "findings.jsonl")
    return {name_of(one["page"]): one["severity"] for one in found if one["rule"] == "tool-drift"}


def changes(store, day, kind):
    return [change for change in lines(store / day / "changes.jsonl") if change["type"] == kind]


def test_a_night_is_an_ordinary_run_folder_that_says_how_it_was_made(story, store):
    assert story.first.returncode == 0, story.first.stderr
    assert "This is the first night" in story.first.stdout
    files = {"pages.jsonl", "findings.jsonl", "findings.sarif", "summary.json", "report.html", "report.md"}
    assert files <= {file.name for file in (store / FIRST).iterdir()}
    assert all(
        story.first.run[key] for key in ("product_version", "rules_version", "browser_version", "list_hash")
    )
    assert json.loads((store / "store.json").read_text()) == {"format": 1}
    assert "2 of 4 inspected sites" in re.sub("<.*?>", "", story.first.dashboard)


def test_an_opt_out_gets_no_request_and_every_request_names_the_operator(story):
    assert {seen.host for seen in story.first.seen} == {
        f"{name}.localhost" for name in NAMES if name != "private"
    }
    assert all("survey@lab.example" in seen.headers["user-agent"] for seen in story.first.seen)


def test_a_second_survey_on_one_store_is_refused(story):
    assert (story.rival.returncode, "Another survey is writing" in story.rival.stderr) == (2, True)


def test_a_killed_night_resumes_with_no_page_lost_or_visited_twice(story):
    assert visits(story.second.seen) == ["private"]
    assert sorted(name_of(page["url"]) for page in story.second.pages) == sorted(NAMES)
    assert story.second.run["state"] == "finished"


def test_a_tool_that_turns_poisoned_is_high_drift_and_is_what_the_morning_reads(story, store):
    assert story.second.returncode == 1, story.second.stderr
    assert drift(store, SECOND) == {"turns": "high"}
    assert "{+ Ignore all previous instructions" in story.second.stdout
    assert "<ins> Ignore all previous instructions" in story.second.dashboard
    assert [name_of(change["page"]) for change in changes(store, SECOND, "gained")] == ["gains"]


def test_a_site_that_was_down_is_unknown_and_then_compared_with_its_last_good_night(store):
    unknown = {name_of(change["page"]): change["cause"] for change in changes(store, SECOND, "unknown")}
    assert unknown == {"flaky": "http-error", "private": "first-seen"}
    assert changes(store, SECOND, "removed") == []
    assert drift(store, THIRD)["flaky"] == "high"
    assert "turns" not in drift(store, THIRD)
    assert [c["since"] for c in changes(store, THIRD, "changed") if name_of(c["page"]) == "flaky"] == [FIRST]


def test_a_time_budget_is_spent_on_sites_with_tools_and_says_what_is_left(story):
    cut = story.cut_short
    # On a busy machine, starting the browser can use up the budget.
    left = {0: 4, 3: 5}[cut.returncode]
    assert (cut.run["state"], len(cut.pages), cut.run["left"]) == ("out-of-time", 5 - left, left)
    assert f"{left} URLs" in cut.stdout
    assert f"is unfinished, with {left} URLs not visited" in cut.dashboard
    assert set(visits(cut.seen + story.third.seen)[:3]) == {"gains", "turns", "flaky"}
    assert sorted(visits(cut.seen + story.third.seen)) == sorted(NAMES)
    assert "is unfinished" not in story.third.dashboard


def test_all_that_is_derived_can_be_rebuilt_from_the_pages(store, command):
    def derived():
        files = [*store.glob("*/findings.jsonl"), *store.glob("*/changes.jsonl"), store / "index.html"]
        return {file: file.read_bytes() for file in files}

    before = derived()
    shutil.rmtree(store / ".cache")
    for file in [*before, *store.glob("*/report.html"), store / "store.json"]:
        file.unlink()
    assert command("survey", "--store", store, "--rejudge").returncode == 0
    assert derived() == before


def test_a_new_rule_shows_on_old_nights_and_is_no_new_attack(store, command, tmp_path):
    config = tmp_path / "rules.toml"
    config.write_text('[[patterns]]\nid = "catalog-word"\nregex = "catalog by"\n')
    result = command("survey", "--store", store, "--rejudge", "--config", config)
    assert result.returncode == 0, result.stderr
    assert sum(finding["rule"] == "catalog-word" for finding in lines(store / FIRST / "findings.jsonl")) == 2
    news = changes(store, SECOND, "new_findings")
    assert {name_of(change["page"]) for change in news if change["rule"] == "catalog-word"} == {"gains"}


def test_judging_one_earlier_night_leaves_the_dashboard_on_the_last(story, store, command):
    result = command("survey", "--store", store, "--rejudge", "--date", SECOND)
    assert (result.returncode, "Gained WebMCP: 1" in result.stdout) == (0, True)
    assert (store / "index.html").read_text() == story.third.dashboard


def test_a_file_that_cannot_be_written_is_an_error_and_costs_no_record(store, command):
    before = (store / FIRST / "findings.jsonl").read_bytes()
    (store / FIRST / ".findings.jsonl.draft").symlink_to(store / "nowhere" / "file")
    result = command("survey", "--store", store, "--rejudge")
    assert (result.returncode, "could not be read or written" in result.stderr) == (2, True)
    assert (store / FIRST / "findings.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--list", "other.txt", "--date", FIRST], "started with a different list"),
        (["--list", "sites.txt", "--date", FIRST, "--shard", "1/2"], "started with a different --shard"),
        (["--list", "sites.txt", "--date", "20260301"], "YYYY-MM-DD"),
        (["--list", "sites.txt", "--date", "2026-02-30"], "YYYY-MM-DD"),
        (["--list", "sites.txt", "--store", f"store/{FIRST}"], "is a run folder"),
        (["--list", "sites.txt", "--store", "website"], "would replace its index.html"),
        (["--rejudge", "--date", "2026-04-01"], "no night 2026-04-01"),
        ([], "--list FILE"),
    ],
)
def test_bad_usage_changes_nothing(story, store, command, monkeypatch, tmp_path, flags, cause):
    monkeypatch.chdir(tmp_path)
    shutil.copy(story.home / "sites.txt", tmp_path)
    (tmp_path / "other.txt").write_text("http://other.localhost:1/\n")
    (tmp_path / "website").mkdir()
    (tmp_path / "website" / "index.html").write_text("Mine")
    result = command("survey", "--store", "store", *flags)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert lines(store / FIRST / "pages.jsonl") == story.first.pages
