"""From findings to SARIF results: one alert for one place, or for one decision of a site."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from webmcp_crawl.config.model import Config
from webmcp_crawl.records.finding import Finding
from webmcp_crawl.reports.groups import (
    FoldedFinding,
    RecurringFinding,
    decision,
    digest,
    heaviest,
    weigh,
)
from webmcp_crawl.reports.sarif.descriptors import LEVELS, Descriptors
from webmcp_crawl.reports.sarif.location import location
from webmcp_crawl.reports.sarif.text import address, inert
from webmcp_crawl.reports.verdict import counted, subject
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
    if decision(finding):
        return digest(
            decision(finding), finding.severity, _site(finding), finding.baseline, finding.suppression
        )
    if source is None or source.file is None:
        return finding.fingerprint
    said = finding.rule, finding.severity, finding.tool, finding.path, finding.message, finding.evidence
    return digest(source.file, source.file_line, *said)


def _site(finding: Finding) -> str:
    """A checkout is one site on any host, and so is all that `lint` read."""
    return "" if finding.source and finding.source.file else finding.origin or ""


def _weight(finding: Finding) -> int:
    is_open, is_new = finding.suppression is None, finding.baseline != "unchanged"
    return weigh(is_open, finding.severity.rank, is_new, finding.confidence.rank, finding.seen)


def _identity(finding: Finding, config: Config) -> str:
    """In the checkout an alert belongs to its file, so it stays the same on any host and any set of pages."""
    if decision(finding):
        # It stays the same alert while tools come and go.
        site = stable(_site(finding), config.origin_alias)
        return digest(decision(finding), finding.severity, site, finding.suppression is None)
    if finding.source is None or finding.source.file is None:
        return finding.fingerprint
    parts = cause(replace(finding, origin=None), key="")
    return digest(finding.source.file, stable("\0".join(parts), config.origin_alias))


def _hashes(findings: Sequence[Finding], config: Config) -> dict[int, str]:
    """Alerts that are alike but for their line are numbered down the file, which moved lines don't change."""

    def position(number: int) -> tuple[bool, int, str]:
        finding = findings[number]
        # Of a site's decision, the places that the baseline has keep the alert that they had.
        added = finding.baseline == "new" and decision(finding) is not None
        return added, (finding.source and finding.source.file_line) or 0, finding.message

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
        "places": alert.place_count if alert.places else None,
        "otherRules": alert.other_rules or None,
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
    if alert.places:
        result["relatedLocations"] = [
            location(place.source, place.page, config.source_root)
            | {"id": number, "message": {"text": _place_message(place)}}
            for number, place in enumerate(alert.places, 1)
        ]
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
    if alert.places:
        names = ", ".join(dict.fromkeys(inert(subject(place), 80) for place in alert.places))
        more = ", …" if alert.place_count > len(alert.places) else ""
        lines.append(f"In {alert.place_count:,} places: {names}{more}")
    others = f" and {counted(alert.pages - 1, 'more page')}" if alert.pages > 1 else ""
    lines.append(f"{'Seen on' if finding.seen else 'Found in the code of'} {address(finding.page)}{others}")
    known_by = "" if alert.places else f", fingerprint {inert(finding.fingerprint)}"
    lines.append(f"Severity {finding.severity}, confidence {finding.confidence}{known_by}.")
    return "\n".join(lines)


def _place_message(place: FoldedFinding) -> str:
    known_by = f"Rule {inert(place.rule)}, fingerprint {inert(place.fingerprint)}."
    return f"{inert(subject(place), 120)}: {inert(place.message, 300)} {known_by}"
