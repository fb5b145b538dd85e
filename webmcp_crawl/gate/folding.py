"""One alert for one cause."""

from dataclasses import replace

from webmcp_crawl.records.finding import Finding, Lead


def fold(findings: list[Finding]) -> list[Finding]:
    """A page's findings, where a `tool-drift` and the new finding that it is about are shown as one.

    The graver of the two leads, and among equals the one that says what is wrong.
    """
    counting = [each for each in findings if each.suppression is None and each.baseline != "unchanged"]
    drifts = {_subject(each): each for each in counting if each.rule == "tool-drift"}
    leads: dict[str, Finding] = {}
    for finding in counting:
        drift = drifts.get(_subject(finding))
        if drift and drift is not finding and drift.fingerprint not in leads:
            lead, other = (
                (finding, drift) if finding.severity.rank >= drift.severity.rank else (drift, finding)
            )
            leads[other.fingerprint] = lead
    return [
        _folded(each, leads[each.fingerprint]) if each.fingerprint in leads else each for each in findings
    ]


def _folded(finding: Finding, lead: Finding) -> Finding:
    return replace(finding, folded_into=Lead(fingerprint=lead.fingerprint, confidence=lead.confidence))


def _subject(finding: Finding) -> tuple[object, ...]:
    # The drift of a tool that gained a finding quotes that finding's evidence.
    return finding.origin, finding.tool, finding.path, finding.evidence
