"""`webmcp-crawl eval`."""

import contextlib
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from rich.text import Text
from typer import Argument, Exit, Option

from webmcp_crawl.cli import options
from webmcp_crawl.config.load import load_config
from webmcp_crawl.drive.review import Review
from webmcp_crawl.errors import UsageError
from webmcp_crawl.live.command_line import INCOMPLETE, Cdp, Headed, run
from webmcp_crawl.live.evals.cases import read_cases
from webmcp_crawl.live.evals.evidence import Evidence
from webmcp_crawl.live.evals.junit import junit_xml
from webmcp_crawl.live.evals.model import Model
from webmcp_crawl.live.evals.results import Attempt, CaseResult
from webmcp_crawl.live.evals.suite import Suite
from webmcp_crawl.live.logins import SiteLogin
from webmcp_crawl.live.run_folder import begin_run, save_run
from webmcp_crawl.live.session import Setup, open_session, read_target
from webmcp_crawl.live.terminal import Terminal, finding_lines
from webmcp_crawl.normalize import normalize_page
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.reports.verdict import counted
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.visible import visible

_MODEL = "Model"
_LISTED = 20
_LABELS = {
    "passed": ("PASS ", "green"),
    "failed": ("FAIL ", "bold red"),
    "error": ("ERROR", "bold red"),
    "skipped": ("SKIP ", "yellow"),
}


def command(
    cases: Annotated[Path, Argument(metavar="CASES", help="A JSON file of cases.")],
    url: Annotated[
        str, Option("--url", metavar="URL", help="The page whose tools are tested. They really run.")
    ],
    junit: Annotated[Path | None, Option("--junit", metavar="FILE", help="Write JUnit XML here.")] = None,
    out: Annotated[
        Path | None, Option("--out", metavar="DIR", help="Save the calls and their findings as a run folder.")
    ] = None,
    fail_on: options.FailOn = None,
    like_chrome: Annotated[
        bool, Option("--chrome", help="Run and match the cases as Chrome's webmcp-evals does.")
    ] = False,
    runs: Annotated[int, Option("--runs", metavar="N", min=1, help="Run each case this often.")] = 1,
    pass_rate: Annotated[
        float, Option("--pass-rate", metavar="SHARE", help="The share of a case's runs that must pass.")
    ] = 1.0,
    model: Annotated[
        str | None, Option("--model", metavar="NAME", help="Let this model choose.", rich_help_panel=_MODEL)
    ] = None,
    model_url: Annotated[
        str | None,
        Option(
            "--model-url",
            metavar="URL",
            envvar="OPENAI_BASE_URL",
            help="Its OpenAI-compatible endpoint. A key is read from OPENAI_API_KEY.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    max_steps: Annotated[
        int,
        Option("--max-steps", metavar="N", min=1, help="Answers per run, at most.", rich_help_panel=_MODEL),
    ] = 8,
    header: options.Header = None,
    storage_state: options.StorageState = None,
    journey: options.JourneyFile = None,
    headed: Headed = False,
    cdp: Cdp = None,
    browser: options.Browser = None,
    browser_arg: options.BrowserArg = None,
    timeout: options.Timeout = None,
    proxy: options.Proxy = None,
    ca_file: options.CaFile = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Test a site's tools against expected calls, and judge what they do and return."""
    if not 0 < pass_rate <= 1:
        raise UsageError("--pass-rate must be more than 0 and at most 1, such as 0.8.")
    config = load_config(
        config_file,
        fail_on=fail_on,
        browser=browser,
        browser_args=browser_arg,
        timeout=timeout,
        proxy=proxy,
        ca_file=ca_file,
    )
    if fail_on is None:
        # A gate that a settings file sets for scans must not turn a passing suite red.
        config = replace(config, fail_on=None, require_complete=False)
    target = read_target(url)
    login = SiteLogin.read([target], header, storage_state, journey)
    suite = Suite(
        cases=read_cases(cases),
        target=target,
        model=_model(model, model_url),
        runs=runs,
        max_steps=max_steps,
        pass_rate=pass_rate,
        like_chrome=like_chrome,
        evidence=Evidence(target.url),
    )
    if junit:
        _write(junit, b"")  # Better refused now than after the runs; and no stale report outlives a crash.
    results, review = run(_evaluate(Setup(config, headed, cdp, login), suite, out))
    failing = list(filter(config.fails_gate, review.findings))
    if junit:
        _write(junit, junit_xml(cases.stem, [*results, _gate(failing)] if config.fail_on else results))
    _show_findings(list(filter(config.shows, review.findings)))
    code = _conclude(results)
    if failing:
        Terminal().say(f"--fail-on {config.fail_on} fails on {counted(len(failing), 'finding')}.", "bold red")
    if code == 1 and not like_chrome:
        Terminal(stderr=True).say("Cases that were written for Chrome's runner may need --chrome.", "dim")
    incomplete = config.require_complete and not review.page.inspected
    raise Exit(1 if failing else code or INCOMPLETE * incomplete)


def _model(name: str | None, url: str | None) -> Model | None:
    if name is None:
        return None
    if not url:
        raise UsageError("--model needs its endpoint: add --model-url, such as http://localhost:8080/v1.")
    return Model(name, url, os.environ.get("OPENAI_API_KEY", "").strip())


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another --junit.") from None


async def _evaluate(setup: Setup, suite: Suite, out: Path | None) -> tuple[list[CaseResult], Review]:
    results = []
    async with open_session(setup) as session:
        with begin_run(out, "eval", session) if out else contextlib.nullcontext() as writer:
            try:
                async for result in suite.results(session):
                    results.append(result)
                    _show_result(result, suite.runs)
            finally:
                page = normalize_page(suite.evidence.page)
                review = Review(page, tuple(session.judge.findings(page)))
                if writer:
                    save_run(writer, review, session, interrupted=len(results) < len(suite.cases))
    return results, review


def _show_result(result: CaseResult, runs: int) -> None:
    terminal, score = Terminal(), f"  {result.passes}/{runs}" if runs > 1 else ""
    name = visible(mask(result.name), 200)
    terminal.lines([Text.assemble(_LABELS[result.outcome], f" {name}", (score, "bold"))])
    for detail in result.details:
        terminal.say(f"      {detail}", limit=1500)


def _show_findings(findings: list[Finding]) -> None:
    """On standard error, as `call` shows them."""
    terminal = Terminal(stderr=True)
    if findings:
        terminal.say("Findings", "bold")
    for finding in sorted(findings, key=lambda each: -each.severity.rank)[:_LISTED]:
        terminal.lines(finding_lines(finding), indent=2)
    if len(findings) > _LISTED:
        terminal.say(f"  … and {len(findings) - _LISTED:,} more; --out saves all.", "dim")


def _gate(failing: list[Finding]) -> CaseResult:
    """--fail-on as one more test, so that a CI's list of tests agrees with the exit code."""
    said = "; ".join(f"{each.severity} {each.rule} {each.tool or ''}".strip() for each in failing[:_LISTED])
    return CaseResult("security findings", (Attempt("failed" if failing else "passed", said),), 0)


def _conclude(results: list[CaseResult]) -> int:
    counts = Counter[str](result.outcome for result in results)
    words = {"passed": "passed", "failed": "failed", "error": "could not run", "skipped": "skipped"}
    summary = ", ".join(f"{counts[outcome]} {word}" for outcome, word in words.items() if counts[outcome])
    passes, runs = sum(each.passes for each in results), sum(len(each.attempts) for each in results)
    score = f" {passes} of {runs} runs passed ({passes / runs:.0%})." if runs > len(results) else ""
    Terminal().say(f"{summary}.{score}", "bold")
    return 1 if counts["failed"] else INCOMPLETE if counts["error"] or not counts["passed"] else 0
