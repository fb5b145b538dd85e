"""Each change of a survey is reported once, and no attack is left out, however nights and visits end."""

import json
import shutil
from datetime import date

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.support.command import lines
from tests.survey.records import CLEAN, POISONED, page, tool, write_run
from webmcp_crawl.cli import survey
from webmcp_crawl.records.page import FailedScript
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter
from webmcp_crawl.reports.write import write_reports

SITES = "abc"
STATUSES = st.lists(st.sampled_from(["ok", "ok", "partial", "failed"]), min_size=3, max_size=3)
ENDINGS = st.sampled_from(["finished", "out-of-time", "interrupted", "killed", "killed while publishing"])
# The night, how many sites have a record when it stops, and how it stops. A night that comes again resumes.
ATTEMPTS = st.lists(st.tuples(st.integers(2, 4), st.integers(0, 3), ENDINGS, STATUSES), max_size=4)
OK = ["ok"] * 3


class Killed(BaseException):
    pass


def kill(*_):
    raise Killed


def visit(site, night, status):
    """Site `a` turns poisoned on the second night, `b` on the third and `c` on the fourth."""
    text = POISONED if night >= 2 + SITES.index(site) else CLEAN
    return page(site, *([] if status == "failed" else [tool(description=text)]), status=status)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ATTEMPTS)
@example([(4, 3, "killed", OK)])
@example([(3, 1, "out-of-time", OK), (4, 3, "finished", OK), (3, 3, "killed", OK)])
@example([(2, 3, "finished", ["partial"] * 3), (4, 3, "killed while publishing", ["partial"] * 3)])
def test_each_change_is_in_one_list_however_nights_end(command, tmp_path, attempts):
    store, printed = tmp_path / "store", ""
    shutil.rmtree(store, ignore_errors=True)
    (tmp_path / "sites.txt").write_text("http://unused.localhost:1/\n")
    for day, reached, ending, statuses in [(1, 3, "finished", OK), *attempts, (5, 3, "finished", OK)]:

        def crawl(
            store, night, history, job, cluster, day=day, reached=reached, ending=ending, statuses=statuses
        ):
            with RunWriter(
                night.folder.path,
                Run(started_at="2026-03-01T00:00:00Z", list_hash=job.list_hash),
                resume=True,
            ) as writer:
                done = sum(1 for _ in night.folder.pages())
                for site, status in list(zip(SITES, statuses, strict=True))[done:reached]:
                    writer.add(visit(site, day, status), [])
                if ending == "killed":
                    kill()
                writer.finish(state=ending.replace("killed while publishing", "finished"))
                write_reports(night.folder, job.config)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(survey, "crawl_night", crawl)
            if ending == "killed while publishing":
                patch.setattr(survey, "write_dashboard", kill)
            try:
                flags = "--list", tmp_path / "sites.txt", "--store", store, "--date", date(2026, 3, day)
                result = command("survey", *flags)
                assert result.returncode != 2, result.stderr
                printed += result.stdout
            except Killed:
                assert "was begun and is unfinished" in (store / "index.html").read_text()
    changes = [change for file in store.glob("*/changes.jsonl") for change in lines(file)]
    reported = [(c["page"], c.get("rule", c["type"])) for c in changes if c.get("severity") == "high"]
    assert sorted(reported) == [
        (f"https://{site}.example/", what)
        for site in SITES
        for what in ("changed", "prompt-injection", "tool-drift")
    ]
    assert all(f"https://{site}.example/" in printed for site in SITES)
    assert "was begun" not in (store / "index.html").read_text()
    assert not list(store.glob("*/changes.pending"))


@pytest.fixture
def nights(command, tmp_path):
    """Gives each night's changes, other than `unknown`."""

    def play(*nights):
        for day, pages in enumerate(nights, 1):
            if pages is not None:
                write_run(tmp_path / f"2026-03-0{day}", *pages)
        result = command("survey", "--store", tmp_path, "--rejudge")
        assert result.returncode in (0, 3), result.stderr
        files = sorted(tmp_path.glob("*/changes.jsonl"))
        return [[change for change in lines(file) if change["type"] != "unknown"] for file in files]

    return play


@pytest.mark.parametrize("before", [page("other"), page("a", status="failed"), page("a", status="partial")])
@pytest.mark.parametrize("status", ["ok", "partial"])
def test_a_poisoned_site_that_was_never_seen_is_a_new_finding_once(nights, before, status):
    poisoned = page("a", tool(description=POISONED), status=status)
    _, first, second = nights([before], [poisoned], [poisoned])
    [attack] = [change for change in first if change["severity"] == "high"]
    assert (attack["type"], attack["rule"], attack["first_seen"]) == (
        "new_findings",
        "prompt-injection",
        True,
    )
    assert second == []


def test_a_site_that_is_always_partial_shows_its_turn_once(nights):
    texts = CLEAN, None, POISONED, None, POISONED
    found = nights(
        *([page("a", *([tool(description=text)] if text else []), status="partial")] for text in texts)
    )
    assert [bool(night) for night in found] == [False, False, True, False, False]
    [changed] = [change for change in found[2] if change["type"] == "changed"]
    assert (changed["severity"], changed["since"]) == ("high", "2026-03-01")
    assert not any(change.get("first_seen") for change in found[2])


def test_a_fix_that_a_partial_night_saw_is_reported_at_the_next_full_inspection(nights):
    found = nights(
        [page("a", tool(description=POISONED))], [page("a", tool(), status="partial")], [page("a", tool())]
    )
    assert ["fixed_findings" in {change["type"] for change in night} for night in found] == [
        False,
        False,
        True,
    ]


def test_a_page_whose_script_failed_has_not_lost_its_tools(nights, command, tmp_path):
    broken = page(
        "a", status="partial", cause="script", failed_scripts=(FailedScript(url="/app.js", status=404),)
    )
    assert nights([page("a", tool())], [broken], [page("a", tool())]) == [[], [], []]
    sql = """SELECT changes.cause, failed_scripts ->> '$[0].status' FROM changes
        JOIN pages ON pages.night = changes.night AND url = page"""
    assert command("query", tmp_path, sql, "--format", "csv").stdout.split()[-1] == "script,404"


@pytest.mark.parametrize("recorded", [True, False])
def test_an_output_schema_or_annotation_text_changes_only_if_it_was_recorded(
    nights, command, tmp_path, recorded
):
    old = write_run(tmp_path / "2026-03-01", page("a", tool())).pages_file
    if not recorded:
        [record] = lines(old)
        for name in ("output_schema", "output_schema_raw", "annotation_texts"):
            del record["tools"][0][name]
        old.write_text(json.dumps(record) + "\n")
    _, found = nights(
        None, [page("a", tool(output_schema={"type": "string"}, annotation_texts={"note": "New."}))]
    )
    paths = {field["path"] for change in found for field in change.get("fields", ())}
    assert paths == ({"outputSchema", "annotations.note"} if recorded else set())
    assert recorded or not [change for change in found if change.get("rule") == "tool-drift"]
    sql = "SELECT output_schema ->> 'type', annotation_texts ->> 'note' FROM tools ORDER BY night"
    assert command("query", tmp_path, sql, "--format", "csv").stdout.split()[-2:] == [",", "string,New."]
