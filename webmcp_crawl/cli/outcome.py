"""How a command that made a run ends: the closing summary and the exit code."""

from dataclasses import replace

from rich.text import Text

from webmcp_crawl.config.model import Config
from webmcp_crawl.records import codec
from webmcp_crawl.records.folder import RunFolder
from webmcp_crawl.reports.console import PipeConsole
from webmcp_crawl.reports.summary import Summary
from webmcp_crawl.reports.tally import summarize
from webmcp_crawl.reports.terminal import print_summary
from webmcp_crawl.text.visible import visible

_LISTED = 20
# With no report to turn to, the terminal is the only place to read them.
_LISTED_WITHOUT_REPORTS = 1000


def conclude(folder: RunFolder, config: Config) -> int:
    """Print the closing summary and return the exit code."""
    summary = summarize(folder, config, worst=_LISTED_WITHOUT_REPORTS)
    show(folder, replace(summary, sarif_left_out=_sarif_left_out(folder)))
    return summary.exit_code


def _sarif_left_out(folder: RunFolder) -> int:
    try:
        return codec.loads(Summary, (folder.path / "summary.json").read_bytes()).sarif_left_out
    except (OSError, codec.RecordError):
        return 0


def show(folder: RunFolder, summary: Summary) -> None:
    console = PipeConsole()
    report = folder.path / "report.html"
    print_summary(console, summary, _LISTED if report.exists() else _LISTED_WITHOUT_REPORTS)
    if report.exists():
        console.print(Text(f"Report: {visible(str(report))}", "dim"), soft_wrap=True)
