"""`webmcp-crawl lint`."""

import asyncio
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated

import orjson
import typer

from webmcp_crawl.cli import options
from webmcp_crawl.cli.outcome import conclude
from webmcp_crawl.config.load import load_config
from webmcp_crawl.config.model import Config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.listings.inputs import Inputs
from webmcp_crawl.records import codec
from webmcp_crawl.records.folder import RunFolder, now
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.run import Run
from webmcp_crawl.records.writer import RunWriter
from webmcp_crawl.reports.console import while_read
from webmcp_crawl.reports.tally import summarize
from webmcp_crawl.rules.registry import rules_version
from webmcp_crawl.rules.text.judge import judge_name
from webmcp_crawl.text.visible import visible


def command(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="INPUT...",
            help="A folder of source code, a run folder, a JSON array of tools, an MCP tools/list result "
            "or JSON Lines of tools. - reads standard input.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="Also write a run folder with reports.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON Lines.")] = False,
    config_file: options.ConfigFile = None,
    fail_on: options.FailOn = None,
    min_severity: options.MinSeverity = None,
    min_confidence: options.MinConfidence = None,
    require_complete: options.RequireComplete = None,
    require_reached: options.RequireReached = None,
    baseline: options.Baseline = None,
    origin_alias: options.OriginAlias = None,
    source_root: options.SourceRoot = None,
    omit_suppressed: options.OmitSuppressed = None,
) -> None:
    """Check the tools in source code or in a file, or judge a run again. Needs no browser and no network."""
    config = load_config(
        config_file,
        fail_on=fail_on,
        min_severity=min_severity,
        min_confidence=min_confidence,
        require_complete=require_complete,
        require_reached=require_reached,
        baseline=baseline,
        origin_alias=origin_alias,
        source_root=source_root,
        omit_suppressed=omit_suppressed,
    )
    if not inputs and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("Nothing to lint. Name a folder or a file of tools, or pipe tools in.")
    sources, judge = Inputs(inputs or ["-"], _warn, config.source_root), Judge(config)
    with tempfile.TemporaryDirectory(prefix="webmcp-crawl-lint-") as scratch:
        folder = _write_run(out or Path(scratch), sources, judge, config)
        if out:
            from webmcp_crawl.reports.write import write_reports  # The templates are slow to load.

            write_reports(folder, config)
        raise typer.Exit(_print_json(folder, config) if as_json else conclude(folder, config))


def _warn(message: str) -> None:
    print(f"warning: {visible(message)}", file=sys.stderr)


def _write_run(path: Path, sources: Inputs, judge: Judge, config: Config) -> RunFolder:
    earlier = sources.runs()
    run = Run(command="lint", rules_version=rules_version(), judge=judge_name(), started_at=now())
    if len(earlier) == 1:
        of_the_scan = ("browser_version", "list_hash", "shard", "bad_rows", "audit_share", "reach_flags")
        run = replace(run, **{name: getattr(earlier[0], name) for name in of_the_scan})
    # Judging a run again does not make it whole.
    cut_short = next((run for run in earlier if run.state != "finished"), None)
    with RunWriter(path, run) as writer:
        folder = writer.folder
        try:
            # A tool that has moved to another file of a source tree is not gone.
            in_source = frozenset(tool.name for page in sources.source_listings for tool in page.tools)
            pages = chain(sources.pages(), sources.emptied(judge.baseline_files))
            for page in _located(pages, config.source_root):
                writer.add(page, judge.findings(page, names_now=in_source))
        except UsageError:
            # Left in place, these would refuse the same --out once the input is mended.
            for file in (folder.pages_file, folder.findings_file, folder.run_file):
                file.unlink()
            raise
        if cut_short is None:
            writer.finish()
        else:
            # `interrupted` would exit 130, although this command was not.
            state = "running" if cut_short.state == "interrupted" else cut_short.state
            writer.finish(state=state, left=cut_short.left)
    return folder


def _located(pages: Iterator[Page], root: Path | None) -> Iterator[Page]:
    """With a checkout, place a scan's tools by path. Source maps would need the network."""
    if root is None:
        yield from pages
        return
    from webmcp_crawl.code.locate import Locator

    async def no_download(url: str) -> None:
        return None

    locator = Locator(root)
    with asyncio.Runner() as runner:
        for page in pages:
            placed = page.kind == "listing" or any(tool.source and tool.source.file for tool in page.tools)
            yield page if placed else runner.run(locator.locate(page, no_download))


def _print_json(folder: RunFolder, config: Config) -> int:
    exit_code = summarize(folder, config).exit_code
    with while_read():
        for finding in filter(config.shows, folder.findings()):
            # In ASCII: a tool's name can hold characters that drive a terminal.
            print(json.dumps(orjson.loads(codec.dumps(finding))))
    return exit_code
