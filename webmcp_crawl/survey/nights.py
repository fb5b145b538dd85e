"""Everything that a survey derives from a night's pages."""

from collections.abc import Iterator
from dataclasses import replace

from webmcp_crawl.config.model import Config
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.writer import replace_findings
from webmcp_crawl.reports.write import write_reports
from webmcp_crawl.rules.registry import rules_version
from webmcp_crawl.survey.diff.change import Change
from webmcp_crawl.survey.diff.ledger import Ledger
from webmcp_crawl.survey.diff.pages import Comparison, not_inspected, unknown
from webmcp_crawl.survey.history import History
from webmcp_crawl.survey.store import Night


def judge_again(night: Night, history: History, config: Config) -> None:
    """Replace a night's findings and reports with what today's rules say. Its pages are not touched."""
    history.move_to(night.date)
    judge, folder = Judge(config), night.folder
    findings = (f for page in folder.pages() for f in judge.findings(page, _previous(page, history)))
    replace_findings(folder, findings, rules_version())
    write_reports(folder, config)


def record_changes(night: Night, history: History, config: Config) -> Ledger:
    """Compare each page with its last good inspection, and keep the result in `changes.jsonl`."""
    history.move_to(night.date)
    changes = Ledger(_changes(night, history, Comparison(config)) if history.has_nights() else ())
    changes.save(night.changes_file)
    return changes


def _previous(page: Page, history: History) -> Page | None:
    return history.previous(page.url) if page.tools else None


def _changes(night: Night, history: History, comparison: Comparison) -> Iterator[Change]:
    when = f"on {night.date}"
    for page in night.folder.pages():
        if earlier := history.last_good(page.url):
            for change in comparison.changes(earlier.page, page, when):
                yield replace(change, since=earlier.night.isoformat())
        elif not page.inspected:
            yield not_inspected(page, when)
        elif page.tools:
            yield unknown(page.url, "first-seen-with-tools", "It has tools, and no earlier good inspection.")
        else:
            yield unknown(page.url, "first-seen", "It has no tools, and no earlier good inspection.")
