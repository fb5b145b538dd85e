"""What the reports say of steps, held writes and budgets, and which flags they suggest."""

from dataclasses import replace

import pytest

from tests.support.judged import CLEAN, page, write_run
from webmcp_crawl.cli.outcome import conclude
from webmcp_crawl.config.model import Config
from webmcp_crawl.records.call import DrivenCall, Exploration
from webmcp_crawl.records.finding import Severity
from webmcp_crawl.records.page import Event
from webmcp_crawl.reports.write import write_reports

STEPS = ('Click "Plan a stay"', 'Call search({"nights": 1})')


def driven(ended="done"):
    made = page(add=CLEAN, total=CLEAN)
    return replace(
        made,
        tools=(made.tools[0], replace(made.tools[1], reached_by=STEPS)),
        calls=(DrivenCall(tool="add", version=0, status="completed", result="3"),),
        events=(Event(ms=9, type="held", frame="top", description="POST https://shop.example/api/hold"),),
        exploration=Exploration(steps=4, ended=ended, left_alone=("pay_for_room",)),
    )


@pytest.fixture
def reports(tmp_path, capsys):
    """The terminal, the Markdown, the HTML and the SARIF of a run."""

    def write(pages, config=None, **run):
        folder = write_run(tmp_path, pages, **run)
        write_reports(folder, config or Config())
        conclude(folder, config or Config())
        files = ("report.md", "report.html", "findings.sarif")
        return capsys.readouterr().out, *((tmp_path / name).read_text() for name in files)

    return write


def test_steps_calls_and_held_writes_are_told(reports):
    terminal, markdown, *others = reports([driven()])
    for text in (terminal, markdown, *others):
        assert "Took 4 steps on 1 page, with 1 tool call, and held back 1 write." in text
    assert f"  total, on https://shop.example/\n    1. {STEPS[0]}\n    2. {STEPS[1]}\n" in terminal
    assert f"- `total`, on `https://shop.example/`\n  1. `{STEPS[0]}`\n  2. `{STEPS[1]}`\n" in markdown
    for text in (terminal, markdown):
        assert "POST https://shop.example/api/hold" in text and "pay_for_room" in text
        assert "No findings." in text


@pytest.mark.parametrize(
    ("ended", "said"),
    [("step-budget", "Raise explore_steps"), ("time-budget", "Raise explore_seconds"), ("error", "an error")],
)
def test_a_spent_budget_is_stated_and_never_complete(reports, ended, said):
    terminal, markdown, html, sarif = reports([driven(ended)], Config(fail_on=Severity.HIGH))
    assert all(said in text for text in (terminal, markdown, html, sarif))
    assert "Gate passed for what was inspected" in terminal and "No findings in what was" in markdown
    assert "verdict stack partial" in html and '"complete": false' in sarif


def test_a_spent_budget_fails_require_complete(tmp_path, capsys):
    assert conclude(write_run(tmp_path, [driven("time-budget")]), Config(require_complete=True)) == 3
    assert "not every page was explored to its end" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ((), "try --explore, --depth, --route PATH, --journey FILE.py or --storage-state."),
        (("--explore", "--route"), "try --depth, --journey FILE.py or --storage-state."),
        (("--explore", "--route", "--depth", "--storage-state"), "try --journey FILE.py."),
        (("--explore", "--route", "--depth", "--storage-state", "--journey"), "add the steps"),
    ],
)
def test_flags_that_were_given_are_not_suggested(reports, given, advice):
    made = page(add=CLEAN)
    lazy = replace(made, tools=(), unreached=(replace(made.tools[0], from_code=True),))
    assert all(f"To see them registered, {advice}" in text for text in reports([lazy], reach_flags=given))


@pytest.mark.parametrize(("judge", "lines"), [(None, 1), ("built-in", 1), ("encoder", 0)])
def test_one_line_says_when_the_built_in_scorer_judged_alone(reports, judge, lines):
    texts = reports([page(add=CLEAN)], judge=judge)[:3]
    assert [text.count("webmcp-crawl setup") for text in texts] == [lines] * 3
