"""`webmcp-crawl diff`"""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from webmcp_crawl.cli import options
from webmcp_crawl.config.load import load_config
from webmcp_crawl.records.disk import explaining_disk_faults
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.reports import verdict
from webmcp_crawl.reports.tally import PageTally
from webmcp_crawl.survey.diff.log import ChangeLog
from webmcp_crawl.survey.diff.pages import Comparison
from webmcp_crawl.survey.diff.runs import diff_runs
from webmcp_crawl.survey.diff.terminal import print_changes, write_json

_ENTRIES_OF_A_KIND = 20


def command(
    old: Annotated[Path, Argument(metavar="OLD", help="The earlier run folder.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The later one.")],
    as_json: Annotated[bool, Option("--json", help="Print one object with every change.")] = False,
    show_all: Annotated[bool, Option("--all", help="Do not cut long sections short.")] = False,
    config_file: options.ConfigFile = None,
    min_severity: options.MinSeverity = None,
    min_confidence: options.MinConfidence = None,
    origin_alias: options.OriginAlias = None,
) -> None:
    """Show what changed between two runs.

    Today's rules judge both. A page that either run did not fully inspect is unknown, never removed or fixed.
    """
    config = load_config(
        config_file, min_severity=min_severity, min_confidence=min_confidence, origin_alias=origin_alias
    )
    found = diff_runs(RunFolder.open(old), RunFolder.open(new), Comparison(config))
    with explaining_disk_faults("Put that right and run this again."), closing(ChangeLog(found)) as changes:
        if as_json:
            write_json(changes, sys.stdout)
        else:
            print_changes(changes, None if show_all else _ENTRIES_OF_A_KIND, "see --all or --json")
            for name, folder in (("Old", old), ("New", new)):
                if said := verdict.defined(PageTally(RunFolder(folder).pages()).code):
                    print(f"{name} run: {said}")
