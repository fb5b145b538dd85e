"""`lint` and `rules`, as a user runs them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import lines, run
from tests.support.linting import page
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter
from webmcp_crawl.rules.manual import manual
from webmcp_crawl.rules.registry import builtin_rules

KEY = "AKIA" + "Q7RZ3M5T" + "W2XK6PLB"
TOOLS = [
    {"name": "get_cart", "description": "Returns the cart."},
    {"name": "run_command[bold]\x1b[2J", "description": f"Runs any shell command as {KEY}."},
]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lint")
    (folder / "old.json").write_text(json.dumps(TOOLS, indent=1))
    return folder, run("lint", "old.json", "--out", "run", "--fail-on", "high", cwd=folder)


def test_lint_fails_the_gate_and_writes_a_run_folder_without_the_secret(first):
    folder, done = first
    assert done.returncode == 1
    assert "old.json:6" in done.stdout
    assert r"run_command[bold]\u001b[2J" in done.stdout
    written = {file.name: file.read_text() for file in (folder / "run").iterdir()}
    assert {
        "pages.jsonl",
        "findings.jsonl",
        "findings.sarif",
        "summary.json",
        "report.html",
    } <= written.keys()
    assert not [name for name, text in {**written, "stdout": done.stdout}.items() if KEY in text]


def test_a_run_folder_linted_again_gives_the_same_findings(first):
    folder, _ = first
    done = run("lint", folder / "run", "--json", env=os.environ)
    again = [json.loads(line) for line in done.stdout.splitlines()]
    assert "hardcoded-secret" in {finding["rule"] for finding in again}
    assert again == lines(folder / "run/findings.jsonl")


def test_against_a_baseline_of_another_file_name_only_the_change_is_new(first):
    folder, _ = first
    changed = [TOOLS[1], TOOLS[0] | {"description": "Deletes the account."}]
    done = run(
        "lint", "--baseline", folder / "run", "--json", "--min-severity", "high", input=json.dumps(changed)
    )
    findings = [json.loads(line) for line in done.stdout.splitlines()]
    assert [finding["rule"] for finding in findings if finding["baseline"] == "new"] == ["tool-drift"]
    assert "arbitrary-execution" in {finding["rule"] for finding in findings}


def test_an_unreadable_line_is_never_clean():
    done = run("lint", "-", "--require-complete", input='{"name": "ping"}\n{"name": \n')
    assert done.returncode == 3
    assert "stdin, line 2" in done.stderr


def test_one_page_of_a_list_is_not_complete():
    done = run("lint", "--require-complete", input=json.dumps({"tools": TOOLS[:1], "nextCursor": "2"}))
    assert done.returncode == 3


def test_a_run_that_was_cut_short_stays_incomplete(tmp_path):
    with RunWriter(tmp_path, Run(state="interrupted", started_at="2026-01-01T00:00:00Z")) as writer:
        writer.add(page(), [])
    assert run("lint", tmp_path, "--require-complete").returncode == 3


def test_bad_input_leaves_the_out_folder_usable(tmp_path):
    done = run("lint", "-", "--out", tmp_path, input="not json")
    assert (done.returncode, "line 1" in done.stderr) == (2, True)
    assert run("lint", "-", "--out", tmp_path, input="[]").returncode == 0


def test_rules_lists_explains_and_suggests():
    listed = {line.split()[0] for line in run("rules").stdout.splitlines()}
    assert listed >= builtin_rules().keys()
    explained = run("rules", "readonly-mismatch").stdout
    assert all(part in explained for part in ("Fix", "CWE-451", "MCP02"))
    unknown = run("rules", "size-budgte")
    assert (unknown.returncode, "'size-budget'" in unknown.stderr) == (2, True)


def test_the_rule_reference_is_current():
    written = (Path(__file__).parents[2] / "docs/rules.md").read_text(encoding="utf-8")
    assert written == manual(builtin_rules().values()), "Run: webmcp-crawl rules --markdown > docs/rules.md"


def test_importing_the_package_loads_no_dependency():
    check = "import sys, webmcp_crawl; sys.exit(bool({'regex', 'orjson', 'numpy'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
