"""`webmcp-crawl eval`."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated

from rich.text import Text
from typer import Argument, Exit, Option

from webmcp_crawl.cli import options
from webmcp_crawl.config.load import load_config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.live.command_line import INCOMPLETE, Cdp, Headed, run
from webmcp_crawl.live.evals.cases import read_cases
from webmcp_crawl.live.evals.junit import junit_xml
from webmcp_crawl.live.evals.model import Model
from webmcp_crawl.live.evals.results import CaseResult
from webmcp_crawl.live.evals.suite import Suite
from webmcp_crawl.live.session import Setup, open_session, read_target
from webmcp_crawl.live.terminal import Terminal
from webmcp_crawl.text.masking import mask
from webmcp_crawl.text.visible import visible

_MODEL = "Model"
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
    headed: Headed = False,
    cdp: Cdp = None,
    browser: options.Browser = None,
    browser_arg: options.BrowserArg = None,
    timeout: options.Timeout = None,
    proxy: options.Proxy = None,
    ca_file: options.CaFile = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Test a site's tools against expected calls, with or without a model."""
    if not 0 < pass_rate <= 1:
        raise UsageError("--pass-rate must be more than 0 and at most 1, such as 0.8.")
    config = load_config(
        config_file, browser=browser, browser_args=browser_arg, timeout=timeout, proxy=proxy, ca_file=ca_file
    )
    suite = Suite(
        cases=read_cases(cases),
        target=read_target(url),
        model=_model(model, model_url),
        runs=runs,
        max_steps=max_steps,
        pass_rate=pass_rate,
    )
    if junit:
        _write(junit, b"")  # Better refused now than after the runs; and no stale report outlives a crash.
    results = run(_evaluate(Setup(config, headed, cdp), suite))
    if junit:
        _write(junit, junit_xml(cases.stem, results))
    raise Exit(_conclude(results))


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


async def _evaluate(setup: Setup, suite: Suite) -> list[CaseResult]:
    terminal, results = Terminal(), []
    async with open_session(setup) as session:
        async for result in suite.results(session):
            results.append(result)
            score = f"  {result.passes}/{suite.runs}" if suite.runs > 1 else ""
            name = visible(mask(result.name), 200)
            terminal.lines([Text.assemble(_LABELS[result.outcome], f" {name}", (score, "bold"))])
            for detail in result.details:
                terminal.say(f"      {detail}", limit=1500)
    return results


def _conclude(results: list[CaseResult]) -> int:
    counts = Counter[str](result.outcome for result in results)
    words = {"passed": "passed", "failed": "failed", "error": "could not run", "skipped": "skipped"}
    summary = ", ".join(f"{counts[outcome]} {word}" for outcome, word in words.items() if counts[outcome])
    passes, runs = sum(each.passes for each in results), sum(len(each.attempts) for each in results)
    score = f" {passes} of {runs} runs passed ({passes / runs:.0%})." if runs > len(results) else ""
    Terminal().say(f"{summary}.{score}", "bold")
    return 1 if counts["failed"] else INCOMPLETE if counts["error"] or not counts["passed"] else 0
