"""A screened page neither has no tools nor has lost them."""

import json
from dataclasses import replace

import pytest

from tests.support.command import lines
from tests.survey.records import POISONED, audited, page, screened, tool, write_run
from webmcp_crawl.config.model import Config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records import codec
from webmcp_crawl.records.page import Page
from webmcp_crawl.spiders.job import Job
from webmcp_crawl.survey.screening import remembering
from webmcp_crawl.survey.store import Store

FIRST, SECOND = "2026-03-01", "2026-03-02"


@pytest.fixture
def store(tmp_path):
    poisoned = tool(description=POISONED)
    before = (
        page("had", poisoned),
        page("quits", tool()),
        page("none"),
        *map(screened, ("new", "plain", "drawn")),
    )
    after = screened("had"), page("quits"), screened("none"), audited("new", poisoned), screened("plain")
    down = (page(f"down{number}", status="failed") for number in range(3))
    write_run(tmp_path / FIRST, *before)
    write_run(tmp_path / SECOND, *after, audited("drawn"), *down, audit_share=0.01)
    return tmp_path


def by_site(changes, key):
    return {change["page"].split("/")[2].removesuffix(".example"): change.get(key) for change in changes}


def test_its_record_is_small_and_reads_back_whole():
    line = codec.dumps(screened("a"))
    assert (len(line) < 200, codec.loads(Page, line)) == (True, screened("a"))
    assert json.loads(line)["format"] == 1


def test_in_a_diff_it_is_unknown(store, command):
    found = json.loads(command("diff", store / FIRST, store / SECOND, "--json").stdout)
    for kind in ("lost", "removed", "fixed_findings", "gained", "added"):
        assert by_site(found[kind], "tool").keys() <= {"quits"}
    reasons = by_site(found["unknown"], "reason")
    assert reasons["had"].startswith("Screened in the new run, with tools in the other")
    assert reasons["new"].startswith("Screened in the old run, with tools in the other")
    assert reasons["plain"] == "Screened in the new run: No sign of WebMCP"


def test_a_night_lists_it_only_if_it_had_tools_and_history_and_queries_say_screened(store, command):
    result = command("survey", "--store", store, "--rejudge")
    assert result.returncode == 0, result.stderr
    changes = lines(store / SECOND / "changes.jsonl")
    assert {(site, change["type"]) for change in changes for site in by_site([change], "type")} == {
        *(("quits", kind) for kind in ("lost", "removed")),
        ("new", "new_findings"),
        *((site, "unknown") for site in ("had", "new", "down0", "down1", "down2")),
    }
    assert next(one["cause"] for one in changes if one["type"] == "unknown") == "first-seen-with-tools"

    had = " ".join(command("history", store, "had.example").stdout.split())
    assert f"{SECOND} screened Tools unknown." in had
    assert ("removed" in had, "not seen to be fixed" in had) == (False, True)
    new = command("history", store, "new.example").stdout
    assert ("the audit caught them" in new, f"{SECOND}  first seen" in new) == (True, True)

    sql = "SELECT screened, rendered, max(tool_count) FROM pages GROUP BY ALL ORDER BY ALL"
    rows = command("query", store / SECOND, sql, "--format", "csv").stdout.splitlines()
    assert rows[1:] == ["false,audit,1", "false,,0", "true,,"]


def known(store, out=None):
    job = Job(targets=(), list_hash="", out=out, config=Config())
    with remembering(job, Store(store)) as job:
        assert job.cache == store / ".cache"
        return [
            name for name in ("had", "quits", "new", "none", "plain") if job.ever_had_tools(f"{name}.example")
        ]


def test_a_site_that_ever_had_tools_is_remembered_while_a_survey_holds_the_store(store):
    with Store(store).writing():
        assert known(store) == known(store) == ["had", "quits", "new"]
    assert known(store, out=store / SECOND) == ["had", "quits"]
    (store / ".cache" / f"with-tools-{FIRST}.json").write_text("[")
    write_run(store / "2026-03-03", replace(page("none"), unreached=(tool(from_code=True),)))
    assert known(store) == ["had", "quits", "new", "none"]


def test_a_new_store_knows_nothing_and_a_run_folder_is_no_store(store, capsys):
    assert (known(store / "new"), "no earlier night" in capsys.readouterr().err) == ([], True)
    with pytest.raises(UsageError, match="is a run folder"):
        known(store / FIRST)


@pytest.mark.parametrize("flag", ["--probe", "--explore", "--journey=walk.py", "--allow-writes"])
def test_a_survey_never_acts_on_a_page(store, command, flag):
    result = command("survey", "--store", store, "--rejudge", flag)
    assert (result.returncode, "No such option" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--screen", "--require-complete"], "could never pass"), (["--audit-share", "0.1"], "Add --screen")],
)
def test_flags_that_contradict_the_screen_are_refused(store, command, flags, cause):
    result = command("survey", "--store", store, "--list", "sites.txt", *flags)
    assert (result.returncode, cause in result.stderr) == (2, True)
