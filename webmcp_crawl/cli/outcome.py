"""How a command that made a run ends: the closing summary and the exit code."""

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
    summary = _just_written(folder, config) or summarize(folder, config, worst=_LISTED_WITHOUT_REPORTS)
    show(folder, summary)
    return summary.exit_code


def _just_written(folder: RunFolder, config: Config) -> Summary | None:
    """`summary.json`, if it is of these records and this gate. A large run takes long to read again."""
    file, records = folder.path / "summary.json", (folder.pages_file, folder.findings_file, folder.run_file)
    try:
        summary = codec.loads(Summary, file.read_bytes())
        current = all(record.stat().st_mtime_ns <= file.stat().st_mtime_ns for record in records)
    except (OSError, codec.RecordError):
        return None
    return summary if current and summary.gate.is_set_as(config) else None


def show(folder: RunFolder, summary: Summary) -> None:
    console = PipeConsole()
    report = folder.path / "report.html"
    print_summary(console, summary, _LISTED if report.exists() else _LISTED_WITHOUT_REPORTS)
    if report.exists():
        console.print(Text(f"Report: {visible(str(report))}", "dim"), soft_wrap=True)
