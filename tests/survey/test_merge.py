import json

import pytest

from tests.support.command import lines
from tests.survey.records import POISONED, audited, page, screened, tool, write_run
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.records.run import Shard
from webmcp_crawl.rules.registry import rules_version
from webmcp_crawl.rules.text.judge import judge_name

PAGES = {
    1: [page("a", tool(description=POISONED)), page("b", status="failed")],
    2: [],
    3: [page("c", tool())],
}


@pytest.fixture
def shard(tmp_path):
    def write(index, count=3, name=None, **fields):
        path = tmp_path / (name or f"shard-{index}")
        return write_run(path, *PAGES[index], shard=Shard(index=index, count=count), **fields).path

    return write


@pytest.fixture
def out(tmp_path):
    return tmp_path / "whole"


def run_of(folder):
    return json.loads((folder / "run.json").read_text())


def test_shards_join_into_the_run_that_one_machine_would_make(shard, out, command, tmp_path):
    result = command(
        "merge", *(shard(index, bad_rows=2) for index in (3, 1, 2)), "--out", out, "--fail-on", "high"
    )
    assert result.returncode == 1, result.stderr
    single = write_run(tmp_path / "single", *PAGES[1], *PAGES[3]).path
    for name in ("pages.jsonl", "findings.jsonl"):
        assert lines(out / name) == lines(single / name)
    assert {"findings.sarif", "summary.json", "report.html", "report.md"} <= {
        file.name for file in out.iterdir()
    }
    expected = {"command": "merge", "state": "finished", "shard": None, "list_hash": "list", "bad_rows": 2}
    assert expected.items() <= run_of(out).items()


@pytest.mark.parametrize(
    ("third", "cause"),
    [
        (None, "shard 3/3 is missing"),
        ({"index": 3, "state": "running"}, "never ended"),
        ({"index": 3, "state": "out-of-time"}, "ran out of time"),
        ({"index": 3, "list_hash": "other"}, "different lists"),
        ({"index": 3, "count": 4}, "one of 4"),
        ({"index": 2, "name": "again"}, "both shard 2/3"),
    ],
)
def test_what_is_not_one_whole_run_is_refused(shard, out, command, third, cause):
    result = command("merge", shard(1), shard(2), *([shard(**third)] if third else []), "--out", out)
    assert result.returncode == 2
    assert cause in result.stderr
    assert not out.exists()


def test_a_whole_run_does_not_stand_in_for_a_shard(shard, out, command, tmp_path):
    result = command("merge", shard(1), shard(2), write_run(tmp_path / "all", page("c")).path, "--out", out)
    assert (result.returncode, "is a whole run" in result.stderr) == (2, True)


def test_an_incomplete_merge_never_passes_for_whole(shard, out, command, tmp_path):
    result = command("merge", shard(1), shard(2), "--out", out, "--allow-incomplete")
    assert result.returncode == 3
    assert "shard 3/3 is missing" in result.stderr
    assert (run_of(out)["state"], run_of(out)["left"]) == ("interrupted", None)
    assert command("merge", out, "--out", tmp_path / "laundered").returncode == 2


def test_shards_that_ran_out_of_time_say_what_is_left(shard, out, command):
    shards = [shard(1, state="out-of-time", left=4), shard(2), shard(3, state="out-of-time", left=5)]
    assert command("merge", *shards, "--out", out, "--allow-incomplete").returncode == 0
    assert (run_of(out)["state"], run_of(out)["left"]) == ("out-of-time", 9)


def test_a_run_is_never_overwritten(shard, command):
    shards = [shard(1), shard(2), shard(3)]
    before = (shards[0] / "pages.jsonl").read_bytes()
    assert command("merge", *shards, "--out", shards[0]).returncode == 2
    assert (shards[0] / "pages.jsonl").read_bytes() == before


def test_shards_judged_by_different_rules_are_judged_again(shard, out, command):
    stale = shard(1, rules_version="older")
    (stale / "findings.jsonl").write_text("")
    assert command("merge", stale, shard(2), shard(3), "--out", out, "--fail-on", "high").returncode == 1
    assert run_of(out)["rules_version"] == rules_version()


def test_of_two_records_of_a_url_the_better_inspected_is_kept_with_its_findings(out, command, tmp_path):
    first = write_run(tmp_path / "first", page("a", status="failed"), page("b", tool())).path
    retry = write_run(tmp_path / "retry", page("a"), page("b", status="blocked"), list_hash="retry").path
    assert command("merge", first, retry, "--out", out).returncode == 0
    assert sorted((one["url"], one["status"]) for one in lines(out / "pages.jsonl")) == [
        ("https://a.example/", "ok"),
        ("https://b.example/", "ok"),
    ]
    assert lines(out / "findings.jsonl") == []


def test_shards_keep_their_audit_and_are_judged_again_if_their_judges_differ(tmp_path, command):
    parts = {"encoder": (screened("a"), audited("b", tool())), None: (screened("c"), audited("d"))}
    shards = [
        write_run(
            tmp_path / str(index), *pages, shard=Shard(index=index, count=2), judge=judge, audit_share=0.5
        )
        for index, (judge, pages) in enumerate(parts.items(), 1)
    ]
    result = command("merge", *(shard.path for shard in shards), "--out", tmp_path / "whole")
    assert (result.returncode, "not judged alike" in result.stderr) == (0, True)
    assert "1 of 2 sites with no sign had tools" in result.stdout
    whole = RunFolder(tmp_path / "whole").run()
    assert (whole.audit_share, whole.judge) == (0.5, judge_name())
