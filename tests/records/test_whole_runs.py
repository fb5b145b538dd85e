"""A run whose files lost or gained lines never passes for the run that was made."""

import json
import shlex

import pytest

from tests.support.command import lines
from tests.survey.conftest import command  # noqa: F401
from tests.survey.records import POISONED, page, tool, write_run
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter

PAGES = [page("a", tool()), page("b", tool(description=POISONED)), page("c", tool(description=POISONED))]
DAMAGE = {
    "cut": (lambda rows: rows[:-1], "lines are missing"),
    "torn": (lambda rows: [*rows[:-1], rows[-1][:30]], "lines are missing"),
    "emptied": (lambda rows: [], "lines are missing"),
    "repeated": (lambda rows: [*rows, rows[0]], "repeats an earlier line"),
    "swapped": (lambda rows: [*rows[:-1], rows[0]], "repeats an earlier line"),
}
NIGHT = "store/2026-03-01"
READ_BOTH = [
    f"report {NIGHT} --require-complete",
    f"merge {NIGHT} --out out",
    f"lint other --baseline {NIGHT}",
    "query store 'FROM nights'",
    f"export {NIGHT} --out data",
]
READ_PAGES = [
    f"lint {NIGHT} --out out",
    f"diff {NIGHT} other",
    f"diff other {NIGHT}",
    "survey --store store --rejudge",
]


@pytest.fixture
def cli(command, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    return lambda line: command(*shlex.split(line))


@pytest.fixture
def night(tmp_path):
    write_run(tmp_path / "other", *PAGES)
    return write_run(tmp_path / NIGHT, *PAGES)


def damage(file, kind):
    file.write_bytes(b"".join(DAMAGE[kind][0](file.read_bytes().splitlines(keepends=True))))


def has_true_counts(path):
    run = json.loads((path / "run.json").read_text())
    stored = len(lines(path / "pages.jsonl")), len(lines(path / "findings.jsonl"))
    return (run["page_count"], run["finding_count"]) == stored and all(stored)


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize(
    ("file", "readers", "fix"),
    [("pages.jsonl", READ_BOTH + READ_PAGES, "--resume"), ("findings.jsonl", READ_BOTH, "Judge it again")],
)
def test_every_reader_names_the_cause_and_the_fix(cli, night, tmp_path, kind, file, readers, fix):
    damage(night.path / file, kind)
    for reader in readers:
        result = cli(reader)
        assert (result.returncode, result.stdout) == (2, ""), reader
        assert all(words in result.stderr for words in (file, DAMAGE[kind][1], fix)), result.stderr
        assert not (tmp_path / "out" / "pages.jsonl").exists()


@pytest.mark.parametrize("file", ["pages.jsonl", "findings.jsonl"])
def test_a_store_notices_damage_to_a_night_that_it_had_checked(cli, night, tmp_path, file):
    write_run(tmp_path / "store/2026-03-02", *PAGES)
    readers = ["survey --store store --rejudge --date 2026-03-02", "query store 'FROM nights'"]
    assert [cli(reader).returncode for reader in readers] == [0, 0]
    damage(night.path / file, "cut")
    assert [cli(reader).returncode for reader in readers] == [2, 2]


@pytest.mark.parametrize("kind", DAMAGE)
def test_judging_again_mends_the_findings(cli, night, tmp_path, kind):
    whole = night.findings_file.read_bytes()
    damage(night.findings_file, kind)
    assert cli(f"lint {NIGHT} --out out --fail-on high").returncode == 1
    assert cli("survey --store store --rejudge --fail-on high").returncode == 1
    for path in (tmp_path / "out", night.path):
        assert (path / "findings.jsonl").read_bytes() == whole
        assert has_true_counts(path)


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_resume_says_so_and_mends_the_pages(night, kind, capsys):
    damage(night.pages_file, kind)
    with RunWriter(night.path, Run(started_at="now", list_hash="list"), resume=True) as writer:
        kept = list(night.pages())
        for missing in (one for one in PAGES if one not in kept):
            writer.add(missing, [])
        writer.finish()
    assert "missing or repeated lines" in capsys.readouterr().err
    assert list(night.pages()) == PAGES
    assert has_true_counts(night.path)


@pytest.mark.parametrize("line", [f"lint {NIGHT} other --out out", f"merge {NIGHT} other --out out"])
def test_runs_that_overlap_join_into_a_whole_run(cli, night, tmp_path, line):
    assert cli(line).returncode == 0
    assert has_true_counts(tmp_path / "out")


def test_a_run_without_counts_opens_and_its_repeats_count_once(cli, night):
    def counted():
        assert cli(f"report {NIGHT}").returncode == 0
        summary = json.loads((night.path / "summary.json").read_text())
        rows = [cli(f"query store 'SELECT count(*) FROM {view}'").stdout for view in ("pages", "findings")]
        return summary["pages"], summary["findings"], rows, cli(f"diff {NIGHT} other").stdout

    before = counted()
    assert before[2][0].split()[-1] == "3"
    run = json.loads(night.run_file.read_text())
    del run["page_count"], run["finding_count"]
    night.run_file.write_text(json.dumps(run))
    for file in (night.pages_file, night.findings_file):
        damage(file, "repeated")
    assert counted() == before


def test_a_run_saved_with_byte_order_marks_and_crlf_is_whole(cli, night):
    for file in (night.pages_file, night.findings_file, night.run_file):
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    for reader in READ_BOTH + READ_PAGES[1:]:
        assert cli(reader).returncode == 0, reader
