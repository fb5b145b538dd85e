"""`webmcp-crawl report`."""

from pathlib import Path
from typing import Annotated

import typer

from webmcp_crawl.cli import options
from webmcp_crawl.cli.outcome import show
from webmcp_crawl.config.load import load_config
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.reports.write import write_reports


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.", show_default=False)],
    config_file: options.ConfigFile = None,
    fail_on: options.FailOn = None,
    min_severity: options.MinSeverity = None,
    min_confidence: options.MinConfidence = None,
    require_complete: options.RequireComplete = None,
    require_reached: options.RequireReached = None,
    omit_suppressed: options.OmitSuppressed = None,
    source_root: options.SourceRoot = None,
) -> None:
    """Rebuild a run's SARIF, HTML, Markdown and summary from its records.

    The findings stay as they were judged. For new rules, suppressions or a baseline, use: lint RUN --out DIR
    """
    config = load_config(
        config_file,
        fail_on=fail_on,
        min_severity=min_severity,
        min_confidence=min_confidence,
        require_complete=require_complete,
        require_reached=require_reached,
        omit_suppressed=omit_suppressed,
        source_root=source_root,
    )
    folder = RunFolder.open(run)
    summary = write_reports(folder, config)
    show(folder, summary)
    # Rebuilding the reports of a run that went badly is itself a success, unless a gate was asked for.
    if config.fail_on or config.require_complete or config.require_reached:
        raise typer.Exit(summary.exit_code)
