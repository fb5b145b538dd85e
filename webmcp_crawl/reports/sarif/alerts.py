"""From findings to SARIF results: one alert for one place, however many pages reach it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from webmcp_crawl.config.model import Config
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.reports.groups import RecurringFinding, digest, heaviest, weigh
from webmcp_crawl.reports.sarif.descriptors import LEVELS, Descriptors
from webmcp_crawl.reports.sarif.location import location
from webmcp_crawl.reports.sarif.text import address, inert
from webmcp_crawl.reports.verdict import counted
from webmcp_crawl.rules.fingerprint import cause, stable
from webmcp_crawl.text.visible import escaped


def select(findings: Iterable[Finding], config: Config, limit: int) -> tuple[list[RecurringFinding], int]:
    """The `limit` most severe alerts, and how many there are in all."""
    wanted = (
        finding
        for finding in findings
        if config.shows(finding) and not (config.omit_suppressed and finding.suppression is not None)
    )
    alerts, weights = heaviest(((_key(finding), _weight(finding), finding) for finding in wanted), limit)
    return alerts, weights.total()


def results(
    alerts: Sequence[RecurringFinding], descriptors: Descriptors, config: Config
) -> list[dict[str, Any]]:
    hashes = _hashes([alert.finding for alert in alerts], config)
    return [_result(alert, hashes[number], descriptors, config) for number, alert in enumerate(alerts)]


def _key(finding: Finding) -> str:
    source = finding.source
    if source is None or source.file is None:
        return finding.fingerprint
    said = finding.rule, finding.severity, finding.tool, finding.path, finding.message, finding.evidence
    return digest(source.file, source.file_line, *said)


def _weight(finding: Finding) -> int:
    is_open, is_new = finding.suppression is None, finding.baseline != "unchanged"
    return weigh(is_open, finding.severity.rank, is_new, finding.confidence.rank, finding.seen)


def _identity(finding: Finding, config: Config) -> str:
    """In the checkout an alert belongs to its file, so it stays the same on any host and any set of pages."""
    if finding.source is None or finding.source.file is None:
        return finding.fingerprint
    parts = cause(replace(finding, origin=None), key="")
    return digest(finding.source.file, stable("\0".join(parts), config.origin_alias))


def _hashes(findings: Sequence[Finding], config: Config) -> dict[int, str]:
    """Alerts that are alike but for their line are numbered down the file, which moved lines don't change."""

    def position(number: int) -> tuple[int, str]:
        source = findings[number].source
        return (source and source.file_line) or 0, findings[number].message

    hashes, seen = {}, Counter[str]()
    for number in sorted(range(len(findings)), key=position):
        identity = _identity(findings[number], config)
        seen[identity] += 1
        hashes[number] = identity if seen[identity] == 1 else f"{identity}:{seen[identity]}"
    return hashes


def _result(
    alert: RecurringFinding, line_hash: str, descriptors: Descriptors, config: Config
) -> dict[str, Any]:
    finding = alert.finding
    facts = {
        "rule": finding.rule,
        "severity": finding.severity,
        "confidence": finding.confidence,
        "page": finding.page,
        "pages": alert.pages,
        "origin": finding.origin,
        "tool": finding.tool and escaped(finding.tool, 200),
        "seen": None if finding.seen else False,
        "path": finding.path,
        "evidence": finding.evidence or None,
        "sourceUrl": finding.source and escaped(finding.source.url, 2000),
        "fingerprint": finding.fingerprint,
    }
    result: dict[str, Any] = {
        "ruleId": descriptors.id_of(finding),
        "ruleIndex": descriptors.index_of(finding),
        "level": LEVELS[finding.severity],
        "message": {"text": _message(alert)},
        "locations": [location(finding.source, finding.page, config.source_root)],
        "partialFingerprints": {"primaryLocationLineHash": line_hash},
        "properties": {name: value for name, value in facts.items() if value is not None},
    }
    if finding.baseline:
        result["baselineState"] = finding.baseline
    if finding.suppression is not None:
        result["suppressions"] = [
            {"kind": "external", "status": "accepted", "justification": finding.suppression}
        ]
    return result


def _message(alert: RecurringFinding) -> str:
    finding = alert.finding
    # GitHub titles the alert with the first sentence, so that one names the tool.
    lines = [inert(finding.message, 1000)]
    if finding.tool is not None:
        lines[0] = f'Tool "{inert(finding.tool, 80)}": {lines[0]}'
    if finding.evidence:
        field = f" in {inert(finding.path, 200)}" if finding.path else ""
        lines.append(f'Evidence{field}: "{inert(finding.evidence)}"')
    if finding.fix:
        lines.append(f"Fix: {inert(finding.fix)}")
    others = f" and {counted(alert.pages - 1, 'more page')}" if alert.pages > 1 else ""
    lines.append(f"{'Seen on' if finding.seen else 'Found in the code of'} {address(finding.page)}{others}")
    lines.append(
        f"Severity {finding.severity}, confidence {finding.confidence}, "
        f"fingerprint {inert(finding.fingerprint)}."
    )
    return "\n".join(lines)
