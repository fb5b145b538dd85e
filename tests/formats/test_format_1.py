"""Each command that reads a run, a baseline, settings or a store opens those of format 1."""

import json
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema
import pytest

from tests.formats.surface import surface
from tests.support.command import OFFLINE, lines, run
from tests.support.web import Web
from webmcp_crawl.config.load import load_config
from webmcp_crawl.live.bridge.policy import read_policy
from webmcp_crawl.records import codec
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Run

KEPT = Path(__file__).parent / "1"
RUNS = ("baseline", "run", "store/2026-03-01", "store/2026-03-02")
PORT = urlsplit((KEPT / "sites.txt").read_text().split()[0]).port


@pytest.fixture
def home(tmp_path):
    return shutil.copytree(KEPT, tmp_path / "home")


@pytest.fixture
def command(home):
    def call(name, *args, expect=0):
        settings = [] if name in ("query", "export") else ["--config", "webmcp-crawl.toml"]
        result = run(name, *args, *settings, cwd=home)
        assert result.returncode == expect, result.stderr
        return result.stdout

    return call


def holds(new, old):
    """Whether `new` says all that `old` does. A later release may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def standing(folder):
    """By tool and rule: the reason for a finding's suppression, or else its state against the baseline."""
    return {
        (f["tool"], f["rule"]): f["suppression"] or f["baseline"] for f in lines(folder / "findings.jsonl")
    }


@pytest.mark.parametrize("folder", RUNS)
@pytest.mark.parametrize(
    ("kind", "file"), [(Page, "pages.jsonl"), (Finding, "findings.jsonl"), (Run, "run.json")]
)
def test_every_record_is_valid_and_read_without_loss(folder, kind, file):
    records = lines(KEPT / folder / file)
    assert records
    for record in records:
        jsonschema.validate(record, codec.json_schema(kind))
        assert holds(json.loads(codec.dumps(codec.from_json(kind, record))), record)


def test_report(command, home):
    command("report", "run", expect=1)
    assert "prompt-injection" in (home / "run" / "findings.sarif").read_text()
    assert "search_catalog" in (home / "run" / "report.html").read_text()
    kept, rebuilt = (json.loads((root / "run" / "summary.json").read_text()) for root in (KEPT, home))
    assert holds(rebuilt["pages"], kept["pages"])


def test_lint_with_the_settings_and_their_baseline(command, home):
    command("lint", "run", "--out", "again", expect=1)
    expected = {
        ("get_cart", "hidden-unicode"): "unchanged",
        ("search_catalog", "prompt-injection"): "new",
        ("search_catalog", "tool-drift"): "new",
        ("run_query", "internal-host"): "new",
        ("run_query", "arbitrary-execution"): "Runs in the browser, on sample data.",
    }
    assert expected.items() <= standing(home / "again").items()


def test_the_settings_for_live_pages():
    assert read_policy(load_config(KEPT / "webmcp-crawl.toml").live).max_output == 40000


def test_diff(command):
    found = json.loads(command("diff", "baseline", "run", "--json"))
    assert [change["tool"] for change in found["changed"]] == ["search_catalog"]
    assert (len(found["unknown"]), found["added"], found["removed"]) == (2, [], [])


def test_merge(command, home):
    command("merge", "baseline", "run", "--out", "both", expect=1)
    assert sorted(page["status"] for page in lines(home / "both" / "pages.jsonl")) == ["ok", "ok", "skipped"]


def test_query_and_export(command):
    sql = "SELECT DISTINCT api, provider FROM tools ORDER BY ALL"
    assert command("query", "store", sql, "--format", "csv").split()[1:] == [
        "declarative,native",
        "imperative,legacy",
        "imperative,native",
    ]
    rows = {
        Path(name).stem: int(n)
        for n, name in map(str.split, command("export", "store", "--out", "data").splitlines())
    }
    stored = {
        name: sum(len(lines(f)) for f in KEPT.glob(f"store/*/{name}.jsonl"))
        for name in ("findings", "changes")
    }
    assert rows.pop("unreached") == 0
    assert rows == {"nights": 2, "pages": 6, "tools": 11, "frames": rows["frames"], "reach": 2, **stored}


def test_judging_the_store_again(command, home):
    assert "search_catalog" in command("survey", "--store", "store", "--rejudge", expect=1)
    assert "1 of 1 inspected site offers" in re.sub("<.*?>", "", (home / "store" / "index.html").read_text())
    for night in RUNS[2:]:
        assert lines(home / night / "pages.jsonl") == lines(KEPT / night / "pages.jsonl")


def test_resuming_the_run(command, home):
    command("scan", "--list", "sites.txt", "--out", "run", "--resume", *OFFLINE, expect=1)
    assert lines(home / "run" / "pages.jsonl") == lines(KEPT / "run" / "pages.jsonl")


def test_a_new_night_is_compared_with_the_stored_ones(command, home):
    with Web(KEPT / "sites" / "before") as web:
        for file in (home / "sites.txt", *home.glob("store/*/*.jsonl")):
            file.write_bytes(file.read_bytes().replace(b"localhost:%d" % PORT, b"localhost:%d" % web.port))
        command(
            "survey",
            "--list",
            "sites.txt",
            "--store",
            "store",
            "--date",
            "2026-03-03",
            "--fail-on",
            "critical",
            *OFFLINE,
        )
    changes = lines(home / "store" / "2026-03-03" / "changes.jsonl")
    assert [(c["tool"], c["since"]) for c in changes if c["type"] == "changed"] == [
        ("search_catalog", "2026-03-02")
    ]
    assert ("get_cart", "hidden-unicode", "unchanged") in {
        (*key, state) for key, state in standing(home / "store" / "2026-03-03").items()
    }


def paths(tree, above=()):
    """Each leaf of nested dicts, with the keys that lead to it."""
    for key, value in tree.items():
        yield from (
            paths(value, (*above, key)) if value and isinstance(value, dict) else [(*above, key, str(value))]
        )


def test_every_released_flag_export_view_input_and_setting_is_still_there(home):
    released = json.loads((KEPT / "surface.json").read_text())
    assert set(paths(released)) - set(paths(surface(home / "store"))) == set()


def test_every_stored_fingerprint_still_suppresses_its_finding(command, home):
    stored = lines(KEPT / "run" / "findings.jsonl")
    with (home / "webmcp-crawl.toml").open("a") as settings:
        for finding in stored:
            settings.write(
                f'\n[[suppressions]]\nfingerprint = "{finding["fingerprint"]}"\nreason = "Accepted."\n'
            )
    command("lint", "run", "--out", "again")
    suppressed = {f["fingerprint"] for f in lines(home / "again" / "findings.jsonl") if f["suppression"]}
    assert {finding["fingerprint"] for finding in stored} <= suppressed


def test_the_released_run_is_a_baseline_for_itself(command, home):
    command("lint", "run", "--baseline", "run", "--out", "again")
    assert {f["baseline"] for f in lines(home / "again" / "findings.jsonl")} == {"unchanged"}
