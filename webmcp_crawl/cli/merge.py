"""`webmcp-crawl merge`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from webmcp_crawl.cli import options
from webmcp_crawl.cli.outcome import conclude
from webmcp_crawl.config.load import load_config
from webmcp_crawl.errors import UsageError
from webmcp_crawl.records.disk import explaining_disk_faults
from webmcp_crawl.survey.merge import Merge
from webmcp_crawl.text.visible import visible


def command(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="The run folder of each shard.")],
    out: Annotated[Path, Option("--out", metavar="DIR", help="The run folder to write.")],
    allow_incomplete: Annotated[
        bool, Option("--allow-incomplete", help="Join what there is, and mark the run as unfinished.")
    ] = False,
    config_file: options.ConfigFile = None,
    fail_on: options.FailOn = None,
    min_severity: options.MinSeverity = None,
    min_confidence: options.MinConfidence = None,
    require_complete: options.RequireComplete = None,
    require_reached: options.RequireReached = None,
    baseline: options.Baseline = None,
    omit_suppressed: options.OmitSuppressed = None,
) -> None:
    """Join the shards of a scan into one run."""
    config = load_config(
        config_file,
        fail_on=fail_on,
        min_severity=min_severity,
        min_confidence=min_confidence,
        require_complete=require_complete,
        require_reached=require_reached,
        baseline=baseline,
        omit_suppressed=omit_suppressed,
    )
    merge = Merge(runs)
    if gaps := "; ".join(merge.gaps()):
        if not allow_incomplete:
            raise UsageError(
                f"These are not a whole run: {gaps}. "
                "Run or resume those shards, or join what there is with --allow-incomplete."
            )
        print(f"Not a whole run: {visible(gaps)}.", file=sys.stderr)
    if merge.must_judge_again():
        print("The runs were not judged alike, so today's rules judge every page again.", file=sys.stderr)
    with explaining_disk_faults(f"Put that right, delete {out} and merge again."):
        whole = merge.write(out, config)
    code = conclude(whole, config)
    # It was a shard that was interrupted, not this command.
    raise Exit(3 if code == 130 else code)
