"""The SARIF log of a run."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson

from webmcp_crawl.config.model import Config
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.records.version import VERSION
from webmcp_crawl.reports import verdict
from webmcp_crawl.reports.groups import RecurringFinding
from webmcp_crawl.reports.sarif import alerts
from webmcp_crawl.reports.sarif.descriptors import Descriptors
from webmcp_crawl.reports.sarif.location import location
from webmcp_crawl.reports.sarif.text import address, inert
from webmcp_crawl.reports.summary import Summary
from webmcp_crawl.rules.registry import all_rules
from webmcp_crawl.text.visible import inert_json

# GitHub refuses more than 25,000 results, and stores only 5,000 of those.
MAX_RESULTS = 5000
# GitHub refuses 10 MB. The margin is for what its upload step adds.
MAX_GZIPPED_BYTES = 9_000_000


def render_sarif(findings: Iterable[Finding], summary: Summary, config: Config) -> tuple[bytes, int]:
    """The log, and the number of alerts that had to be left out of it."""
    kept, total = alerts.select(findings, config, MAX_RESULTS)
    while True:
        log = {
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [_run(kept, total, summary, config)],
        }
        as_json = orjson.dumps(log, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
        content = inert_json(as_json.decode()).encode()
        size = len(content) if len(content) <= MAX_GZIPPED_BYTES else len(gzip.compress(content, 1))
        if size <= MAX_GZIPPED_BYTES or not kept:
            return content, total - len(kept)
        kept = kept[: int(0.9 * len(kept) * MAX_GZIPPED_BYTES / size)]


def _run(kept: Sequence[RecurringFinding], total: int, summary: Summary, config: Config) -> dict[str, Any]:
    descriptors = Descriptors(all_rules(config.patterns), (alert.finding for alert in kept))
    notifications = list(_notifications(summary, config))
    if total > len(kept):
        notifications.insert(0, _note("truncated", verdict.truncation(total - len(kept))))
    times = {"startTimeUtc": summary.started_at, "endTimeUtc": summary.finished_at}
    invocation = {
        "executionSuccessful": not summary.inspected_nothing and summary.state in (None, "finished"),
        **{name: time for name, time in times.items() if time},
        "toolExecutionNotifications": notifications,
    }
    # An upload replaces the alerts of its category, so each shard needs its own.
    shard = f"/shard-{summary.shard.index}-of-{summary.shard.count}" if summary.shard else ""
    return {
        "tool": {"driver": {"name": "webmcp-crawl", "semanticVersion": VERSION, "rules": descriptors.all}},
        "automationDetails": {"id": f"{config.sarif_category.strip('/')}{shard}/"},
        "invocations": [invocation],
        "columnKind": "utf16CodeUnits",
        "results": alerts.results(kept, descriptors, config),
        "properties": {
            "complete": summary.complete,
            "pages": summary.pages.total,
            "pagesNotInspected": summary.pages.total - summary.pages.ok,
            "pagesScreened": summary.pages.screened,
            "toolsSeen": summary.tools,
            "toolsDefined": summary.code.tools_defined,
            "judge": summary.judge,
            "resultsLeftOut": total - len(kept),
        },
    }


def _notifications(summary: Summary, config: Config) -> Iterator[dict[str, Any]]:
    if summary.is_void:
        yield _note("nothing-inspected", "No page could be inspected.", "error")
    for caveat in verdict.caveats(summary) + verdict.cut_short(summary.driving):
        yield _note("incomplete-run", caveat)
    for caveat in verdict.code_caveats(summary.code, summary.reach_flags):
        yield _note("not-reached", caveat)
    for said in verdict.screened(summary.pages.screened, summary.audit):
        yield _note("screened", said, "note")
    for said in verdict.driven(summary.driving):
        yield _note("driven", said, "note")
    for gap in summary.misses:
        for page in gap.examples:
            text = f"{address(page.url)} was not fully inspected ({gap.status}): {inert(page.reason, 300)}"
            yield _note("not-inspected", text) | {"locations": [location(None, page.url, config.source_root)]}
        if rest := gap.pages - len(gap.examples):
            text = f"{verdict.counted(rest, 'more page')} {gap.status} ({inert(gap.cause)}): see pages.jsonl."
            yield _note("not-inspected", text)
    for stale in summary.stale_suppressions:
        text = f"{stale.state.capitalize()} suppression: {inert(stale.suppression)} ({inert(stale.reason)})"
        yield _note(f"{stale.state}-suppression", text, "note")


def _note(kind: str, text: str, level: str = "warning") -> dict[str, Any]:
    return {"descriptor": {"id": kind}, "level": level, "message": {"text": text}}
