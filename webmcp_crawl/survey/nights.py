"""Everything that a survey derives from a night's pages."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from webmcp_crawl.config.model import Config
from webmcp_crawl.gate.judge import Judge
from webmcp_crawl.records.page import Page
from webmcp_crawl.records.writer import replace_findings
from webmcp_crawl.reports.write import write_reports
from webmcp_crawl.rules.registry import rules_version
from webmcp_crawl.rules.text.judge import judge_name
from webmcp_crawl.survey.diff.change import FIRST_WITH_TOOLS, PageChange
from webmcp_crawl.survey.diff.log import ChangeLog
from webmcp_crawl.survey.diff.pages import OPENED, Comparison, not_inspected, unknown
from webmcp_crawl.survey.diff.sightings import Sighting
from webmcp_crawl.survey.history import History
from webmcp_crawl.survey.store import Night, Store


def judge_again(night: Night, history: History, config: Config) -> None:
    """Replace a night's findings and reports with what today's rules say. Its pages are not touched."""
    history.move_to(night.date)
    judge, folder = Judge(config), night.folder
    findings = (f for page in folder.pages() for f in judge.findings(page, _previous(page, history)))
    replace_findings(folder, findings, rules_version(), judge_name())
    write_reports(folder, config)


def record_changes(night: Night, history: History, config: Config) -> None:
    """Compare each page with what earlier nights saw of it, and keep the result in `changes.jsonl`."""
    history.move_to(night.date)
    found = _changes(night, history, Comparison(config)) if history.has_nights() else ()
    night.pending_file.touch()
    with closing(ChangeLog(found)) as changes:
        changes.save(night.changes_file)


def catch_up(store: Store, history: History, config: Config) -> list[Night]:
    """Record the changes of every pending night, and return those nights."""
    nights = store.pending()
    for night in nights:
        # A kill leaves a night without reports, and can fall between a page and its findings.
        if (run := night.folder.run()) and run.state == "running":
            judge_again(night, history, config)
        record_changes(night, history, config)
    return nights


def _previous(page: Page, history: History) -> Page | None:
    return history.previous(page.url) if page.defined else None


def _audited(page: Page) -> bool:
    return page.rendered is not None and page.rendered.why == "audit"


def _changes(night: Night, history: History, comparison: Comparison) -> Iterator[PageChange]:
    for head in night.folder.page_heads():
        # Screened pages are counted, and not listed, unless there are tools that the screen overlooked.
        if head.screened and not history.knows_tools_at(head.url):
            continue
        latest, earlier = Sighting.read(night.folder, head.offset), history.sightings(head.url)
        page = latest.page
        if not page.inspected:
            since = earlier[-1].night if earlier else None
            yield replace(not_inspected(page, f"on {night.date}"), since=since)
        elif not (earlier and earlier[0].page.inspected) and (page.defined or not _audited(page)):
            cause, tools = (FIRST_WITH_TOOLS, "tools") if page.tools else ("first-seen", "no tools")
            yield unknown(page.url, cause, f"It has {tools}, and no earlier good inspection.")
        if page.status in OPENED:
            yield from comparison.changes(earlier, latest)
